//! Puts one device's times on the host's clock.
//!
//! This needs nothing of a device API but that it stamps QUEUED during the enqueue call. The host's
//! times around that call then *bracket* the stamp. [`Brackets`] fits a line through the tightest of
//! them, or several lines where the drift changed.
//!
//! Only START is converted through the fit. The other times keep their distance from it, so every
//! duration is exactly the driver's.

use crosscut_opencl::{
    Brackets, ClockFit, DeviceNanos, HostNanos, NoClock,
    ProfilingCommand::{End, Queued, Start, Submit},
};
use crosscut_trace::Stages;

use crate::{
    clock_lead::{Lead, LeadBounds},
    notices::WhyUntimed,
    rows::CommandRow,
    window::Window,
};

/// How far outside what is possible a time may fall, beyond the fit's stated error, and be believed.
const LENIENCE_NS: u64 = 1_000_000;
/// A time far from every bracket has a vast error, which must not be what excuses it.
const MOST_EXCUSED_NS: u64 = 1000 * LENIENCE_NS;

/// Gathers the evidence about a clock.
pub(crate) struct ClockEvidence {
    brackets: Brackets,
    lead: LeadBounds,
}

/// Converts a device's times.
pub(crate) struct DeviceClock {
    pub(crate) fit: Result<ClockFit, NoClock>,
    pub(crate) lead: Option<Lead>,
}

/// What a command's times came to.
pub(crate) enum Conversion {
    Timed {
        stages: Stages,
        error_ns: u64,
    },
    Untimed(WhyUntimed),
    /// The driver gave times, but its clock is of no use.
    NoClock,
}

impl ClockEvidence {
    pub(crate) fn new(resolution_ns: u64) -> Self {
        Self { brackets: Brackets::new(resolution_ns), lead: LeadBounds::new() }
    }

    /// Notes that the host had read a command's times by `seen_ns`.
    #[inline]
    pub(crate) fn note_over_by(&mut self, command: &CommandRow, seen_ns: u64) {
        self.lead.observe(command, seen_ns);
    }

    #[inline]
    pub(crate) fn add_bracket(&mut self, command: &CommandRow) {
        if let Some(times) = command.outcome.times() {
            let before = HostNanos(command.enqueue_ns);
            self.brackets.push(before, times[Queued], HostNanos(command.return_ns));
        }
    }

    pub(crate) fn fit(&mut self) -> DeviceClock {
        DeviceClock { fit: self.brackets.fit(), lead: self.lead.lead() }
    }
}

impl DeviceClock {
    /// The command's stages, with times as the trace has them.
    #[inline]
    pub(crate) fn convert(&self, command: &CommandRow, window: Window) -> Conversion {
        let Some(times) = command.outcome.times() else {
            return Conversion::Untimed(WhyUntimed::Unfinished);
        };
        let Ok(fit) = &self.fit else { return Conversion::NoClock };
        if times[Start].0 == 0 {
            return Conversion::Untimed(WhyUntimed::NoStart);
        }
        let impossible = Conversion::Untimed(WhyUntimed::Impossible);
        let lead = self.lead.unwrap_or_default();
        let start = times[Start].0.saturating_sub(lead.ns);
        let Some(running_ns) = times[End].0.checked_sub(times[Start].0).filter(|_| start != 0)
        else {
            return impossible;
        };

        let estimate = fit.convert(DeviceNanos(start), HostNanos(command.enqueue_ns));
        let slack_ns = estimate.error_ns.min(MOST_EXCUSED_NS) + LENIENCE_NS;
        let earliest_ns = command.enqueue_ns.saturating_sub(slack_ns);
        let latest_ns = window.horizon_ns.saturating_add(slack_ns);
        let ends_in_time =
            estimate.time.0.checked_add(running_ns).is_some_and(|ns| ns <= latest_ns);
        if estimate.time.0 < earliest_ns || !ends_in_time {
            return impossible;
        }

        let start_ns = estimate.time.0.max(command.enqueue_ns);
        let before_start = |DeviceNanos(time)| {
            let time_ns = start_ns.checked_sub(start.checked_sub(time)?)?;
            (time != 0 && time_ns >= earliest_ns).then(|| time_ns.saturating_sub(window.from_ns))
        };
        let trace_start_ns = start_ns.saturating_sub(window.from_ns);
        let mut stages = Stages::new(trace_start_ns, trace_start_ns.saturating_add(running_ns));
        stages.queued_ns = before_start(times[Queued]);
        stages.submit_ns = before_start(times[Submit]).filter(|&ns| Some(ns) >= stages.queued_ns);
        Conversion::Timed { stages, error_ns: estimate.error_ns.saturating_add(lead.error_ns) }
    }
}
