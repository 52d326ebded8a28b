//! A stream's events, each joined with what later entries say of it.
//!
//! A span's end and a command's outcome come in later entries, which refer to them by number. So
//! rows stay in the order of those numbers until every stream has been read.
//!
//! Times are on the host's clock.

use crosscut_journal::{CommandId, Counts, SpanId};
use crosscut_trace::{Detail, Id, Operation, Site, Thread};
use serde::{Deserialize, Serialize};

use crate::{
    details::Details,
    labels::RawLabelId,
    paged::{Paged, PagedRow},
    raw_outcome::RawOutcome,
    scratch::Scratch,
};

/// Stands for the end of something that was not seen to end.
pub(crate) const NEVER: u64 = u64::MAX;

pub(crate) struct StreamRows {
    /// The process that wrote the stream.
    pub(crate) pid: u32,
    pub(crate) commands: Paged<CommandRow>,
    pub(crate) calls: Paged<CallRow>,
    pub(crate) spans: Paged<SpanRow>,
    pub(crate) marks: Paged<MarkRow>,
    /// What its commands waited for.
    pub(crate) command_waits: Paged<WaitRow>,
    /// What its calls waited for.
    pub(crate) call_waits: Paged<WaitRow>,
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

/// It is kept to 48 bytes, so that many fit in memory.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CommandRow {
    pub(crate) site: Id<RawSite>,
    pub(crate) detail: OptionalDetail,
    pub(crate) enqueue_ns: u64,
    pub(crate) return_ns: u64,
    pub(crate) outcome: RawOutcome,
}

const _: () = assert!(size_of::<CommandRow>() == 48);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CallRow {
    pub(crate) site: Id<RawSite>,
    pub(crate) detail: OptionalDetail,
    pub(crate) start_ns: u64,
    pub(crate) end_ns: u64,
    pub(crate) facts: CallFacts,
}

/// What records have said of a call.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct WaitRow {
    /// The index of the command or call that waited.
    pub(crate) waiter: u64,
    pub(crate) awaited: Option<CommandId>,
}

#[derive(Clone, Serialize, Deserialize)]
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

impl SpanRow {
    /// Says whether it was open.
    #[inline]
    fn end_if_open(&mut self, time_ns: u64) -> bool {
        let is_open = self.end_ns == NEVER;
        if is_open {
            self.end_ns = time_ns.max(self.start_ns);
        }
        is_open
    }
}

/// Each counter's value, in the order of the journal's settings.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum SpanCounts {
    AtStart(Vec<Option<u64>>),
    Growth(Vec<Option<u64>>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct MarkRow {
    pub(crate) thread: Id<Thread>,
    pub(crate) label: RawLabelId,
    pub(crate) time_ns: u64,
    pub(crate) detail: OptionalDetail,
}

/// An `Option<Id<Detail>>` in four bytes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct OptionalDetail(u32);

impl OptionalDetail {
    pub(crate) const NONE: Self = Self(0);

    pub(crate) fn get(self) -> Option<Id<Detail>> {
        self.0.checked_sub(1).map(|index| Id::at(index as usize))
    }

    fn new(detail: Option<Id<Detail>>) -> Self {
        Self(detail.map_or(0, |id| id.index() as u32 + 1))
    }
}

impl PagedRow for CommandRow {
    fn visit_times(&mut self, mut visit: impl FnMut(&mut u64)) {
        visit(&mut self.enqueue_ns);
        visit(&mut self.return_ns);
        self.outcome.queued_mut().map(visit);
    }
}

impl PagedRow for CallRow {
    fn visit_times(&mut self, mut visit: impl FnMut(&mut u64)) {
        visit(&mut self.start_ns);
        visit(&mut self.end_ns);
    }
}

impl PagedRow for SpanRow {
    fn visit_times(&mut self, mut visit: impl FnMut(&mut u64)) {
        visit(&mut self.start_ns);
        visit(&mut self.end_ns);
    }
}

impl PagedRow for MarkRow {
    fn visit_times(&mut self, mut visit: impl FnMut(&mut u64)) {
        visit(&mut self.time_ns);
    }
}

impl PagedRow for WaitRow {
    fn visit_times(&mut self, mut visit: impl FnMut(&mut u64)) {
        visit(&mut self.waiter);
    }
}

impl StreamRows {
    pub(crate) fn new(scratch: &Scratch) -> Self {
        Self {
            pid: 0,
            commands: Paged::new(scratch),
            calls: Paged::new(scratch),
            spans: Paged::new(scratch),
            marks: Paged::new(scratch),
            command_waits: Paged::new(scratch),
            call_waits: Paged::new(scratch),
            writers: Vec::new(),
            gaps: Vec::new(),
            intact: None,
        }
    }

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
        let index = span.index() as usize;
        let was_open = self.spans.update(index, |row| row.end_if_open(time_ns))?;
        was_open.then_some(index)
    }

    /// `None` if there is no such command.
    #[inline]
    pub(crate) fn set_outcome(&mut self, index: usize, outcome: RawOutcome) -> Option<()> {
        self.commands.update(index, |row| row.outcome = outcome)
    }

    #[inline]
    pub(crate) fn returned(&mut self, call: Subject, time_ns: u64, refused: bool) {
        match call {
            Subject::Command(index) if refused => self.set_outcome(index, RawOutcome::Refused),
            Subject::Command(index) => self.commands.update(index, |row| row.return_ns = time_ns),
            Subject::Call(index) => self.calls.update(index, |call| {
                call.end_ns = time_ns;
                if let CallFacts::OnCudaStream { is_refused } = &mut call.facts {
                    *is_refused = refused;
                }
            }),
            _ => None,
        };
    }

    pub(crate) fn add_wait(&mut self, waiter: Subject, awaited: Option<CommandId>) {
        let (waits, index) = match waiter {
            Subject::Command(index) => (&mut self.command_waits, index),
            Subject::Call(index) => (&mut self.call_waits, index),
            _ => return,
        };
        waits.push(WaitRow { waiter: index as u64, awaited });
    }

    /// The fields that come with a span's end are added to those of its start.
    pub(crate) fn add_detail(
        &mut self,
        subject: Subject,
        mut detail: Detail,
        details: &mut Details,
    ) {
        let mut set = |slot: &mut OptionalDetail| {
            if let (Subject::SpanEnd(_), Some(at_start)) = (subject, slot.get()) {
                let at_end = std::mem::replace(&mut detail, details.get(Some(at_start)));
                detail.fields.extend(at_end.fields);
            }
            *slot = OptionalDetail::new(details.add(&detail));
        };
        match subject {
            Subject::Command(index) => self.commands.update(index, |row| set(&mut row.detail)),
            Subject::Call(index) => self.calls.update(index, |row| set(&mut row.detail)),
            Subject::Mark(index) => self.marks.update(index, |row| set(&mut row.detail)),
            Subject::SpanStart(index) | Subject::SpanEnd(index) => {
                self.spans.update(index, |row| set(&mut row.detail))
            }
            Subject::ForeignEnd(_) => None,
        };
    }

    pub(crate) fn add_counts(&mut self, subject: Subject, now: Vec<Option<u64>>) {
        let (Subject::SpanStart(index) | Subject::SpanEnd(index)) = subject else { return };
        self.spans.update(index, |row| {
            row.counts = match (subject, row.counts.as_deref()) {
                (Subject::SpanStart(_), _) => Some(Box::new(SpanCounts::AtStart(now))),
                (_, Some(SpanCounts::AtStart(at_start))) => {
                    let growth =
                        at_start.iter().zip(now).map(|(&start, end)| end?.checked_sub(start?));
                    Some(Box::new(SpanCounts::Growth(growth.collect())))
                }
                _ => None,
            };
        });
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
            for index in first..gap.spans_before {
                self.spans.update(index, |row| row.is_cut = row.end_if_open(gap.time_ns));
            }
            first = gap.spans_before;
        }
    }
}
