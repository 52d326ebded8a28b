//! Says when to look for samples that must be dealt with promptly.
//!
//! A sample can need more than the kernel copied: Python's frames, or the callers of a very large
//! frame. Those are read from the live process, and the sooner the better. The kernel could wake the
//! recorder at every sample, but the program would pay for that. Instead, a thread that keeps running
//! has its next sample one period after its last, so the recorder sleeps until just then. For one that
//! has stopped meanwhile, it polls.

use foldhash::HashMap;

/// How long the kernel takes to copy a sample.
const COPYING_NS: u64 = 15_000;
const SHORTEST_SLEEP_NS: u64 = 50_000;
/// How often to look for a sample that is overdue.
const POLL_NS: u64 = 400_000;
/// A thread whose sample is this late is taken to be idle, and is looked for less often.
const PATIENCE_NS: u64 = 20_000_000;
const IDLE_POLL_NS: u64 = 2_000_000;
/// After this long without any such sample, the ordinary pace will do.
const MEMORY_NS: u64 = 10_000_000_000;

#[derive(Default)]
pub(crate) struct Pace {
    /// A thread's CPU time between two samples, if that is regular.
    pub(crate) period_ns: u64,
    /// When the next sample of each thread is due.
    due_ns: HashMap<u32, u64>,
    latest_ns: Option<u64>,
}

impl Pace {
    /// Notes a sample that needed the live process.
    pub(crate) fn note(&mut self, tid: u32, time_ns: u64) {
        if self.latest_ns.replace(time_ns).is_none() {
            // By default the kernel may end a sleep 50 µs late.
            let _ = rustix::thread::set_current_timer_slack(1.try_into().ok());
        }
        self.due_ns.insert(tid, time_ns + self.period_ns + COPYING_NS);
    }

    /// How long to sleep before the next look; `None` if there is no hurry.
    pub(crate) fn sleep_ns(&mut self, now_ns: u64) -> Option<u64> {
        self.latest_ns.filter(|&latest_ns| now_ns < latest_ns + MEMORY_NS)?;
        self.due_ns.retain(|_, due_ns| now_ns < *due_ns + PATIENCE_NS);
        let until = |due_ns: &u64| due_ns.checked_sub(now_ns).unwrap_or(POLL_NS);
        Some(self.due_ns.values().map(until).min().unwrap_or(IDLE_POLL_NS).max(SHORTEST_SLEEP_NS))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_sleeps_until_a_sample_is_due_then_polls_and_at_last_gives_up() {
        let mut pace = Pace { period_ns: 1_000_000, ..Pace::default() };
        assert_eq!(pace.sleep_ns(0), None);
        pace.note(7, 0);
        assert_eq!(pace.sleep_ns(100_000), Some(900_000 + COPYING_NS));
        assert_eq!(pace.sleep_ns(2_000_000), Some(POLL_NS));
        assert_eq!(pace.sleep_ns(2 * PATIENCE_NS), Some(IDLE_POLL_NS));
        assert_eq!(pace.sleep_ns(MEMORY_NS), None);
    }
}
