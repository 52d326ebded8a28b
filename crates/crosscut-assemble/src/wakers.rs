//! Works out which thread ended another's wait.
//!
//! Only root is told who wakes whom. But the system call says who could have, and the switches say
//! who was running just then. A thread is named only on one of these grounds, tried in turn:
//!
//! 1. It ended just before, as in a join or a wait for a child.
//! 2. Only a thread can end the wait, as for a lock, and it is the only one that could and was running.
//! 3. It is the only one that ran until just then and blocked, as one does after handing work over.
//!    If a timeout or the outside world could have ended the wait too, it must block so seldom that
//!    this is unlikely to be chance.
//!
//! Merely running is not enough, or a busy bystander would be blamed for every wait.

use crosscut_journal::{RunState, Wakers};
use crosscut_trace::{Id, Thread, Trace};
use itertools::Itertools;

use crate::{
    blocks::Block,
    schedule::{History, Schedule, Switch},
};

/// How far apart the two switches of a hand-over can be.
const HAND_OVER_NS: u64 = 300_000;
/// How long a woken thread may have had to wait for a CPU, or a process may have taken to end.
const LATENCY_NS: u64 = 3_000_000;
/// The same after a sibling's end, for the kind of wait that `pthread_join` makes.
const JOIN_LATENCY_NS: u64 = 200_000_000;
/// A hand-over counts if chance would give one in fewer than one of this many waits.
const ODDS: u64 = 10;
/// Each search looks at every thread. Past this many looks in all, only long waits are searched.
const ALLOWANCE: u64 = 20_000_000;
const LONG_WAIT_NS: u64 = 100_000_000;

pub(crate) struct WakerSearch<'a> {
    schedule: &'a Schedule,
    looks: u64,
}

impl<'a> WakerSearch<'a> {
    pub(crate) fn new(schedule: &'a Schedule) -> Self {
        Self { schedule, looks: 0 }
    }

    pub(crate) fn find(
        &mut self,
        trace: &Trace,
        waiter: Id<Thread>,
        block: Block,
        wakers: Wakers,
    ) -> Option<Id<Thread>> {
        if wakers == Wakers::Nobody || (self.looks > ALLOWANCE && block.length_ns() < LONG_WAIT_NS)
        {
            return None;
        }
        self.looks += self.schedule.threads.len() as u64;
        let is_sibling = |thread| trace.threads[thread].process == trace.threads[waiter].process;
        let could_wake = |&(&thread, _): &(&Id<Thread>, &History)| match wakers {
            Wakers::Sibling => thread != waiter && is_sibling(thread),
            Wakers::Child => !is_sibling(thread),
            _ => thread != waiter,
        };
        let candidates = || self.schedule.threads.iter().filter(could_wake);

        // One that ends just after the wait, but was not running by then, was itself still waiting.
        let exits =
            candidates().filter(|(_, history)| ran_between(history, block.start_ns, block.end_ns));
        let exits = exits.filter_map(|(&thread, history)| Some((history.exit_ns?, thread)));
        let exits = exits.filter(|&(exit_ns, thread)| {
            let longest_gap_ns = match wakers {
                // Freeing a large process's memory takes long, and comes after its last switch.
                Wakers::Child => u64::MAX,
                Wakers::AnyThread if is_sibling(thread) => JOIN_LATENCY_NS,
                _ => LATENCY_NS,
            };
            let from_ns = block.end_ns.saturating_sub(longest_gap_ns).max(block.start_ns);
            (from_ns..=block.end_ns.saturating_add(HAND_OVER_NS)).contains(&exit_ns)
        });
        let nearest = exits
            .min_by_key(|&(exit_ns, _)| (exit_ns > block.end_ns, exit_ns.abs_diff(block.end_ns)));
        if nearest.is_some() || wakers == Wakers::Child {
            return nearest.map(|(_, thread)| thread);
        }

        let running_since = |from_ns| -> Vec<_> {
            candidates()
                .filter(|(_, history)| ran_between(history, from_ns, block.end_ns))
                .collect()
        };
        let mut running =
            running_since(block.end_ns.saturating_sub(LATENCY_NS).max(block.start_ns));
        let needs_thread = matches!(wakers, Wakers::Sibling | Wakers::AnyThread);
        if needs_thread && running.is_empty() {
            // On a busy machine, a woken thread can wait long for a CPU.
            running = running_since(block.start_ns);
        }
        if let (true, &[(&only, _)]) = (needs_thread, &running[..]) {
            return Some(only);
        }
        let around_ns = block.end_ns.saturating_sub(HAND_OVER_NS).max(block.start_ns);
        let handed_over = running.into_iter().filter(|(_, history)| {
            blocks_between(history, around_ns, block.end_ns.saturating_add(HAND_OVER_NS)) > 0
        });
        let (&thread, history) = handed_over.exactly_one().ok()?;
        let blocks = blocks_between(history, block.start_ns, block.end_ns).max(1);
        let is_unlikely = blocks * 2 * HAND_OVER_NS * ODDS <= block.length_ns();
        (needs_thread || is_unlikely).then_some(thread)
    }
}

/// The switches from `from_ns` up to `to_ns`, and the one before those.
fn switches_between(
    history: &History,
    from_ns: u64,
    to_ns: u64,
) -> (Option<Switch>, impl Iterator<Item = Switch>) {
    let before = |ns| history.switches.partition_point(|switch| switch.time_ns() < ns);
    let first = before(from_ns);
    let current = first.checked_sub(1).map(|index| history.switches.at(index));
    (current, history.switches.range(first..before(to_ns)))
}

fn ran_between(history: &History, from_ns: u64, to_ns: u64) -> bool {
    let (current, later) = switches_between(history, from_ns, to_ns);
    current.into_iter().chain(later).any(|switch| switch.state() == RunState::Running)
}

fn blocks_between(history: &History, from_ns: u64, to_ns: u64) -> u64 {
    let (_, switches) = switches_between(history, from_ns, to_ns);
    switches.filter(|switch| switch.state() == RunState::Blocked).count() as u64
}
