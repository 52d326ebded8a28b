//! The cheapest clock that all threads agree on.

use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

/// `CLOCK_MONOTONIC`, the clock that a trace is on.
pub fn monotonic_ns() -> u64 {
    let now = clock_gettime(ClockId::Monotonic);
    now.tv_sec.cast_unsigned() * 1_000_000_000 + now.tv_nsec as u64
}

/// Whether the kernel itself keeps time by the time-stamp counter.
pub(crate) fn tsc_is_trusted() -> bool {
    let source = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    cfg!(target_arch = "x86_64") && std::fs::read(source).is_ok_and(|name| name == b"tsc\n")
}

#[inline]
pub(crate) fn now(uses_tsc: bool) -> u64 {
    match uses_tsc {
        // SAFETY: every x86-64 processor has the instruction.
        #[cfg(target_arch = "x86_64")]
        true => unsafe { std::arch::x86_64::_rdtsc() },
        _ => monotonic_ns(),
    }
}

/// One moment on both clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TickPair {
    /// The journal's ticks.
    pub ticks: u64,
    /// `CLOCK_MONOTONIC`.
    pub ns: u64,
}

impl TickPair {
    pub(crate) fn now(uses_tsc: bool) -> Self {
        let attempt = || {
            let (before, ns, after) = (now(uses_tsc), monotonic_ns(), now(uses_tsc));
            let ticks = if uses_tsc { before.midpoint(after) } else { ns };
            (after.abs_diff(before), Self { ticks, ns })
        };
        // An interrupt can fall within one attempt, but hardly within three.
        attempt().min(attempt()).min(attempt()).1
    }
}
