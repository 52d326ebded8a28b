//! Reads the calling thread's counters for its spans.

use std::cell::RefCell;

use crosscut_counters::{Event, ThreadCounters};
use crosscut_journal::{Journal, Record, SpanId, Stream};

thread_local! {
    static OPEN: RefCell<Option<Counters>> = const { RefCell::new(None) };
}

struct Counters {
    journal_serial: u32,
    counters: ThreadCounters,
    /// For each, whether the journal has been told that it cannot be counted.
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
    let read = |open: &RefCell<Option<Counters>>| {
        let (mut open, journal) = (open.try_borrow_mut().ok()?, stream.journal().clone());
        open.take_if(|open| open.journal_serial != journal.serial());
        if open.is_none() {
            *open = Counters::open(&journal);
        }
        Some(open.as_mut()?.read(&journal, stream))
    };
    OPEN.try_with(read).ok()?
}

impl Counters {
    fn open(journal: &Journal) -> Option<Self> {
        let events = journal.settings().counters.iter().map(|name| name.parse().ok());
        let events: Vec<Event> = events.collect::<Option<_>>()?;
        let counters = ThreadCounters::open_as_guest(&events);
        Some(Self {
            journal_serial: journal.serial(),
            counters,
            is_explained: vec![false; events.len()],
        })
    }

    fn read(&mut self, journal: &Journal, stream: &mut Stream) -> Record<'static> {
        let mut counts = vec![None; self.is_explained.len()];
        self.counters.read(&mut counts);
        let names = &journal.settings().counters;
        for (index, (is_explained, name)) in self.is_explained.iter_mut().zip(names).enumerate() {
            if let Some(why) = self.counters.unavailable(index).filter(|_| !*is_explained) {
                *is_explained = true;
                stream.record(&Record::Warning(&format!("spans cannot count {name}: {why}")));
            }
        }
        Record::Counts(counts)
    }
}
