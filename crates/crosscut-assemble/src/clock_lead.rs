//! Finds a driver whose START and END are on another clock than its QUEUED.
//!
//! ROCm stamps QUEUED and SUBMIT with `CLOCK_MONOTONIC`, but START and END follow `CLOCK_BOOTTIME`,
//! which is ahead by all the time that the machine has been suspended. Only QUEUED is bracketed by
//! host times, so the *lead* of the second clock has to be worked out from what cannot happen:
//!
//! - A command does not start before it is queued, so the lead is at most any START − QUEUED.
//! - It does not end after the host has read its times, so the lead is at least as much as any END
//!   seems to lie after that moment.
//!
//! With one clock the second bound is never above 0. If it is well above, and the two agree, the
//! lead lies between them. If they contradict each other, nothing is corrected.

use crosscut_opencl::ProfilingCommand::{End, Queued, Start};

use crate::rows::CommandRow;

/// No suspension is shorter than this, and no rounding or drift is as long.
const LEAST_LEAD_NS: u64 = 10_000_000;
/// The quickest of a program's commands starts within about this long.
const USUAL_LATENCY_NS: u64 = 50_000;

/// What is known of the lead of one device's second clock.
pub(crate) struct LeadBounds {
    at_least_ns: u64,
    at_most_ns: u64,
}

/// How far START and END are ahead of QUEUED's clock.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lead {
    pub(crate) ns: u64,
    pub(crate) error_ns: u64,
}

impl LeadBounds {
    pub(crate) fn new() -> Self {
        Self { at_least_ns: 0, at_most_ns: u64::MAX }
    }

    /// Takes a command whose times the host had read by `seen_ns`.
    #[inline]
    pub(crate) fn observe(&mut self, command: &CommandRow, seen_ns: u64) {
        let Some(times) = command.outcome.times() else { return };
        let [queued, start, end] = [Queued, Start, End].map(|stage| times[stage].0);
        if queued == 0 || start < queued || end < start {
            return;
        }
        let elapsed_ns = seen_ns.saturating_sub(command.enqueue_ns);
        // The device's clock may run faster than the host's, though not by a thousandth.
        let most_elapsed_ns = elapsed_ns.saturating_add(elapsed_ns / 1000);
        self.at_least_ns = self.at_least_ns.max((end - queued).saturating_sub(most_elapsed_ns));
        self.at_most_ns = self.at_most_ns.min(start - queued);
    }

    #[inline]
    pub(crate) fn lead(&self) -> Option<Lead> {
        if self.at_least_ns < LEAST_LEAD_NS {
            return None;
        }
        let width_ns = self.at_most_ns.checked_sub(self.at_least_ns)?;
        let ns = self.at_most_ns - (width_ns / 2).min(USUAL_LATENCY_NS);
        Some(Lead { ns, error_ns: ns - self.at_least_ns })
    }
}
