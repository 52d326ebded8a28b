//! Chooses whose end is the end of the run.
//!
//! A program that was seen to exit ends with its main thread. But a main thread that mostly waits,
//! and is not known to wait for the thread that feeds the device, would hide all the work behind
//! one wait. Then, and wherever the window ends before the program does, it is the thread that
//! launched last. The device takes that thread's place if it was still working at the end.

use std::collections::BTreeMap;

use crosscut_trace::{Id, Process, Queue, Site, Thread, Trace};

use super::{graph::NodeId, link::Linker};
use crate::{context::Context, tally::sum};

/// A device whose last command ends this close to the end of the window was what that waited for.
const AT_THE_END_NS: u64 = 100_000;

/// How one rank, or the whole of a plain run, ends.
pub(super) struct End {
    pub(super) rank: Option<u32>,
    pub(super) thread: Id<Thread>,
    /// When that thread ends; `None` if it has nothing left to do but the device has.
    pub(super) time_ns: Option<u64>,
}

impl End {
    /// The runs of its rank that end last.
    pub(super) fn last_runs(&self, trace: &Trace, last: &Linker) -> impl Iterator<Item = NodeId> {
        let is_own =
            |queue: Id<Queue>| trace.processes[trace.queues[queue].process].rank == self.rank;
        last.last_runs().filter(move |&(_, queue)| is_own(queue)).map(|(run, _)| run)
    }
}

pub(super) fn of_each_rank(
    context: &Context,
    launches: impl Iterator<Item = (Id<Site>, u64)>,
) -> Vec<End> {
    let (trace, window) = (context.trace, context.window);
    let rank_of = |thread: Id<Thread>| trace.processes[trace.threads[thread].process].rank;
    let mut launchers = BTreeMap::new();
    for (site, time_ns) in launches {
        let launch = (time_ns, context.handoffs.leader(trace.sites[site].thread));
        let last = launchers.entry(rank_of(launch.1)).or_insert(launch);
        *last = launch.max(*last);
    }
    let mut threads = BTreeMap::<_, Vec<Id<Thread>>>::new();
    for (id, _) in trace.threads.iter().filter(|&(id, _)| window.shows_thread(trace, id)) {
        threads.entry(rank_of(id)).or_default().push(id);
    }
    let mut device_ends = BTreeMap::new();
    for queue in trace.queues.rows() {
        let end_ns = device_ends.entry(trace.processes[queue.process].rank).or_insert(0);
        *end_ns = context.busy[queue.device.index()].extent().1.max(*end_ns);
    }

    let is_whole = trace.run.exit.is_some() && window.times.total_ns() == trace.run.duration_ns;
    let (_, window_end_ns) = window.times.extent();
    let several = threads.len() > 1;
    let end_of = |(rank, threads): (Option<u32>, Vec<Id<Thread>>)| {
        let root: Id<Process> = threads.iter().map(|&it| trace.threads[it].process).min()?;
        let launcher = launchers.get(&rank).map(|&(_, thread)| thread);
        let main = context.handoffs.main_thread(root.index());
        let main = main.filter(|&main| is_whole && window.shows_thread(trace, main));
        let main = main.filter(|&main| launcher.is_none_or(|it| follows(context, main, it)));
        let thread = main.or(launcher).or_else(|| busiest(context, &threads))?;

        let own_end_ns = trace.processes[root].end_ns.filter(|_| several);
        let end_ns = own_end_ns.map_or(window_end_ns, |ns| ns.min(window_end_ns));
        let is_at_work = |&device_ns: &u64| device_ns > 0 && device_ns + AT_THE_END_NS >= end_ns;
        let device_is_last = !is_whole && device_ends.get(&rank).is_some_and(is_at_work);
        Some(End { rank, thread, time_ns: (!device_is_last).then_some(end_ns) })
    };
    threads.into_iter().filter_map(end_of).collect()
}

/// Whether a walk back from `main` would explain the run.
fn follows(context: &Context, main: Id<Thread>, launcher: Id<Thread>) -> bool {
    let totals = &context.states.threads[main.index()];
    let works_itself = totals.blocked.total() < totals.watched_ns() / 2;
    works_itself || context.handoffs.leads_to(main, launcher)
}

/// The thread that ran longest or, failing that, has most samples or the span that was asked for.
fn busiest(context: &Context, threads: &[Id<Thread>]) -> Option<Id<Thread>> {
    let work = |&thread: &Id<Thread>| {
        let in_span = context.window.span_times.as_ref().and_then(|times| times.get(&thread));
        let samples = sum(context.samples_of(thread).map(|sample| sample.weight.into()));
        let running_ns = context.states.threads[thread.index()].running_ns;
        (in_span.map(|times| times.total_ns()), running_ns, samples)
    };
    let own = threads.iter().copied().filter(|thread| !context.driver_threads[thread.index()]);
    own.rev().max_by_key(work).map(|thread| context.handoffs.leader(thread))
}
