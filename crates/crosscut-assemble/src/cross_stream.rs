//! What one stream says that does not belong to it alone.
//!
//! Streams are read one after another. So what refers to another stream waits here until all are read.

use std::collections::BTreeMap;

use crosscut_journal::{CommandId, SpanId};
use crosscut_trace::{Detail, Id, Process};

use crate::{
    cuda::ProcessCuda, interner::Interner, labels::Labels, raw_outcome::RawOutcome, rows::RawSite,
};

#[derive(Default)]
pub(crate) struct CrossStream {
    pub(crate) sites: Interner<RawSite>,
    pub(crate) labels: Labels,
    pub(crate) foreign_ends: Vec<ForeignEnd>,
    /// The outcomes of commands that another stream enqueued.
    pub(crate) foreign_outcomes: Vec<(CommandId, RawOutcome)>,
    pub(crate) thread_names: Vec<ThreadName>,
    /// A launch and its commands are written by different threads.
    pub(crate) cuda: BTreeMap<Id<Process>, ProcessCuda>,
    /// How many calls ended a range that was not open.
    pub(crate) unbalanced: u64,
}

/// The end of a span that began in another stream.
pub(crate) struct ForeignEnd {
    pub(crate) span: SpanId,
    /// The process that ended it.
    pub(crate) pid: u32,
    pub(crate) time_ns: u64,
    pub(crate) detail: Option<Box<Detail>>,
}

/// A name that the program gave to one of its threads.
pub(crate) struct ThreadName {
    pub(crate) process: Id<Process>,
    pub(crate) tid: u32,
    pub(crate) name: String,
}
