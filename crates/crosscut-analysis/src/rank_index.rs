//! Which rank of a parallel job each process and thread belongs to.

use crosscut_trace::{Id, Process, Thread, Trace};
use itertools::Itertools;
use serde::Serialize;

use crate::tally::Sums;

/// How a quantity varies between ranks. A rank that has none of it counts as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// The least.
    pub min: u64,
    /// The mean.
    pub mean: u64,
    /// The most.
    pub max: u64,
    /// The rank with the least.
    pub min_rank: u32,
    /// The rank with the most.
    pub max_rank: u32,
}

/// Numbers the ranks from 0, whichever are present. It is empty unless there are several.
pub(crate) struct RankIndex {
    pub(crate) numbers: Vec<u32>,
    of_process: Vec<Option<usize>>,
    of_thread: Vec<Option<usize>>,
}

impl RankIndex {
    pub(crate) fn new(trace: &Trace) -> Self {
        let ranks = || trace.processes.rows().iter().map(|process| process.rank);
        let mut numbers: Vec<_> = ranks().flatten().sorted().dedup().collect();
        if numbers.len() < 2 {
            numbers.clear();
        }
        let of_process: Vec<_> = ranks().map(|rank| numbers.binary_search(&rank?).ok()).collect();
        let of_thread =
            trace.threads.rows().iter().map(|t| of_process[t.process.index()]).collect();
        Self { numbers, of_process, of_thread }
    }

    pub(crate) fn of_process(&self, process: Id<Process>) -> Option<usize> {
        self.of_process[process.index()]
    }

    pub(crate) fn of_thread(&self, thread: Id<Thread>) -> Option<usize> {
        self.of_thread[thread.index()]
    }

    pub(crate) fn charge(&self, by_rank: &mut Sums<usize>, thread: Id<Thread>, amount: u64) {
        if let Some(rank) = self.of_thread(thread) {
            by_rank.add(rank, amount);
        }
    }

    pub(crate) fn spread(&self, by_rank: &Sums<usize>) -> Option<Spread> {
        let amounts = || self.numbers.iter().enumerate().map(|(i, &rank)| (by_rank.get(i), rank));
        let ((min, min_rank), (max, max_rank)) = amounts().minmax().into_option()?;
        let mean = by_rank.total() / self.numbers.len() as u64;
        Some(Spread { min, mean, max, min_rank, max_rank })
    }
}
