//! The entries of a range's life.

use crosscut_journal::{Journal, Label, Loss, Record, SpanId, Stream, current, with_stream};
use crosscut_verbosity::ProfilingVerbosity;

use crate::{LabelCache, counts, label};

/// Begins a range on this thread; `None` if it is not being recorded.
#[inline]
pub fn begin(label: Label<'_>, cache: Option<&LabelCache>) -> Option<SpanId> {
    open(&label, cache, Stream::begin)
}

/// As [`begin`], for more time in a range that has been counted already.
#[inline]
pub fn resume(label: Label<'_>, cache: Option<&LabelCache>) -> Option<SpanId> {
    open(&label, cache, Stream::resume)
}

#[inline(always)]
fn open(
    label: &Label<'_>,
    cache: Option<&LabelCache>,
    write: fn(&mut Stream, u32) -> Option<SpanId>,
) -> Option<SpanId> {
    annotate(|journal, stream| {
        let id = label::id(stream, label, cache)?;
        // Opening counters takes long, and should not count as the first range's time.
        let counts = has_counters(journal).then(|| counts::read(stream)).flatten();
        let span = write(stream, id)?;
        counts.map(|counts| stream.record(&counts));
        Some(span)
    })
}

/// Ends a range that any thread began. `None` if it cannot be written, or is another journal's.
#[inline]
pub fn end(span: SpanId) -> Option<()> {
    let journal = current()?;
    with_stream(journal, |stream| {
        stream.end(span)?;
        has_counters(journal).then(|| counts::read(stream).map(|counts| stream.record(&counts)));
        Some(())
    })
}

/// Marks an instant on this thread; `None` if it is not being recorded.
pub fn mark(label: Label<'_>, cache: Option<&LabelCache>) -> Option<()> {
    annotate(|_, stream| {
        let id = label::id(stream, &label, cache)?;
        stream.record(&Record::Mark(id))
    })
}

/// Whether something is recording at the `detailed` verbosity.
#[inline]
pub fn wants_fields() -> bool {
    current().is_some_and(|journal| journal.settings().verbosity == ProfilingVerbosity::Detailed)
}

/// Gives fields to the range or mark just recorded. `fields` runs only if they are [wanted](wants_fields).
#[inline]
pub fn describe(fields: impl FnOnce() -> Vec<(String, String)>) {
    if let Some(journal) = current().filter(|_| wants_fields()) {
        let detail = Record::Detail { bytes: None, fields: fields() };
        with_stream(journal, |stream| stream.record(&detail));
    }
}

#[inline(always)]
fn annotate<T>(write: impl FnOnce(&Journal, &mut Stream) -> Option<T>) -> Option<T> {
    let journal = current()?;
    if journal.is_paused() || journal.settings().verbosity == ProfilingVerbosity::None {
        return None;
    }
    let written = with_stream(journal, |stream| write(journal, stream));
    if written.is_none() {
        journal.lose(Loss::Span, 1);
    }
    written
}

#[inline]
fn has_counters(journal: &Journal) -> bool {
    !journal.settings().counters.is_empty()
}
