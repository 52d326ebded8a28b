//! A stream's events in memory, each joined with what later entries say of it.
//!
//! Times are on the host's clock.

use crosscut_journal::Outcome;
use crosscut_trace::{Detail, Id, Mark, Operation, Site, Thread};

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
}

/// A label as a stream defined it, whose category may be named only later.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct RawLabel {
    pub(crate) name: String,
    pub(crate) domain: Option<String>,
    pub(crate) category: u32,
}

pub(crate) type LabelId = Id<RawLabel>;

/// A site, but for the spans that were open.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub(crate) site: Site,
    /// For a blocking enqueue, the wait that it also is.
    pub(crate) wait: Option<Id<Operation>>,
}

/// An optional detail in four bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct MaybeDetail(u32);

impl MaybeDetail {
    pub(crate) fn some(detail: Id<Detail>) -> Self {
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
    pub(crate) counts: Option<Box<Counts>>,
}

pub(crate) enum Counts {
    AtStart(Vec<Option<u64>>),
    Grown(Vec<Option<u64>>),
}
