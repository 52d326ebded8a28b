//! Reads the calling thread's counters for its spans.

use std::{cell::RefCell, fmt::Display};

use crosscut_counters::{Event, ThreadCounters};
use crosscut_guest::on_own_stack;
use crosscut_journal::{Journal, Record, SpanId, Stream};

use crate::notices;

thread_local! {
    static OPEN: RefCell<Option<Box<Counters>>> = const { RefCell::new(None) };
}

struct Counters {
    journal_serial: u32,
    counters: ThreadCounters,
    /// Each counter's place in the settings. A newer recorder may ask for events that are unknown here.
    places: Vec<usize>,
    /// For each, whether the journal has been told that it cannot be counted exactly.
    is_explained: Vec<bool>,
}

/// Begins a span, with its counts. They are read first, because opening the counters takes long.
#[inline(never)]
pub(crate) fn begin_with(
    stream: &mut Stream,
    begin: fn(&mut Stream, u32) -> Option<SpanId>,
    label: u32,
) -> Option<SpanId> {
    let (counts, span) = (read(stream), begin(stream, label)?);
    counts.map(|counts| stream.record(&counts));
    Some(span)
}

/// Writes the counts of the span that has just ended.
#[inline(never)]
pub(crate) fn write(stream: &mut Stream) {
    read(stream).map(|counts| stream.record(&counts));
}

/// `None` once the thread is so far into ending that its counters are gone.
fn read(stream: &mut Stream) -> Option<Record<'static>> {
    let read = |open: &RefCell<Option<Box<Counters>>>| {
        let (mut open, journal) = (open.try_borrow_mut().ok()?, stream.journal().clone());
        open.take_if(|open| open.journal_serial != journal.serial());
        Some(
            open.get_or_insert_with(|| on_own_stack(|| Box::new(Counters::open(&journal))))
                .read(&journal, stream),
        )
    };
    OPEN.try_with(read).ok()?
}

impl Counters {
    fn open(journal: &Journal) -> Self {
        let names = &journal.settings().counters;
        let known =
            names.iter().enumerate().filter_map(|(place, name)| Some((place, name.parse().ok()?)));
        let (places, events): (_, Vec<Event>) = known.unzip();
        let (counters, is_explained) =
            (ThreadCounters::open_as_guest(&events), vec![false; names.len()]);
        Self { journal_serial: journal.serial(), counters, places, is_explained }
    }

    fn read(&mut self, journal: &Journal, stream: &mut Stream) -> Record<'static> {
        let (mut known, names) = (vec![None; self.places.len()], &journal.settings().counters);
        self.counters.read(&mut known);
        let counts = names.iter().zip(&mut self.is_explained).enumerate().map(
            |(place, (name, is_explained))| {
                let index = self.places.binary_search(&place).ok();
                let too_old = || Some(&"this program's Crosscut is too old" as &dyn Display);
                let why = index.map_or_else(too_old, |index| {
                    self.counters.unavailable(index).map(|why| why as _)
                });
                if let Some(why) = why.filter(|_| !*is_explained) {
                    *is_explained = true;
                    stream.record(&notices::cannot_count(name, why).into());
                }
                if index.is_some_and(|index| self.counters.is_estimated(index)) && !*is_explained {
                    *is_explained = true;
                    stream.record(&notices::counts_are_estimates(name).into());
                }
                known[index?]
            },
        );
        Record::Counts(counts.collect())
    }
}
