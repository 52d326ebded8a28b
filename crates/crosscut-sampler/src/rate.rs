//! Decides when to sample less often, for a program that switches threads all the time.
//!
//! The kernel stops the sampling timer whenever a thread leaves its CPU, and starts it again when one
//! arrives. Each time it must reprogram the hardware, unless some other timer is due sooner. In a
//! virtual machine that takes microseconds, so a program that waits after each launch can slow by half.
//!
//! A timer of a longer period is seldom the next one due, and then costs little. So a second event is
//! kept ready, [`SLOWDOWN`] times slower, and takes the first one's place while switches are frequent.
//! Its samples weigh that much more. Each timer counts only the CPU time in which it is on, and keeps
//! what is left of its period while it is off. So all CPU time has one expected weight.
//!
//! Bursts at the full rate would cost as little. But they would show the program as it runs while
//! it is slowed, and not as it runs for most of the time.
//!
//! Each thread has a timer on each CPU, and what is left of its last period is never sampled. The
//! slow timer leaves more. It is therefore used only while no thread starts, and only once the
//! program has run for long enough to make that share small.

use foldhash::HashSet;

/// How many ordinary periods one period of the slow timer lasts.
pub(crate) const SLOWDOWN: u64 = 8;

/// The rate is chosen anew after this long.
const WINDOW_NS: u64 = 40_000_000;
/// Switches are frequent if threads arrive on some CPU this many times a second.
const FREQUENT_HZ: u64 = 4_000;
/// The slow timers may leave at most one part in this many of the CPU time so far unsampled.
const UNSAMPLED_PARTS: u64 = 10;

/// Which of the two timers is to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Rate {
    #[default]
    Full,
    Reduced,
}

/// What the threads have done lately, as far as it decides the rate.
#[derive(Default)]
pub(crate) struct SwitchLoad {
    window_start_ns: u64,
    /// For each CPU, how many times a thread has arrived in this window.
    arrivals: Vec<u64>,
    has_new_thread: bool,
    /// For each CPU, the living threads that have run on it.
    visitors: Vec<HashSet<u32>>,
    running_ns: u64,
}

impl SwitchLoad {
    pub(crate) fn new(cpus: usize) -> Self {
        Self {
            arrivals: vec![0; cpus],
            visitors: vec![HashSet::default(); cpus],
            ..Self::default()
        }
    }

    pub(crate) fn note_arrival(&mut self, cpu: usize, tid: u32) {
        self.arrivals[cpu] += 1;
        self.visitors[cpu].insert(tid);
    }

    pub(crate) fn note_running(&mut self, length_ns: u64) {
        self.running_ns += length_ns;
    }

    pub(crate) fn note_start(&mut self) {
        self.has_new_thread = true;
    }

    pub(crate) fn note_end(&mut self, tid: u32) {
        for threads in &mut self.visitors {
            threads.remove(&tid);
        }
    }

    /// The rate from now on, or `None` if it is too soon to say. `period_ns` is the full rate's.
    pub(crate) fn choose(&mut self, now_ns: u64, period_ns: u64) -> Option<Rate> {
        let window_ns = now_ns.saturating_sub(self.window_start_ns);
        if window_ns < WINDOW_NS {
            return self.has_new_thread.then_some(Rate::Full);
        }
        let most_arrivals = self.arrivals.iter().copied().max().unwrap_or(0);
        let are_frequent = most_arrivals >= window_ns / (1_000_000_000 / FREQUENT_HZ);
        let timers: usize = self.visitors.iter().map(HashSet::len).sum();
        let unsampled_ns = timers as u64 * SLOWDOWN * period_ns / 2;
        let is_affordable = unsampled_ns <= self.running_ns / UNSAMPLED_PARTS;
        let is_reduced = are_frequent && is_affordable && !self.has_new_thread;

        self.window_start_ns = now_ns;
        self.arrivals.fill(0);
        self.has_new_thread = false;
        Some(if is_reduced { Rate::Reduced } else { Rate::Full })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD_NS: u64 = 1_000_000;

    /// Has `threads` take turns on one CPU for a window, and gives the rate that follows.
    fn after_window(load: &mut SwitchLoad, threads: u32, switches: u32) -> Option<Rate> {
        for switch in 0..switches {
            load.note_arrival(0, switch % threads);
        }
        load.note_running(WINDOW_NS);
        load.choose(load.window_start_ns + WINDOW_NS, PERIOD_NS)
    }

    #[test]
    fn the_rate_drops_only_while_switches_are_frequent() {
        let mut load = SwitchLoad::new(2);
        assert_eq!(after_window(&mut load, 2, 10), Some(Rate::Full));
        assert_eq!(after_window(&mut load, 2, 1000), Some(Rate::Reduced));
        assert_eq!(load.choose(load.window_start_ns + 1, PERIOD_NS), None);
        assert_eq!(after_window(&mut load, 2, 10), Some(Rate::Full));
    }

    #[test]
    fn a_new_thread_brings_the_full_rate_back_at_once() {
        let mut load = SwitchLoad::new(1);
        assert_eq!(after_window(&mut load, 1, 1000), Some(Rate::Reduced));
        load.note_start();
        assert_eq!(load.choose(load.window_start_ns + 1, PERIOD_NS), Some(Rate::Full));
        assert_eq!(after_window(&mut load, 1, 1000), Some(Rate::Full));
        assert_eq!(after_window(&mut load, 1, 1000), Some(Rate::Reduced));
    }

    #[test]
    fn many_threads_that_each_run_little_keep_the_full_rate() {
        let mut load = SwitchLoad::new(1);
        for _ in 0..10 {
            assert_eq!(after_window(&mut load, 500, 1000), Some(Rate::Full));
        }
        (2..500).for_each(|tid| load.note_end(tid));
        assert_eq!(after_window(&mut load, 2, 1000), Some(Rate::Reduced));
    }
}
