//! Tells start-up from steady work, going by when each kernel was first launched.
//!
//! Drivers put work off until a kernel's first launch: PoCL compiles it then, and CUDA loads its
//! module. So a first launch that keeps an idle device waiting for long counts as a build. A kernel is
//! new again at a new site if its thread has built since: libraries give many variants one name.
//!
//! A device's *steady state* lasts until its last command. It begins with the last first launch that
//! comes within the first fifth of the device's work, which leaves out set-up, uploads, self-tests
//! and a first iteration that compiles. A kernel that first comes later is a new phase of the work.
//!
//! A trace that holds no build at all began after the start-up, and its first launches are not the
//! program's. Its steady state begins with its first command, and only a slow launch call is a build.

use std::collections::BTreeMap;

use crosscut_trace::{Class, Command, Id, Launch, Operation, Outcome, Queue, Ready, Site, Trace};

use crate::{
    canonical::Canonical,
    intervals::{Interval, Intervals},
    thread_calls::{CallKind, ThreadCalls},
};

/// A shorter delay can be a busy machine's.
const SHORTEST_BUILD_NS: u64 = 10_000_000;
/// Start-up holds at most one part in this many of a device's work.
const START_UP_PARTS: u64 = 5;

/// The first launch of each site's kernel, so far.
pub(crate) struct FirstLaunches {
    has_builds: bool,
    is_seen: Vec<bool>,
    firsts: Vec<(Id<Queue>, Id<Operation>, First)>,
}

#[derive(Clone, Copy)]
struct First {
    site: Id<Site>,
    /// When it was enqueued and its wait list had ended, if a delay after that can be a build.
    ready_ns: Option<u64>,
    /// When it went to the device, if the driver said and the enqueue call had returned by then.
    submit_ns: Option<u64>,
    start_ns: u64,
}

/// One device's start-up.
#[derive(Default)]
pub(crate) struct StartUp {
    pub(crate) steady: Interval,
    /// The times in which a first launch was being built, in order, each with its site.
    pub(crate) builds: Vec<(Id<Site>, Interval)>,
    /// The same times as a set.
    pub(crate) building: Intervals,
}

impl First {
    /// A command may wait for its queue to be flushed, which is no build. This gives the first moment
    /// from `from_ns` on by which that had surely happened: it was submitted, or its thread waited.
    fn flushed_ns(&self, from_ns: u64, waits: &Intervals) -> u64 {
        let Some(submit_ns) = self.submit_ns.filter(|&ns| ns > from_ns) else { return from_ns };
        waits
            .cursor()
            .seek(from_ns)
            .map_or(submit_ns, |(wait_ns, _)| wait_ns.clamp(from_ns, submit_ns))
    }
}

impl StartUp {
    /// For how long the command that started at this time was being built.
    pub(crate) fn build_before(&self, start_ns: u64) -> u64 {
        let found = self.builds.binary_search_by_key(&start_ns, |&(_, (_, end_ns))| end_ns);
        found.map(|index| self.builds[index]).map_or(0, |(_, (from_ns, _))| start_ns - from_ns)
    }
}

impl FirstLaunches {
    pub(crate) fn new(trace: &Trace) -> Self {
        let has_builds =
            trace.operations.rows().iter().any(|operation| operation.class == Class::Build);
        Self { has_builds, is_seen: vec![false; trace.sites.len()], firsts: Vec::new() }
    }

    #[inline]
    pub(crate) fn add(&mut self, trace: &Trace, canonical: &Canonical, command: &Command) {
        let Outcome::Timed(stages) = command.outcome else { return };
        if std::mem::replace(&mut self.is_seen[command.site.index()], true) {
            return;
        }
        let site = &trace.sites[command.site];
        let is_kernel = trace.operations[site.operation].class == Class::Kernel;
        let Some(queue) = site.queue.filter(|_| is_kernel) else { return };
        let is_in_call =
            stages.start_ns <= command.return_ns.saturating_add(SHORTEST_BUILD_NS / 10);
        let ready_ns = match command.ready {
            _ if command.launch == Launch::Unknown || !(self.has_builds || is_in_call) => None,
            Ready::AtOnce => Some(command.enqueue_ns),
            Ready::At(ready_ns) => Some(command.enqueue_ns.max(ready_ns)),
            _ => is_in_call.then_some(command.enqueue_ns),
        };
        let submit_ns = stages.submit_ns.filter(|_| !is_in_call);
        let first = First { site: command.site, ready_ns, submit_ns, start_ns: stages.start_ns };
        self.firsts.push((queue, canonical.operation(site), first));
    }

    /// `busy` has each device's times.
    pub(crate) fn finish(
        mut self,
        trace: &Trace,
        busy: &[Intervals],
        calls: &ThreadCalls,
    ) -> Vec<StartUp> {
        self.firsts.sort_by_key(|(_, _, first)| first.start_ns);
        let mut known_since_ns = BTreeMap::new();
        let mut by_device = vec![Vec::new(); busy.len()];
        for (queue, kernel, first) in self.firsts {
            let Queue { process, device, .. } = trace.queues[queue];
            let builds = calls.of(trace.sites[first.site].thread, CallKind::Build);
            let is_rebuilt =
                |&from_ns: &u64| builds.cursor().overlap_ns((from_ns, first.start_ns)) > 0;
            if known_since_ns.get(&(process, device, kernel)).is_none_or(is_rebuilt) {
                known_since_ns.insert((process, device, kernel), first.start_ns);
                by_device[device.index()].push(first);
            }
        }
        let waits_of = |site: Id<Site>| calls.of(trace.sites[site].thread, CallKind::Wait);
        let devices = by_device.into_iter().zip(busy);
        devices.map(|(firsts, busy)| start_up(&firsts, busy, self.has_builds, waits_of)).collect()
    }
}

/// `firsts` are in order of their starts.
fn start_up<'a>(
    firsts: &[First],
    busy: &Intervals,
    has_builds: bool,
    waits_of: impl Fn(Id<Site>) -> &'a Intervals,
) -> StartUp {
    let mut start_up = StartUp { steady: busy.extent(), ..StartUp::default() };
    let mut work = busy.iter().peekable();
    let mut done_ns = 0;
    let mut idle_since_ns = 0;
    for first in firsts {
        while let Some((start_ns, end_ns)) = work.next_if(|&(_, end)| end <= first.start_ns) {
            done_ns += end_ns - start_ns;
            idle_since_ns = end_ns;
        }
        let begun_ns =
            work.peek().map_or(0, |&(start_ns, _)| first.start_ns.saturating_sub(start_ns));
        if has_builds && done_ns + begun_ns <= busy.total_ns() / START_UP_PARTS {
            start_up.steady.0 = first.start_ns.clamp(start_up.steady.0, start_up.steady.1);
        }
        let is_long = |&from_ns: &u64| first.start_ns.saturating_sub(from_ns) >= SHORTEST_BUILD_NS;
        let idle_ns = first.ready_ns.filter(|_| begun_ns == 0).map(|ns| ns.max(idle_since_ns));
        let from_ns = idle_ns.filter(is_long).map(|ns| first.flushed_ns(ns, waits_of(first.site)));
        start_up
            .builds
            .extend(from_ns.filter(is_long).map(|ns| (first.site, (ns, first.start_ns))));
    }
    start_up.building = start_up.builds.iter().map(|&(_, interval)| interval).collect();
    start_up
}
