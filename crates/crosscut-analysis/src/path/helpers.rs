//! Lets helper threads keep pace with the thread that leads the run.
//!
//! A runtime's helper waits for work most of the time, and who ended such a wait is often not known.
//! Taken as the helper's own work, the wait would pin it to the clock: once it has woken the leader,
//! nothing that the leader did earlier could bring the end forward, and the critical path would run
//! through the idle helper in place of the work.
//!
//! So a wait for a thread or a descriptor that nobody is known to have ended counts as ended by the
//! leader. The exception is a wait that the leader mostly spent waiting for other threads itself, as
//! it does for a loader that reads slowly: that one is what held the run up.

use std::collections::{BTreeMap, BTreeSet};

use crosscut_trace::{Activity, Id, Thread, ThreadState, Trace};

use super::{ends::End, steps::Step};
use crate::{
    Reason,
    blocked::call_of,
    context::Context,
    intervals::{Interval, Intervals},
};

/// A shorter wait is contention, and no sign that a thread has run out of work.
const SHORTEST_IDLE_NS: u64 = 1_000_000;

/// For each thread, the waits in which it may have had nothing to do, in order.
#[derive(Default)]
pub(super) struct IdleWaits(BTreeMap<Id<Thread>, Vec<Interval>>);

impl IdleWaits {
    /// Notes a state that has no waker.
    pub(super) fn add(&mut self, trace: &Trace, state: &ThreadState) {
        let is_long = state.end_ns.saturating_sub(state.start_ns) >= SHORTEST_IDLE_NS;
        let can_be_for_work = || match call_of(trace, state.stack) {
            (Reason::Lock | Reason::Unknown, _) => true,
            (Reason::Io, call) => call != Some("page_fault"),
            _ => false,
        };
        if state.activity == Activity::Blocked && is_long && can_be_for_work() {
            self.0.entry(state.thread).or_default().push((state.start_ns, state.end_ns));
        }
    }

    /// The steps in which leaders end them, given the other steps.
    pub(super) fn into_steps(
        self,
        context: &Context,
        ends: &[End],
        steps: &[(u64, Step)],
    ) -> Vec<(u64, Step)> {
        let trace = context.trace;
        let mut leaders = BTreeMap::new();
        let mut wakes = Vec::new();
        for (thread, waits) in self.0 {
            let rank = trace.processes[trace.threads[thread].process].rank;
            let Some(end) = ends.iter().find(|end| end.rank == rank) else { continue };
            if end.thread != thread {
                let leader = leaders.entry(rank).or_insert_with(|| Leader::new(end.thread, steps));
                leader.wake(thread, &waits, &mut wakes);
            }
        }
        wakes
    }
}

struct Leader {
    thread: Id<Thread>,
    /// Its waits that are nodes of the graph, in order.
    waits: Vec<Interval>,
    waits_for_threads: Intervals,
}

impl Leader {
    fn new(leader: Id<Thread>, steps: &[(u64, Step)]) -> Self {
        let mut for_device = BTreeSet::new();
        let mut for_threads = BTreeSet::new();
        for (time_ns, step) in steps {
            match *step {
                Step::Wait(ref wait) if wait.thread == leader => {
                    for_device.insert((wait.from_ns, *time_ns));
                }
                Step::Wake { thread, from_ns, .. } if thread == leader => {
                    for_threads.insert((from_ns, *time_ns));
                }
                _ => {}
            }
        }
        let all: Intervals = for_device.union(&for_threads).copied().collect();
        Self {
            thread: leader,
            waits: all.iter().collect(),
            waits_for_threads: for_threads.into_iter().collect(),
        }
    }

    /// Adds the steps that end one helper's waits.
    fn wake(&self, thread: Id<Thread>, waits: &[Interval], wakes: &mut Vec<(u64, Step)>) {
        let mut waits_for_threads = self.waits_for_threads.cursor();
        // The start of the waits that came and went within one wait of the leader's.
        let mut skipped_from_ns = None;
        for &(start_ns, end_ns) in waits {
            let earlier_from_ns = skipped_from_ns.take();
            if waits_for_threads.overlap_ns((start_ns, end_ns)) >= (end_ns - start_ns) / 2 {
                continue;
            }
            let from_ns = earlier_from_ns.unwrap_or(start_ns);
            let time_ns = self.last_at_work_ns(end_ns);
            if time_ns > start_ns {
                wakes.push((time_ns, Step::Wake { thread, waker: self.thread, from_ns }));
            } else {
                skipped_from_ns = Some(from_ns);
            }
        }
    }

    /// The last moment up to `time_ns` at which it was not waiting.
    fn last_at_work_ns(&self, time_ns: u64) -> u64 {
        let next = self.waits.partition_point(|&(_, end_ns)| end_ns <= time_ns);
        self.waits.get(next).map_or(time_ns, |&(start_ns, _)| start_ns.min(time_ns))
    }
}
