//! `blocking-copy`: copies hold the host up, so that the device runs dry around each.
//!
//! A copy blocks if its call is also a wait, or if a wait follows it at once. So does one to or from
//! pageable memory, even in a call that is named `Async`.
//!
//! The host may be held up for long while the device works through its queue, which loses nothing. So
//! only the device's idle time is charged, from the start of each call until the thread's next
//! command starts.

use crosscut_trace::{Class, Command, Id, Launch, Outcome, Site, Trace};
use foldhash::HashSet;

use super::{
    Evidence, Finding, Place, Suspicion, WaitsByThread, idle_during, least_ns, steady_ns,
    sync_after_launch::Waits,
};
use crate::{
    context::Context,
    intervals::{Collector, Intervals, ThreadTimes},
    path::Scenario,
    tally::Sums,
    thread_calls::CallKind,
    units::{count, time},
};

/// Fewer copies than this are a program's input and output, and not a habit.
const HABIT: u64 = 10;

/// A wait that begins within this of a copy's return is part of that copy.
const AT_ONCE_NS: u64 = 50_000;

/// The copies that blocked.
#[derive(Default)]
pub(crate) struct BlockingCopies {
    count: u64,
    /// The host's time in them, by the command's site.
    by_site: Sums<Id<Site>>,
    /// The sites of the waits that they were.
    waits: HashSet<Id<Site>>,
    /// When the host was in them.
    calls: ThreadTimes,
    /// The same, each drawn out until its thread's next command started.
    drains: ThreadTimes,
}

/// Finds them among the commands that it is shown.
pub(crate) struct BlockingCopyFinder<'a> {
    trace: &'a Trace,
    threads: Vec<ThreadCopies<'a>>,
    found: BlockingCopies,
}

struct ThreadCopies<'a> {
    waits: Waits<'a>,
    /// The thread's last command, if that is a copy. What follows it decides whether it blocked.
    last_copy: Option<Command>,
    calls: Collector,
    drains: Collector,
}

impl<'a> BlockingCopyFinder<'a> {
    pub(crate) fn new(trace: &'a Trace, waits: &'a WaitsByThread) -> Self {
        let thread = |waits| ThreadCopies {
            waits,
            last_copy: None,
            calls: Collector::default(),
            drains: Collector::default(),
        };
        Self {
            trace,
            threads: waits.each().map(thread).collect(),
            found: BlockingCopies::default(),
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, command: &Command) {
        let Outcome::Timed(stages) = command.outcome else { return };
        let site = &self.trace.sites[command.site];
        let thread = &mut self.threads[site.thread.index()];
        thread.settle(self.trace, Some((command.enqueue_ns, stages.start_ns)), &mut self.found);
        if self.trace.operations[site.operation].class == Class::Transfer
            && command.launch == Launch::Own
        {
            thread.last_copy = Some(*command);
        }
    }

    pub(crate) fn finish(mut self) -> BlockingCopies {
        for ((thread, _), mut copies) in self.trace.threads.iter().zip(self.threads) {
            copies.settle(self.trace, None, &mut self.found);
            let calls = copies.calls.finish();
            if calls.total_ns() > 0 {
                self.found.calls.insert(thread, calls);
                self.found.drains.insert(thread, copies.drains.finish());
            }
        }
        self.found
    }
}

impl ThreadCopies<'_> {
    /// Counts the last copy, if it blocked. `next` has when the command after it was enqueued, and started.
    #[inline]
    fn settle(&mut self, trace: &Trace, next: Option<(u64, u64)>, found: &mut BlockingCopies) {
        let Some(copy) = self.last_copy.take() else { return };
        let (next_enqueue_ns, next_start_ns) = next.unwrap_or((u64::MAX, 0));
        let mut blocked = is_pageable(&trace.operations[trace.sites[copy.site].operation].kind);
        let mut until_ns = copy.return_ns;
        while self.waits.next_if(|wait| wait.start_ns < copy.enqueue_ns).is_some() {}
        while let Some(wait) =
            self.waits.next_if(|it| it.start_ns < next_enqueue_ns.min(until_ns + AT_ONCE_NS))
        {
            blocked = true;
            until_ns = until_ns.max(wait.end_ns);
            found.waits.insert(wait.site);
        }
        if blocked {
            found.count += 1;
            found.by_site.add(copy.site, until_ns - copy.enqueue_ns);
            self.calls.push((copy.enqueue_ns, until_ns));
            self.drains.push((copy.enqueue_ns, until_ns.max(next_start_ns)));
        }
    }
}

fn is_pageable(kind: &str) -> bool {
    kind.ends_with("_PAGEABLE")
}

pub(super) fn find(context: &Context, copies: &BlockingCopies) -> Option<Suspicion> {
    let trace = context.trace;
    let worst = copies.by_site.largest().filter(|_| copies.count >= HABIT)?;
    let site = &trace.sites[worst];
    let cost_ns = idle_during(context, &without_start_up_and_builds(context, &copies.drains));
    let least_ns = least_ns(5, steady_ns(context));
    if cost_ns < least_ns {
        return None;
    }
    let place = Place::of(context, site);
    let kind = &trace.operations[site.operation].kind;
    let finding = Finding {
        id: "blocking-copy",
        message: format!(
            "{} copies held the host up for {}, and the device was idle for {} in and after them; \
             the costliest is {kind}{place}.",
            count(copies.count),
            time(copies.by_site.total()),
            time(cost_ns),
        ),
        cost_ns,
        cure: if is_pageable(kind) {
            "Copy to and from pinned memory, without waiting, and wait only where the data is needed. \
             Read results back less often."
        } else {
            "Make the copy non-blocking, and wait for its event only where the data is needed. Read \
             results back less often."
        },
        place,
        evidence: Some(Evidence::Site(worst)),
    };
    let mut fix = Scenario::default();
    let is_copy = |id, _: &Site| copies.waits.contains(&id) || copies.by_site.get(id) > 0;
    fix.change_sites(context, is_copy, |site| {
        site.skips_wait = true;
        site.latency = 0.0;
    });
    fix.scale_work(context, copies.calls.clone(), 0.0);
    Some(Suspicion::new(finding, least_ns, fix))
}

/// The part of each drain that is the copy's doing. Uploading a program's input is start-up, and no
/// fault; nor is a copy to blame for a build that follows it.
fn without_start_up_and_builds(context: &Context, times: &ThreadTimes) -> ThreadTimes {
    let steady = context.start_ups.iter().map(|start_up| start_up.steady).collect::<Intervals>();
    let in_calls = context.calls.by_thread(CallKind::Build);
    let at_launch = context.start_ups.iter().map(|start_up| &start_up.building);
    let building = Intervals::union(in_calls.values().chain(at_launch));
    let running = steady.within(&building.complement());
    times.iter().map(|(&thread, times)| (thread, times.within(&running))).collect()
}
