//! What the recorder saw of each thread's time on and off the CPUs.
//!
//! Times are on the host's clock.

use std::collections::BTreeMap;

use crosscut_journal::{RunState, Wakers};
use crosscut_trace::{Activity, Id, StackId, Thread};
use serde::{Deserialize, Serialize};

use crate::{
    paged::{Paged, PagedRow},
    scratch::Scratch,
};

/// The states that a [`Switch`] can hold, by their codes.
const STATES: [RunState; 7] = [
    RunState::Unknown,
    RunState::Running,
    RunState::Preempted,
    RunState::Blocked,
    RunState::PolledRunning,
    RunState::PolledPreempted,
    RunState::PolledBlocked,
];
const STATE_BITS: u32 = 3;

#[derive(Default)]
pub(crate) struct Schedule {
    pub(crate) threads: BTreeMap<Id<Thread>, History>,
    /// The times in which switches were lost.
    gaps: Vec<(u64, u64)>,
}

/// One thread's part. After [`Schedule::settle`], each list is in order of time.
pub(crate) struct History {
    /// After [`Schedule::settle`], the last is to `Unknown`.
    pub(crate) switches: Paged<Switch>,
    pub(crate) sightings: Vec<Sighting>,
    /// When it was created, and by which thread.
    pub(crate) creation: Option<(u64, Id<Thread>)>,
    /// When it ended, if that was seen.
    pub(crate) exit_ns: Option<u64>,
}

/// A state and when it began. There can be tens of millions, so they share a word.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Switch(u64);

impl PagedRow for Switch {
    fn visit_times(&mut self, mut visit: impl FnMut(&mut u64)) {
        visit(&mut self.0);
    }
}

/// A reading of a thread's stack, which holds if the thread was blocked for all of it.
#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    pub(crate) from_ns: u64,
    pub(crate) to_ns: u64,
    pub(crate) place: Place,
}

/// Where a thread was blocked.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    /// It ends in the system call.
    pub(crate) stack: StackId,
    pub(crate) wakers: Wakers,
}

impl Switch {
    pub(crate) fn new(time_ns: u64, state: RunState) -> Self {
        let code = STATES.iter().position(|&known| known == state).unwrap_or(0);
        Self(time_ns.min(u64::MAX >> STATE_BITS) << STATE_BITS | code as u64)
    }

    pub(crate) fn time_ns(self) -> u64 {
        self.0 >> STATE_BITS
    }

    pub(crate) fn state(self) -> RunState {
        STATES[self.0 as usize % (1 << STATE_BITS)]
    }

    pub(crate) fn activity(self) -> Option<Activity> {
        match self.state() {
            RunState::Running | RunState::PolledRunning => Some(Activity::Running),
            RunState::Preempted | RunState::PolledPreempted => Some(Activity::Preempted),
            RunState::Blocked | RunState::PolledBlocked => Some(Activity::Blocked),
            _ => None,
        }
    }

    pub(crate) fn is_polled(self) -> bool {
        use RunState::{PolledBlocked, PolledPreempted, PolledRunning};
        matches!(self.state(), PolledRunning | PolledPreempted | PolledBlocked)
    }
}

impl Schedule {
    pub(crate) fn history(&mut self, thread: Id<Thread>, scratch: &Scratch) -> &mut History {
        self.threads.entry(thread).or_insert_with(|| History {
            switches: Paged::new(scratch),
            sightings: Vec::new(),
            creation: None,
            exit_ns: None,
        })
    }

    pub(crate) fn add_gap(&mut self, from_ns: u64, to_ns: u64) {
        self.gaps.push((from_ns, to_ns));
    }

    /// Puts everything in order, and leaves unknown what lies in a gap or after `end_ns`.
    pub(crate) fn settle(&mut self, end_ns: u64) {
        self.gaps.push((end_ns, u64::MAX));
        self.gaps.sort_unstable();
        self.threads.retain(|_, history| history.switches.len() > 0);
        for history in self.threads.values_mut() {
            history.switches.sort_by_key(|switch| switch.time_ns());
            remove_gaps(&mut history.switches, &self.gaps);
            history.sightings.sort_by_key(|sighting| sighting.from_ns);
        }
    }
}

/// A state that was current when a gap began ends there, and none begins inside one. A switch to
/// the state that a thread is in already, or to one that does not last, is left out too.
fn remove_gaps(kept: &mut Paged<Switch>, gaps: &[(u64, u64)]) {
    let all = kept.take();
    let mut push = |switch: Switch| {
        if kept.last().is_some_and(|last| last.time_ns() >= switch.time_ns()) {
            kept.pop();
        }
        if kept.last().map_or(RunState::Unknown, Switch::state) != switch.state() {
            kept.push(switch);
        }
    };
    let mut switches = all.iter().peekable();
    for &(from_ns, to_ns) in gaps {
        while let Some(switch) = switches.next_if(|switch| switch.time_ns() <= from_ns) {
            push(switch);
        }
        push(Switch::new(from_ns, RunState::Unknown));
        while switches.next_if(|switch| switch.time_ns() < to_ns).is_some() {}
    }
}
