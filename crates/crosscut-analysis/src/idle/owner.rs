//! Finds the one thread that a device would be waiting for at each moment.
//!
//! Up to the start of each command, that is the thread that launched it. After the last, it stays
//! that thread. Each then [passes on](crate::handoffs) the times in which it waited for another.

use std::collections::BTreeMap;

use crosscut_trace::{Command, Id, Launch, Outcome, Process, Source, Thread};
use itertools::Itertools;

use crate::{
    context::Context,
    intervals::{Collector, Intervals, ThreadTimes},
    totals::device_of,
};

/// `users` has the processes with a queue on each device. Its times cover the whole window, unless
/// none of those has a thread.
pub(super) fn of_each_device<S: Source>(
    source: &S,
    context: &Context,
    users: &[Vec<Id<Process>>],
) -> Result<Vec<ThreadTimes>, S::Error> {
    let owners = starts_by_thread(source, context)?.into_iter().zip(users);
    let owners = owners.map(|(mut starts, users)| {
        if starts.is_empty() {
            starts.extend(stand_in(context, users).map(|thread| (thread, Intervals::default())));
        }
        let mut owners = share_out(&starts, &context.window.times);
        context.handoffs.pass_to_awaited(&mut owners);
        owners
    });
    Ok(owners.collect())
}

/// For each device, the moments at which each thread's commands started. They are left out where a
/// device has only one thread, which saves most traces a pass over their commands.
fn starts_by_thread<S: Source>(
    source: &S,
    context: &Context,
) -> Result<Vec<ThreadTimes>, S::Error> {
    let trace = context.trace;
    let mut devices = vec![BTreeMap::<Id<Thread>, Collector>::new(); trace.devices.len()];
    for (site, _) in context.sites() {
        if let Some(device) = device_of(trace, site) {
            devices[device.index()].entry(context.handoffs.leader(site.thread)).or_default();
        }
    }
    if devices.iter().any(|threads| threads.len() > 1) {
        source.for_each(|command: Command| {
            let site = &trace.sites[command.site];
            let start_ns = match command.outcome {
                Outcome::Timed(stages) => stages.start_ns,
                _ => command.enqueue_ns,
            };
            if let Some(device) =
                device_of(trace, site).filter(|_| command.launch != Launch::Unknown)
            {
                let moments = devices[device.index()].entry(context.handoffs.leader(site.thread));
                moments.or_default().push((start_ns, start_ns + 1));
            }
        })?;
    }
    let finish = |threads: BTreeMap<_, Collector>| {
        threads.into_iter().map(|(thread, moments)| (thread, moments.finish())).collect()
    };
    Ok(devices.into_iter().map(finish).collect())
}

/// Who answers for a device that was given nothing in the window: the thread that has the span to
/// which that was narrowed, or else one that feeds it at other times, or else any of its users'.
fn stand_in(context: &Context, users: &[Id<Process>]) -> Option<Id<Thread>> {
    let trace = context.trace;
    let in_span = context.window.span_times.iter().flat_map(|threads| threads.keys().copied());
    let feeders = trace.sites.rows().iter().filter(|site| site.queue.is_some());
    let all = trace.threads.iter().map(|(thread, _)| thread);
    let mut candidates = in_span.chain(feeders.map(|site| site.thread)).chain(all);
    let found = candidates.find(|&thread| users.contains(&trace.threads[thread].process))?;
    Some(context.handoffs.leader(found))
}

fn share_out(starts: &ThreadTimes, window: &Intervals) -> ThreadTimes {
    let Some(mut owner) = starts.keys().next().copied() else { return ThreadTimes::new() };
    let of_each =
        starts.iter().map(|(&thread, moments)| moments.iter().map(move |(ns, _)| (ns, thread)));
    let mut shares = BTreeMap::<Id<Thread>, Collector>::new();
    let mut from_ns = 0;
    for (start_ns, thread) in of_each.kmerge() {
        shares.entry(thread).or_default().push((from_ns, start_ns));
        from_ns = start_ns;
        owner = thread;
    }
    shares.entry(owner).or_default().push((from_ns, u64::MAX));
    shares.into_iter().map(|(thread, times)| (thread, times.finish().within(window))).collect()
}
