//! Totals by rank of a parallel job.

use crosscut_trace::{Id, Process, Thread, Trace};
use itertools::Itertools;
use serde::Serialize;

use crate::{
    DeviceRow,
    study::Study,
    tally::{Sums, add_measured},
};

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

/// The ranks of a merged trace.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Ranks {
    /// Each rank, in order.
    pub each: Vec<RankRow>,
    /// How [`RankRow::duration_ns`] varies.
    pub duration_ns: Option<Spread>,
    /// How [`RankRow::busy_ns`] varies.
    pub busy_ns: Option<Spread>,
    /// How [`RankRow::cpu_ns`] varies.
    pub cpu_ns: Option<Spread>,
    /// How [`RankRow::mpi_ns`] varies.
    pub mpi_ns: Option<Spread>,
}

/// One rank.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RankRow {
    /// Its number.
    pub rank: u32,
    /// Its host's name.
    pub host: String,
    /// How long its first process lived.
    pub duration_ns: Option<u64>,
    /// How long its devices were busy.
    pub busy_ns: Option<u64>,
    /// The CPU time of its threads outside MPI, without the driver's threads.
    pub cpu_ns: Option<u64>,
    /// Their CPU time inside MPI, which mostly spins while it waits.
    pub mpi_ns: Option<u64>,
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

pub(crate) fn ranks(study: &Study, devices: &[DeviceRow]) -> Option<Ranks> {
    let (trace, index) = (study.trace, &study.ranks);
    if index.numbers.is_empty() {
        return None;
    }
    let none_yet = study.period_ns().map(|_| 0);
    let blank = |&rank| RankRow { rank, cpu_ns: none_yet, mpi_ns: none_yet, ..RankRow::default() };
    let mut each: Vec<_> = index.numbers.iter().map(blank).collect();

    let (from_ns, to_ns) = study.window.times.extent();
    for (id, process) in trace.processes.iter() {
        let row = index.of_process(id).map(|rank| &mut each[rank]);
        if let Some(row) = row.filter(|row| row.duration_ns.is_none()) {
            let end_ns = process.end_ns.map_or(to_ns, |end_ns| end_ns.min(to_ns));
            row.host = process.host.clone();
            row.duration_ns = Some(end_ns.saturating_sub(process.start_ns.max(from_ns)));
        }
    }
    for device in devices {
        if let Some(rank) = device.rank.and_then(|rank| index.numbers.binary_search(&rank).ok()) {
            add_measured(&mut each[rank].busy_ns, device.busy_ns);
        }
    }
    for sample in study.host_samples() {
        if let Some(row) = index.of_thread(sample.thread).map(|rank| &mut each[rank]) {
            let in_mpi = study.blames.of(sample.stack).in_mpi;
            let time_ns = study.period_ns().map(|ns| ns.saturating_mul(sample.weight.into()));
            add_measured(if in_mpi { &mut row.mpi_ns } else { &mut row.cpu_ns }, time_ns);
        }
    }

    let spread = |field: fn(&RankRow) -> Option<u64>| {
        let amounts = each.iter().enumerate().map(|(rank, row)| Some((rank, field(row)?)));
        index.spread(&amounts.collect::<Option<_>>()?)
    };
    Some(Ranks {
        duration_ns: spread(|row| row.duration_ns),
        busy_ns: spread(|row| row.busy_ns),
        cpu_ns: spread(|row| row.cpu_ns),
        mpi_ns: spread(|row| row.mpi_ns),
        each,
    })
}
