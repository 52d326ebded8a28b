//! The tables of the places where work ran: threads, processes and queues.

use std::cmp::Reverse;

use crosscut_analysis::{Report, ThreadRow, Usage, units::counted};
use itertools::Itertools;

use super::{Cell, Table, table::Builder};

/// Such as `rank 2, process 4242`. Only a job of several ranks names them.
fn after_rank(report: &Report, rank: Option<u32>, text: String) -> String {
    match rank.filter(|_| report.ranks.is_some()) {
        Some(rank) => format!("rank {rank}, {text}"),
        None => text,
    }
}

fn total(amounts: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    amounts.flatten().reduce(u64::saturating_add)
}

/// `parts` gives the usages that a row is the sum of.
fn usage<'a, T>(
    report: &Report,
    table: Builder<'a, T>,
    parts: impl Fn(&T) -> Vec<Usage>,
) -> Builder<'a, T> {
    let sum = |row: &T, field: fn(Usage) -> Option<u64>| total(parts(row).into_iter().map(field));
    table
        .column("sampled", |row| Cell::samples(report, sum(row, |it| it.samples)))
        .stop_if(report.commands.is_empty())
        .column("commands", |row| Cell::count(sum(row, |it| it.commands)))
        .column("device", |row| Cell::time(sum(row, |it| it.device_ns)))
}

/// The threads of a pool that share a name and a process have one row.
pub(super) fn threads(report: &Report) -> Table<'_> {
    let is_measured = |thread: &&ThreadRow| {
        let Usage { samples, commands, .. } = thread.usage;
        let has_launched = report.capabilities.host_calls && commands > Some(0);
        thread.running_ns.is_some() || samples > Some(0) || has_launched
    };
    let measured = report.threads.iter().filter(is_measured);
    let (pools, own): (Vec<_>, Vec<_>) = measured.partition(|thread| thread.idle_pool);
    let pools =
        pools.into_iter().into_group_map_by(|thread| (thread.rank, thread.pid, &thread.name));
    let pools = pools.into_iter().sorted_by_key(|&(key, _)| key).map(|(_, threads)| threads);
    let groups = own.into_iter().map(|thread| vec![thread]).chain(pools);

    let label = |threads: &Vec<&ThreadRow>| {
        let first = threads[0];
        let which = match first.idle_pool {
            true => {
                format!("a pool of {} in {}", counted(threads.len() as u64, "thread"), first.pid)
            }
            false if first.tid == first.pid => format!("process {}", first.pid),
            false => format!("thread {} of {}", first.tid, first.pid),
        };
        (first.name.clone(), after_rank(report, first.rank, which))
    };
    let time = |field: fn(&ThreadRow) -> Option<u64>| {
        move |threads: &Vec<&ThreadRow>| Cell::time(total(threads.iter().map(|it| field(it))))
    };
    let table = Table::of("Threads", groups, label)
        .column("running", time(|thread| thread.running_ns))
        .column("preempted", time(|thread| thread.preempted_ns))
        .column("blocked", time(|thread| thread.blocked_ns));
    usage(report, table, |threads| threads.iter().map(|thread| thread.usage).collect()).build()
}

/// A benchmark's totals have no real process.
pub(super) fn processes(report: &Report) -> Table<'_> {
    let rows = report.processes.iter().filter(|_| !report.capabilities.per_iteration);
    let rows = rows.sorted_by_key(|row| Reverse((row.usage.device_ns, row.usage.samples)));
    let table = Table::of("Processes", rows, |row| {
        (row.name.clone(), after_rank(report, row.rank, format!("process {}", row.pid)))
    });
    usage(report, table, |row| vec![row.usage]).build()
}

pub(super) fn queues(report: &Report) -> Table<'_> {
    let rows = report.queues.iter().filter(|_| !report.capabilities.per_iteration);
    let all_ns = total(report.queues.iter().map(|row| row.device_ns));
    Table::of("Queues", rows, |row| {
        let name = format!("Queue {} on {}", row.number, row.device);
        (name, after_rank(report, row.rank, format!("process {}", row.pid)))
    })
    .column("device", |row| Cell::time(row.device_ns))
    .column("share", |row| Cell::share(row.device_ns, all_ns))
    .column("commands", |row| Cell::count(row.commands))
    .build()
}
