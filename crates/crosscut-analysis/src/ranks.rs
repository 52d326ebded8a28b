//! Totals by rank of a parallel job.

use crosscut_trace::Notice;
use serde::Serialize;

use crate::{DeviceRow, Spread, context::Context, tally::add_measured};

/// The notices by which a merge says that it has no samples of some ranks.
const UNSAMPLED_CODES: [&str; 2] = ["ranks-not-sampled", "ranks-other-event"];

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

pub(crate) fn ranks(context: &Context, devices: &[DeviceRow]) -> Option<Ranks> {
    let (trace, index) = (context.trace, &context.ranks);
    if index.numbers.is_empty() {
        return None;
    }
    // A rank without samples used no CPU time only if it was sampled as the others were.
    let lacks_samples = |notice: &Notice| UNSAMPLED_CODES.contains(&notice.code.as_str());
    let all_were_sampled = !trace.run.notices().iter().any(lacks_samples);
    let no_time = context.period_ns().map(|_| 0);
    let none_yet = no_time.filter(|_| all_were_sampled);
    let blank = |&rank| RankRow { rank, cpu_ns: none_yet, mpi_ns: none_yet, ..RankRow::default() };
    let mut each: Vec<_> = index.numbers.iter().map(blank).collect();

    let (from_ns, to_ns) = context.window.times.extent();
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
    for sample in context.host_samples() {
        if let Some(row) = index.of_thread(sample.thread).map(|rank| &mut each[rank]) {
            // One sample shows that the rank was sampled, so both of its times are measured.
            add_measured(&mut row.cpu_ns, no_time);
            add_measured(&mut row.mpi_ns, no_time);
            let in_mpi = context.blames.of(sample.stack).in_mpi;
            let time_ns = context.period_ns().map(|ns| ns.saturating_mul(sample.weight.into()));
            if in_mpi {
                add_measured(&mut row.mpi_ns, time_ns);
            } else {
                add_measured(&mut row.cpu_ns, time_ns);
            }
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
