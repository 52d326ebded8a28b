//! Turns an OpenCL event's times into the journal's, which are those of any device API.

use crosscut_journal::{DeviceTimes, Outcome};
use crosscut_opencl::{EventTimes, ProfilingCommand};

/// For a command that the driver will say nothing about.
pub(crate) const NO_TIMES: Outcome =
    Outcome::Times(DeviceTimes { queued: 0, submit: 0, start: 0, end: 0 });

#[inline]
pub(crate) fn timed(times: EventTimes) -> Outcome {
    Outcome::Times(DeviceTimes {
        queued: times[ProfilingCommand::Queued].0,
        submit: times[ProfilingCommand::Submit].0,
        start: times[ProfilingCommand::Start].0,
        end: times[ProfilingCommand::End].0,
    })
}
