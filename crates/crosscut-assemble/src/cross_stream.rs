//! What one stream says that does not belong to it alone.
//!
//! Streams are read one after another. So what refers to another stream waits here until all are read.

use std::collections::BTreeMap;

use crosscut_journal::{CommandId, SpanId};
use crosscut_trace::{Detail, Id, Process};
use serde::{Deserialize, Serialize};

use crate::{
    cuda::ProcessCuda,
    interner::Interner,
    labels::Labels,
    paged::{Paged, PagedRow},
    raw_outcome::RawOutcome,
    rows::RawSite,
    scratch::Scratch,
};

pub(crate) struct CrossStream {
    pub(crate) sites: Interner<RawSite>,
    pub(crate) labels: Labels,
    pub(crate) foreign_ends: Paged<ForeignEnd>,
    pub(crate) foreign_outcomes: Paged<ForeignOutcome>,
    pub(crate) foreign_sightings: Paged<ForeignSighting>,
    pub(crate) thread_names: Vec<ThreadName>,
    /// A launch and its commands are written by different threads.
    pub(crate) cuda: BTreeMap<Id<Process>, ProcessCuda>,
    /// How many calls ended a range that was not open.
    pub(crate) unbalanced: u64,
}

/// The end of a span that began in another stream.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ForeignEnd {
    pub(crate) span: SpanId,
    /// The process that ended it.
    pub(crate) pid: u32,
    pub(crate) time_ns: u64,
    pub(crate) detail: Option<Box<Detail>>,
}

/// The outcome of a command that another stream enqueued.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ForeignOutcome {
    pub(crate) command: CommandId,
    pub(crate) outcome: RawOutcome,
}

/// A time by which such an outcome had been read.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ForeignSighting {
    pub(crate) command: CommandId,
    pub(crate) time_ns: u64,
}

/// A name that the program gave to one of its threads.
pub(crate) struct ThreadName {
    pub(crate) process: Id<Process>,
    pub(crate) tid: u32,
    pub(crate) name: String,
}

impl CrossStream {
    pub(crate) fn new(scratch: &Scratch) -> Self {
        Self {
            sites: Interner::default(),
            labels: Labels::default(),
            foreign_ends: Paged::new(scratch),
            foreign_outcomes: Paged::new(scratch),
            foreign_sightings: Paged::new(scratch),
            thread_names: Vec::new(),
            cuda: BTreeMap::new(),
            unbalanced: 0,
        }
    }
}

impl PagedRow for ForeignEnd {
    fn visit_times(&mut self, mut visit: impl FnMut(&mut u64)) {
        visit(&mut self.time_ns);
    }
}

impl PagedRow for ForeignOutcome {
    fn visit_times(&mut self, visit: impl FnMut(&mut u64)) {
        self.outcome.queued_mut().map(visit);
    }
}

impl PagedRow for ForeignSighting {
    fn visit_times(&mut self, mut visit: impl FnMut(&mut u64)) {
        visit(&mut self.time_ns);
    }
}
