//! A stream's events in memory, each joined with what later entries say of it.
//!
//! A span's end and a command's outcome come in later entries, which refer to them by number. So
//! rows stay in the order of those numbers until every stream has been read.
//!
//! Times are on the host's clock.

use crosscut_journal::{CommandId, Counts, SpanId};
use crosscut_trace::{Builder, Detail, Id, Operation, Site, Thread};

use crate::{labels::RawLabelId, raw_outcome::RawOutcome};

/// Stands for the end of something that was not seen to end.
pub(crate) const NEVER: u64 = u64::MAX;

#[derive(Default)]
pub(crate) struct StreamRows {
    /// The process that wrote the stream.
    pub(crate) pid: u32,
    pub(crate) commands: Vec<CommandRow>,
    pub(crate) calls: Vec<CallRow>,
    pub(crate) spans: Vec<SpanRow>,
    pub(crate) marks: Vec<MarkRow>,
    /// What its commands waited for.
    pub(crate) command_waits: Vec<WaitRow>,
    /// What its calls waited for.
    pub(crate) call_waits: Vec<WaitRow>,
    /// The threads that wrote the stream in turn, each with where its rows start.
    pub(crate) writers: Vec<(Id<Thread>, Position)>,
    /// The parts of the stream that were lost.
    pub(crate) gaps: Vec<Gap>,
    /// If there is a gap, how many spans and commands have the numbers that other streams know.
    pub(crate) intact: Option<Counts>,
}

/// How many rows of each kind come before some point of a stream.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(crate) commands: usize,
    pub(crate) calls: usize,
    pub(crate) spans: usize,
}

pub(crate) struct Gap {
    pub(crate) spans_before: usize,
    pub(crate) time_ns: u64,
}

/// The row that a `Detail`, `Counts`, `SourceHash` or `Awaited` record is about, by its index.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Command(usize),
    Call(usize),
    SpanStart(usize),
    SpanEnd(usize),
    /// The end of another stream's span, by its place among those ends.
    ForeignEnd(usize),
    Mark(usize),
}

/// A [`Site`] whose scope is not known yet. That depends on the spans open at each call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RawSite {
    pub(crate) site: Site,
    /// For a blocking enqueue, the wait that it also is.
    pub(crate) wait: Option<Id<Operation>>,
    /// For a launch whose command comes later, the kernel that it names.
    pub(crate) kernel: Option<Id<Operation>>,
    /// Whether its stack is truncated, if it has one.
    pub(crate) is_truncated: Option<bool>,
}

/// There can be tens of millions, so it is kept to 48 bytes.
pub(crate) struct CommandRow {
    pub(crate) site: Id<RawSite>,
    pub(crate) detail: OptionalDetail,
    pub(crate) enqueue_ns: u64,
    pub(crate) return_ns: u64,
    pub(crate) outcome: RawOutcome,
}

const _: () = assert!(size_of::<CommandRow>() == 48);

pub(crate) struct CallRow {
    pub(crate) site: Id<RawSite>,
    pub(crate) detail: OptionalDetail,
    pub(crate) start_ns: u64,
    pub(crate) end_ns: u64,
    pub(crate) facts: CallFacts,
}

/// What records have said of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CallFacts {
    None,
    /// It is a build from the source that has this hash.
    SourceHash(u64),
    /// It does something to a CUDA stream, and so is written with [that](crate::cuda).
    OnCudaStream {
        is_refused: bool,
    },
}

/// One entry of a wait list.
pub(crate) struct WaitRow {
    /// The index of the command or call that waited.
    pub(crate) waiter: usize,
    pub(crate) awaited: Option<CommandId>,
}

pub(crate) struct SpanRow {
    pub(crate) label: RawLabelId,
    pub(crate) detail: OptionalDetail,
    pub(crate) start_ns: u64,
    pub(crate) end_ns: u64,
    pub(crate) is_resumed: bool,
    /// Whether its end is only where its stream is damaged.
    pub(crate) is_cut: bool,
    pub(crate) counts: Option<Box<SpanCounts>>,
}

/// Each counter's value, in the order of the journal's settings.
pub(crate) enum SpanCounts {
    AtStart(Vec<Option<u64>>),
    Growth(Vec<Option<u64>>),
}

pub(crate) struct MarkRow {
    pub(crate) thread: Id<Thread>,
    pub(crate) label: RawLabelId,
    pub(crate) time_ns: u64,
    pub(crate) detail: OptionalDetail,
}

/// An `Option<Id<Detail>>` in four bytes.
#[derive(Clone, Copy)]
pub(crate) struct OptionalDetail(u32);

impl OptionalDetail {
    pub(crate) const NONE: Self = Self(0);

    pub(crate) fn get(self) -> Option<Id<Detail>> {
        self.0.checked_sub(1).map(|index| Id::at(index as usize))
    }

    fn set(&mut self, detail: Id<Detail>) {
        self.0 = detail.index() as u32 + 1;
    }
}

impl StreamRows {
    pub(crate) fn position(&self) -> Position {
        Position { commands: self.commands.len(), calls: self.calls.len(), spans: self.spans.len() }
    }

    /// The index of the command that another entry calls by this ID, unless damage has hidden it.
    pub(crate) fn index_of(&self, command: CommandId) -> Option<usize> {
        let known = self.intact.map_or(self.commands.len() as u64, |intact| intact.commands);
        (command.index() < known).then_some(command.index() as usize)
    }

    /// Gives the span's index, if it was there to be ended.
    #[inline]
    pub(crate) fn end_span(&mut self, span: SpanId, time_ns: u64) -> Option<usize> {
        let row = self.spans.get_mut(span.index() as usize).filter(|row| row.end_ns == NEVER)?;
        row.end_ns = time_ns.max(row.start_ns);
        Some(span.index() as usize)
    }

    #[inline]
    pub(crate) fn returned(&mut self, call: Subject, time_ns: u64, refused: bool) {
        match call {
            Subject::Command(index) if refused => {
                self.commands[index].outcome = RawOutcome::Refused;
            }
            Subject::Command(index) => self.commands[index].return_ns = time_ns,
            Subject::Call(index) => {
                let call = &mut self.calls[index];
                call.end_ns = time_ns;
                if let CallFacts::OnCudaStream { is_refused } = &mut call.facts {
                    *is_refused = refused;
                }
            }
            _ => {}
        }
    }

    pub(crate) fn add_wait(&mut self, waiter: Subject, awaited: Option<CommandId>) {
        match waiter {
            Subject::Command(waiter) => self.command_waits.push(WaitRow { waiter, awaited }),
            Subject::Call(waiter) => self.call_waits.push(WaitRow { waiter, awaited }),
            _ => {}
        }
    }

    /// The fields that come with a span's end are added to those of its start.
    pub(crate) fn add_detail(&mut self, subject: Subject, mut detail: Detail, to: &mut Builder) {
        let slot = match subject {
            Subject::Command(index) => &mut self.commands[index].detail,
            Subject::Call(index) => &mut self.calls[index].detail,
            Subject::Mark(index) => &mut self.marks[index].detail,
            Subject::SpanStart(index) | Subject::SpanEnd(index) => &mut self.spans[index].detail,
            Subject::ForeignEnd(_) => return,
        };
        if let (Subject::SpanEnd(_), Some(at_start)) = (subject, slot.get()) {
            let at_end = std::mem::replace(&mut detail, to[at_start].clone());
            detail.fields.extend(at_end.fields);
        }
        slot.set(to.add(detail));
    }

    pub(crate) fn add_counts(&mut self, subject: Subject, now: Vec<Option<u64>>) {
        let (Subject::SpanStart(index) | Subject::SpanEnd(index)) = subject else { return };
        let counts = &mut self.spans[index].counts;
        *counts = match (subject, counts.as_deref()) {
            (Subject::SpanStart(_), _) => Some(Box::new(SpanCounts::AtStart(now))),
            (_, Some(SpanCounts::AtStart(at_start))) => {
                let growth = at_start.iter().zip(now).map(|(&start, end)| end?.checked_sub(start?));
                Some(Box::new(SpanCounts::Growth(growth.collect())))
            }
            _ => None,
        };
    }

    /// Call this once nothing more will be added.
    pub(crate) fn finish(&mut self) {
        // A call from a callback returns before the call that it interrupted.
        self.command_waits.sort_by_key(|wait| wait.waiter);
        self.call_waits.sort_by_key(|wait| wait.waiter);
        self.cut_spans_at_gaps();
    }

    /// Ends each span that was open at a gap, and was not seen to end afterwards, at that gap.
    fn cut_spans_at_gaps(&mut self) {
        let mut first = 0;
        for gap in &self.gaps {
            let spans = &mut self.spans[first..gap.spans_before];
            for row in spans.iter_mut().filter(|row| row.end_ns == NEVER) {
                row.end_ns = gap.time_ns.max(row.start_ns);
                row.is_cut = true;
            }
            first = gap.spans_before;
        }
    }
}
