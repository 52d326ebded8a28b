//! What each NVTX call means for the journal.

use std::{cell::RefCell, mem::ManuallyDrop, num::NonZeroU64};

use crosscut_journal::{Record, current, with_stream};
use crosscut_ranges::{Label, LabelCache, SpanId};
use smallvec::SmallVec;

use crate::{
    attributes::Event,
    registered::{Domain, name},
};

/// The ID of a range that began while nothing was being recorded.
const UNRECORDED: u64 = u64::MAX;
/// A program that forgets to pop has the older half of its ranges forgotten at this depth.
const DEEPEST: usize = 4096;

type Pushed = SmallVec<[(Domain, Option<SpanId>); 32]>;

thread_local! {
    /// It has no destructor, because exit handlers and other destructors still push and pop.
    static PUSHED: RefCell<ManuallyDrop<Pushed>> = const { RefCell::new(ManuallyDrop::new(Pushed::new_const())) };
}

#[inline(always)]
fn write<T>(
    domain: Domain,
    event: &Event<'_>,
    write: impl FnOnce(Label<'_>, Option<&LabelCache>) -> Option<T>,
) -> Option<T> {
    let label = Label { name: &event.text, domain: name(domain), category: event.category };
    let usual =
        event.registered.filter(|known| event.category == 0 && name(known.domain) == label.domain);
    let written = write(label, usual.map(|known| &known.cache))?;
    if let Some(payload) = event.payload() {
        crosscut_ranges::describe(|| vec![("payload".into(), payload())]);
    }
    Some(written)
}

pub(crate) fn mark(domain: Domain, event: &Event<'_>) {
    write(domain, event, crosscut_ranges::mark);
}

pub(crate) fn start(domain: Domain, event: &Event<'_>) -> u64 {
    write(domain, event, crosscut_ranges::begin).map_or(UNRECORDED, |span| span.0.get())
}

pub(crate) fn end(id: u64) {
    if id != UNRECORDED && NonZeroU64::new(id).map(SpanId).and_then(crosscut_ranges::end).is_none()
    {
        note(&Record::Unbalanced);
    }
}

#[inline]
pub(crate) fn push(domain: Domain, event: &Event<'_>) {
    let span = write(domain, event, crosscut_ranges::begin);
    with_pushed(|pushed| {
        if pushed.len() == DEEPEST {
            pushed.drain(..DEEPEST / 2);
            note(&Record::Warning(&format!(
                "NVTX ranges were pushed over {DEEPEST} deep, so the oldest stay unfinished even if popped"
            )));
        }
        pushed.push((domain, span));
        Some(())
    });
}

#[inline]
pub(crate) fn pop(domain: Domain) {
    let popped = with_pushed(|pushed| {
        let place = pushed.iter().rposition(|(other, _)| name(*other) == name(domain))?;
        let (_, span) =
            if place + 1 == pushed.len() { pushed.pop()? } else { pushed.remove(place) };
        if pushed.is_empty() && pushed.spilled() {
            pushed.shrink_to_fit();
        }
        Some(span)
    });
    match popped {
        Some(span) => _ = span.map(crosscut_ranges::end),
        None => note(&Record::Unbalanced),
    }
}

#[inline(always)]
fn with_pushed<T>(change: impl FnOnce(&mut Pushed) -> Option<T>) -> Option<T> {
    PUSHED.with(|pushed| change(&mut *pushed.try_borrow_mut().ok()?))
}

pub(crate) fn note(record: &Record<'_>) {
    current().and_then(|journal| with_stream(journal, |stream| stream.record(record)));
}
