//! The entries of a range's life.

use crosscut_journal::{Journal, Label, Loss, Record, SpanId, Stream, current, with_stream};
use crosscut_verbosity::ProfilingVerbosity;

use crate::{LabelCache, counts, label};

/// Begins a range on this thread; `None` if it is not being recorded.
#[inline(always)]
pub fn begin(label: Label<'_>, cache: Option<&LabelCache>) -> Option<SpanId> {
    open::<false>(&label, cache)
}

/// As [`begin`], for more time in a range that has been counted already.
#[inline]
pub fn resume(label: Label<'_>, cache: Option<&LabelCache>) -> Option<SpanId> {
    open::<true>(&label, cache)
}

#[inline(always)]
fn open<const RESUMES: bool>(label: &Label<'_>, cache: Option<&LabelCache>) -> Option<SpanId> {
    annotate(
        #[inline(always)]
        |journal, stream| {
            let id = label::id(stream, journal, label, cache)?;
            if has_counters(journal) {
                return counts::begin_with(
                    stream,
                    if RESUMES { Stream::resume } else { Stream::begin },
                    id,
                );
            }
            if RESUMES { stream.resume(id) } else { stream.begin(id) }
        },
    )
}

/// Ends a range that any thread began. `None` if it cannot be written, or is another journal's.
#[inline(always)]
pub fn end(span: SpanId) -> Option<()> {
    let journal = current()?;
    with_stream(
        journal,
        #[inline(always)]
        |stream| {
            stream.end(span)?;
            has_counters(journal).then(|| counts::write(stream));
            Some(())
        },
    )
}

/// Marks an instant on this thread; `None` if it is not being recorded.
pub fn mark(label: Label<'_>, cache: Option<&LabelCache>) -> Option<()> {
    annotate(|journal, stream| {
        let id = label::id(stream, journal, &label, cache)?;
        stream.record(&Record::Mark(id))
    })
}

/// Whether a range that began now would be recorded.
pub fn wants_ranges() -> bool {
    current().is_some_and(is_annotating)
}

#[inline(always)]
fn is_annotating(journal: &Journal) -> bool {
    !journal.is_paused() && journal.settings().verbosity != ProfilingVerbosity::None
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
    let journal = current().filter(|journal| is_annotating(journal))?;
    let written = with_stream(
        journal,
        #[inline(always)]
        |stream| write(journal, stream),
    );
    if written.is_none() {
        journal.lose(Loss::Span, 1);
    }
    written
}

#[inline]
fn has_counters(journal: &Journal) -> bool {
    !journal.settings().counters.is_empty()
}
