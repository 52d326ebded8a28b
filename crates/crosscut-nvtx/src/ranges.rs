//! What each NVTX call means for the journal.

use std::{cell::RefCell, mem::ManuallyDrop, num::NonZeroU64};

use crosscut_journal::{Record, note};
use crosscut_ranges::{Label, LabelCache, SpanId};
use smallvec::SmallVec;

use crate::{
    attributes::Event,
    decode::Decoded,
    notices,
    payloads::Payloads,
    registered::{Domain, name},
};

/// The ID of a range that began while nothing was being recorded.
pub(crate) const UNRECORDED: u64 = u64::MAX;
/// A program that forgets to pop has the older half of its ranges forgotten at this depth.
const DEEPEST: usize = 4096;

/// Its inline part comes out of every thread's stack where the agent is preloaded.
type Pushed = SmallVec<[(Domain, Option<SpanId>); 16]>;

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
    if !event.extended.is_empty() {
        return write_extended(domain, event, write);
    }
    let label = Label { name: &event.text, domain: name(domain), category: event.category };
    let usual =
        event.registered.filter(|known| event.category == 0 && name(known.domain) == label.domain);
    let written = write(label, usual.map(|known| &known.cache))?;
    if let Some(payload) = event.payload() {
        crosscut_ranges::describe(|| vec![("payload".into(), payload())]);
    }
    Some(written)
}

/// An event that has no message or category of its own takes those of its payloads.
#[inline(never)]
fn write_extended<T>(
    domain: Domain,
    event: &Event<'_>,
    write: impl FnOnce(Label<'_>, Option<&LabelCache>) -> Option<T>,
) -> Option<T> {
    let is_needed = event.text.is_empty() || crosscut_ranges::wants_fields();
    let mut decoded = match is_needed && crosscut_ranges::wants_ranges() {
        true => event.extended.decode(domain, "payload"),
        false => Decoded::default(),
    };
    let mut label = Label { name: &event.text, domain: name(domain), category: event.category };
    let message = decoded.message.take_if(|_| event.text.is_empty());
    if let Some(message) = &message {
        label.name = message.as_bytes();
        label.category = decoded.category.unwrap_or(event.category);
    }
    let written = write(label, None)?;
    describe(decoded);
    Some(written)
}

/// Adds the payloads that came with the end of a range to its fields.
pub(crate) fn describe_end(domain: Domain, payloads: Payloads<'_>) {
    if crosscut_ranges::wants_fields() {
        describe(payloads.decode(domain, "payload"));
    }
}

fn describe(decoded: Decoded) {
    if decoded.message.is_some() || !decoded.fields.is_empty() {
        crosscut_ranges::describe(|| fields_of(decoded));
    }
}

pub(crate) fn fields_of(decoded: Decoded) -> Vec<(String, String)> {
    if decoded.is_partial {
        notices::UNDECODED.give();
    }
    let message = decoded.message.map(|message| ("message".into(), message));
    message.into_iter().chain(decoded.fields).collect()
}

/// `None` if it was not recorded, as for [`end`] and [`pop`].
pub(crate) fn mark(domain: Domain, event: &Event<'_>) -> Option<()> {
    write(domain, event, crosscut_ranges::mark)
}

pub(crate) fn start(domain: Domain, event: &Event<'_>) -> u64 {
    write(domain, event, crosscut_ranges::begin).map_or(UNRECORDED, |span| span.0.get())
}

pub(crate) fn end(id: u64) -> Option<()> {
    if id == UNRECORDED {
        return None;
    }
    let ended = NonZeroU64::new(id).map(SpanId).and_then(crosscut_ranges::end);
    if ended.is_none() {
        note(&Record::Unbalanced);
    }
    ended
}

#[inline]
pub(crate) fn push(domain: Domain, event: &Event<'_>) {
    // Passing the label to a function that is not inlined costs a fifth of a range's time.
    #[allow(clippy::redundant_closure)]
    let span = write(
        domain,
        event,
        #[inline(always)]
        |label, cache| crosscut_ranges::begin(label, cache),
    );
    with_pushed(|pushed| {
        if pushed.len() == DEEPEST {
            pushed.drain(..DEEPEST / 2);
            note(&notices::pushed_too_deep(DEEPEST).into());
        }
        pushed.push((domain, span));
        Some(())
    });
}

#[inline]
pub(crate) fn pop(domain: Domain) -> Option<()> {
    let popped = with_pushed(|pushed| {
        let place = pushed.iter().rposition(|(other, _)| name(*other) == name(domain))?;
        let (_, span) =
            if place + 1 == pushed.len() { pushed.pop()? } else { pushed.remove(place) };
        if pushed.is_empty() && pushed.spilled() {
            pushed.shrink_to_fit();
        }
        Some(span)
    });
    if popped.is_none() {
        note(&Record::Unbalanced);
    }
    crosscut_ranges::end(popped??)
}

#[inline(always)]
fn with_pushed<T>(change: impl FnOnce(&mut Pushed) -> Option<T>) -> Option<T> {
    PUSHED.with(|pushed| change(&mut *pushed.try_borrow_mut().ok()?))
}
