//! Chooses the times off the CPU that become markers.

use std::cmp::Reverse;

use crosscut_analysis::{
    IdlePools,
    units::{count, time},
};
use crosscut_trace::{Activity, ThreadState, Trace};
use itertools::Itertools;

/// A program that switches often has millions, of which the long ones tell the story.
const MOST: usize = 100_000;

/// The times in which threads were preempted, or blocked on anything but a pool's work.
pub(super) struct OffCpu {
    pub(super) states: Vec<ThreadState>,
    /// What the reader must be told, if some were left out.
    pub(super) notice: Option<String>,
}

impl OffCpu {
    pub(super) fn new(trace: &Trace) -> Self {
        let pools = IdlePools::of(trace);
        let is_shown = |state: &ThreadState| match state.activity {
            Activity::Blocked => !pools.contains(state),
            activity => activity == Activity::Preempted,
        };
        let all = || trace.events.thread_states.iter().filter(is_shown);
        let length_ns = |state: &ThreadState| state.end_ns.saturating_sub(state.start_ns);
        let longest = all().map(|state| Reverse(length_ns(&state))).k_smallest(MOST + 1);
        let Some(Reverse(floor_ns)) = longest.into_iter().nth(MOST) else {
            return Self { states: all().collect(), notice: None };
        };
        let notice = format!(
            "threads left a CPU {} times, so only the stays of over {} are drawn",
            count(all().count() as u64),
            time(floor_ns)
        );
        Self {
            states: all().filter(|state| length_ns(state) > floor_ns).collect(),
            notice: Some(notice),
        }
    }
}
