//! Decides whether to believe CUPTI's times.
//!
//! CUPTI puts a device's times on the host's clock itself, and does not say how well. A command
//! cannot start before its launch, or end after the host has seen it over. Where one seems to, the
//! clock is off by at least that much, and the worst such case is the device's stated error. Times
//! that are off by more than [`LENIENCE_NS`] are on some other clock, or are garbage.

use std::collections::BTreeMap;

use crosscut_journal::cuda::Activity;
use crosscut_trace::{Builder, Device, Id, Outcome, Stages};

use super::journalled::Delivered;
use crate::{
    notices::{self, WhyUntimed},
    window::{LONGEST_NS, Window},
};

const LENIENCE_NS: u64 = 1_000_000_000;

/// A command's times on the host's clock.
#[derive(Clone, Copy)]
pub(super) struct Ran {
    pub(super) start_ns: u64,
    running_ns: u64,
    /// By how much they lie outside what is possible.
    error_ns: u64,
}

/// The times of a command that cannot have started before `earliest_ns`.
pub(super) fn check(
    command: &Delivered<Activity>,
    earliest_ns: u64,
    window: Window,
) -> Result<Ran, WhyUntimed> {
    let Activity { start_ns, running_ns, .. } = command.record;
    let end_ns = start_ns.wrapping_add(running_ns);
    if start_ns == 0 || end_ns == 0 {
        return Err(WhyUntimed::NoTimes);
    }
    let early_ns = earliest_ns.saturating_sub(start_ns);
    let late_ns = end_ns.saturating_sub(command.arrival_ns);
    let error_ns = early_ns.max(late_ns);
    let is_out_of_reach = end_ns > window.from_ns.saturating_add(LONGEST_NS);
    if end_ns < start_ns || error_ns > LENIENCE_NS || is_out_of_reach {
        return Err(WhyUntimed::Impossible);
    }
    Ok(Ran { start_ns, running_ns, error_ns })
}

/// Keeps count of the times that are missing or doubtful.
#[derive(Default)]
pub(super) struct TimeChecks {
    untimed: BTreeMap<WhyUntimed, u64>,
    worst_errors_ns: BTreeMap<Id<Device>, u64>,
}

impl TimeChecks {
    /// The outcome of a command that goes into the trace. Call this once for each.
    pub(super) fn outcome(
        &mut self,
        times: Result<Ran, WhyUntimed>,
        device: Id<Device>,
        window: Window,
    ) -> Outcome {
        match times {
            Ok(Ran { start_ns, running_ns, error_ns }) => {
                self.note_error(device, error_ns);
                let start_ns = start_ns.saturating_sub(window.from_ns);
                Outcome::Timed(Stages::new(start_ns, start_ns.saturating_add(running_ns)))
            }
            Err(why) => {
                *self.untimed.entry(why).or_default() += 1;
                Outcome::Untimed
            }
        }
    }

    pub(super) fn note_error(&mut self, device: Id<Device>, error_ns: u64) {
        if error_ns > 0 {
            let worst_ns = self.worst_errors_ns.entry(device).or_default();
            *worst_ns = error_ns.max(*worst_ns);
        }
    }

    /// A device whose times all look possible has an unknown error, not one of 0.
    pub(super) fn finish(self, builder: &mut Builder) {
        for (device, error_ns) in self.worst_errors_ns {
            builder[device].clock_error_ns = Some(error_ns);
        }
        for (why, count) in self.untimed {
            builder.notice(notices::untimed_commands(why, count));
        }
    }
}
