//! Facts about this machine's clock and name.

use std::time::{SystemTime, UNIX_EPOCH};

use crosscut_journal::Launch;

/// A launch of `command` on this host.
pub(crate) fn launch(pid: u32, command: Vec<String>) -> Launch {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    Launch { command, pid, host, wall_clock_error_ns: wall_clock_error_ns(), ..Launch::default() }
}

pub(crate) fn unix_ns() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

/// `None` unless the clock is synchronised.
fn wall_clock_error_ns() -> Option<u64> {
    // SAFETY: all zeros is a valid `timex`, and asks to change nothing.
    let (state, clock) = unsafe {
        let mut clock: libc::timex = std::mem::zeroed();
        (libc::adjtimex(&raw mut clock), clock)
    };
    (state >= 0 && state != libc::TIME_ERROR).then(|| clock.maxerror.unsigned_abs() * 1000)
}
