//! Totals by thread.

use std::cmp::Reverse;

use serde::Serialize;

use crate::{Usage, context::Context, tally::sum, usage::UsageSums};

/// One thread of the host.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ThreadRow {
    /// Its process's ID.
    pub pid: u32,
    /// Its own ID.
    pub tid: u32,
    /// Its last name.
    pub name: String,
    /// Its rank in a parallel job.
    pub rank: Option<u32>,
    /// Its time on a CPU.
    pub running_ns: Option<u64>,
    /// The time in which it could have run, but others had the CPUs.
    pub preempted_ns: Option<u64>,
    /// The time in which it waited for something else.
    pub blocked_ns: Option<u64>,
    /// Whether it is the driver's, or one of a pool that spent half its time waiting for work.
    pub idle_pool: bool,
    /// What it used.
    #[serde(flatten)]
    pub usage: Usage,
}

/// Those that feed a device come first and pools last, and otherwise those that ran most come first.
/// `usage` has one for each thread.
pub(crate) fn threads(context: &Context, usage: &[UsageSums]) -> Vec<ThreadRow> {
    let trace = context.trace;
    let mut feeds_device = vec![false; trace.threads.len()];
    context.sites().for_each(|(site, _)| feeds_device[site.thread.index()] = true);
    let has_states = context.states.threads.iter().any(|totals| totals.extent.is_some());
    let is_narrowed = context.window.description.is_some();
    let timing_worked = context.timing_worked();

    let mut rows = Vec::new();
    for ((id, thread), totals) in trace.threads.iter().zip(&context.states.threads) {
        let is_left_out =
            is_narrowed && has_states && totals.extent.is_none() && usage[id.index()].is_empty();
        if is_left_out || !context.window.shows_thread(trace, id) {
            continue;
        }
        let in_pool =
            totals.blocked.iter().filter(|&((stack, _), _)| context.pools.holds(id, stack));
        let pool_ns = sum(in_pool.map(|(_, ns)| ns));
        let measured = |ns: u64| totals.extent.map(|_| ns);
        let row = ThreadRow {
            pid: trace.processes[thread.process].pid,
            tid: thread.tid,
            name: thread.name.clone(),
            rank: trace.processes[thread.process].rank,
            running_ns: measured(totals.running_ns),
            preempted_ns: measured(totals.preempted_ns),
            blocked_ns: measured(totals.blocked.total()),
            idle_pool: context.driver_threads[id.index()] || pool_ns > totals.watched_ns() / 2,
            usage: usage[id.index()].finish(context, timing_worked),
        };
        rows.push((!feeds_device[id.index()], row));
    }
    rows.sort_by_key(|(is_apart, row)| {
        (*is_apart, row.idle_pool, Reverse((row.running_ns, row.usage.samples)))
    });
    rows.into_iter().map(|(_, row)| row).collect()
}
