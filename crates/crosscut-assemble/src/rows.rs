//! A stream's events in memory, each joined with what later entries say of it.
//!
//! Times are on the host's clock.

use crosscut_journal::{CommandId, Counts, Outcome, SpanId};
use crosscut_trace::{Detail, Id, Mark, Operation, Site, Thread};

use crate::{labels::LabelId, tables::Interned};

/// Stands for the end of something that was not seen to end.
pub(crate) const NEVER: u64 = u64::MAX;

#[derive(Default)]
pub(crate) struct Rows {
    pub(crate) pid: u32,
    pub(crate) commands: Vec<CommandRow>,
    pub(crate) calls: Vec<CallRow>,
    pub(crate) spans: Vec<SpanRow>,
    pub(crate) marks: Vec<(Mark, LabelId)>,
    /// The threads that wrote the stream in turn, each with its first command, call and span.
    pub(crate) tenants: Vec<(Id<Thread>, [usize; 3])>,
    /// For each part of the stream that was lost, how many spans came before it, and its time.
    pub(crate) gaps: Vec<(usize, u64)>,
    /// If there is a gap, how many spans and commands have the numbers that other streams know.
    pub(crate) intact: Option<Counts>,
}

/// The row that a `Detail`, `Counts` or `SourceHash` is about.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Command(usize),
    Call(usize),
    Beginning(usize),
    End(usize),
    /// The end of another stream's span, by its place among those ends.
    ForeignEnd(usize),
    Mark(usize),
}

impl Rows {
    /// The span's index, if it was there to be ended.
    #[inline]
    pub(crate) fn end(&mut self, span: SpanId, time_ns: u64) -> Option<usize> {
        let row = self.spans.get_mut(span.index() as usize).filter(|row| row.end_ns == NEVER)?;
        row.end_ns = time_ns.max(row.start_ns);
        Some(span.index() as usize)
    }

    #[inline]
    pub(crate) fn settle(&mut self, command: CommandId, fate: Fate) -> Option<()> {
        self.commands.get_mut(command.index() as usize).map(|row| row.fate = fate)
    }

    #[inline]
    pub(crate) fn returned(&mut self, call: Subject, time_ns: u64, refused: bool) {
        match call {
            Subject::Command(index) if refused => self.commands[index].fate = Fate::Refused,
            Subject::Command(index) => self.commands[index].return_ns = time_ns,
            Subject::Call(index) => self.calls[index].end_ns = time_ns,
            _ => {}
        }
    }

    /// Ends each span that was open at a gap, and was not seen to end afterwards, at that gap.
    pub(crate) fn cut_spans_at_gaps(&mut self) {
        let mut first = 0;
        for &(end, time_ns) in &self.gaps {
            for row in self.spans[first..end].iter_mut().filter(|row| row.end_ns == NEVER) {
                row.end_ns = time_ns.max(row.start_ns);
                row.is_cut = true;
            }
            first = end;
        }
    }

    /// The fields that come with a span's end are added to those of its beginning.
    pub(crate) fn describe(
        &mut self,
        subject: Subject,
        detail: Detail,
        all: &mut Interned<Detail>,
    ) {
        match subject {
            Subject::Command(index) => {
                self.commands[index].detail = MaybeDetail::some(all.id(detail))
            }
            Subject::Call(index) => self.calls[index].detail = MaybeDetail::some(all.id(detail)),
            Subject::Beginning(index) => {
                self.spans[index].detail = MaybeDetail::some(all.id(detail))
            }
            Subject::Mark(index) => self.marks[index].0.detail = Some(all.id(detail)),
            Subject::End(index) => {
                let earlier = self.spans[index].detail.get();
                let mut joined = earlier.map(|id| all[id].clone()).unwrap_or_default();
                joined.fields.extend(detail.fields);
                self.spans[index].detail = MaybeDetail::some(all.id(joined));
            }
            Subject::ForeignEnd(_) => {}
        }
    }

    pub(crate) fn count(&mut self, subject: Subject, now: Vec<Option<u64>>) {
        let (Subject::Beginning(index) | Subject::End(index)) = subject else { return };
        let counts = &mut self.spans[index].counts;
        *counts = match (subject, counts.as_deref()) {
            (Subject::Beginning(_), _) => Some(Box::new(SpanCounters::AtStart(now))),
            (_, Some(SpanCounters::AtStart(at_start))) => {
                let growth = at_start.iter().zip(now).map(|(&start, end)| end?.checked_sub(start?));
                Some(Box::new(SpanCounters::Grown(growth.collect())))
            }
            _ => None,
        };
    }
}

/// A site, but for the spans that were open.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub(crate) site: Site,
    /// For a blocking enqueue, the wait that it also is.
    pub(crate) wait: Option<Id<Operation>>,
    /// Whether its stack is truncated, if it has one.
    pub(crate) is_truncated: Option<bool>,
}

/// An optional detail in four bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct MaybeDetail(u32);

impl MaybeDetail {
    fn some(detail: Id<Detail>) -> Self {
        Self(detail.index() as u32 + 1)
    }

    pub(crate) fn get(self) -> Option<Id<Detail>> {
        self.0.checked_sub(1).map(|index| Id::at(index as usize))
    }
}

/// There can be tens of millions, so it is kept to 48 bytes.
pub(crate) struct CommandRow {
    pub(crate) origin: Id<Origin>,
    pub(crate) detail: MaybeDetail,
    pub(crate) enqueue_ns: u64,
    pub(crate) return_ns: u64,
    pub(crate) fate: Fate,
}

const _: () = assert!(size_of::<CommandRow>() == 48);

pub(crate) enum Fate {
    Unknown,
    /// The call returned an error, so there was no command.
    Refused,
    Failed,
    /// QUEUED, and how long after it the other three came.
    Brief(u64, [u32; 3]),
    Other(Box<[u64; 4]>),
}

impl Fate {
    #[inline]
    pub(crate) fn of(outcome: Outcome) -> Self {
        let Outcome::Times(times @ [queued, submit, start, end]) = outcome else {
            return Self::Failed;
        };
        match [submit, start, end].map(|time| u32::try_from(time.wrapping_sub(queued))) {
            [Ok(submit), Ok(start), Ok(end)] => Self::Brief(queued, [submit, start, end]),
            _ => Self::Other(Box::new(times)),
        }
    }

    #[inline]
    pub(crate) fn times(&self) -> Option<[u64; 4]> {
        match *self {
            Self::Brief(queued, [a, b, c]) => {
                Some([0, a, b, c].map(|gap| queued.wrapping_add(gap.into())))
            }
            Self::Other(ref times) => Some(**times),
            _ => None,
        }
    }
}

pub(crate) struct CallRow {
    pub(crate) origin: Id<Origin>,
    pub(crate) detail: MaybeDetail,
    pub(crate) start_ns: u64,
    pub(crate) end_ns: u64,
    pub(crate) source_hash: Option<u64>,
}

pub(crate) struct SpanRow {
    pub(crate) label: LabelId,
    pub(crate) detail: MaybeDetail,
    pub(crate) start_ns: u64,
    pub(crate) end_ns: u64,
    pub(crate) is_resumed: bool,
    /// Whether its end is only where its stream is damaged.
    pub(crate) is_cut: bool,
    pub(crate) counts: Option<Box<SpanCounters>>,
}

pub(crate) enum SpanCounters {
    AtStart(Vec<Option<u64>>),
    Grown(Vec<Option<u64>>),
}
