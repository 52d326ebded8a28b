//! The times of one event.

use std::{ops::Index, time::Duration};

use crate::{DeviceNanos, ProfilingCommand};

/// What a driver reported for one command. Drivers report impossible times, so durations are checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EventTimes {
    times: [DeviceNanos; 4],
    complete: Option<DeviceNanos>,
}

/// A later stage has an earlier time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the driver reports {to} {by_ns} ns before {from}")]
pub struct Backwards {
    from: ProfilingCommand,
    to: ProfilingCommand,
    by_ns: u64,
}

impl EventTimes {
    /// From the four times, in the order of [`ProfilingCommand::ALL`].
    pub const fn new(times: [DeviceNanos; 4]) -> Self {
        Self { times, complete: None }
    }

    /// Asks `read` for each time, and stops at its first error.
    #[inline]
    pub fn try_from_fn<E>(
        mut read: impl FnMut(ProfilingCommand) -> Result<DeviceNanos, E>,
    ) -> Result<Self, E> {
        let [queued, submit, start, end] = ProfilingCommand::ALL;
        Ok(Self::new([read(queued)?, read(submit)?, read(start)?, read(end)?]))
    }

    /// The same times with OpenCL 2.0's COMPLETE.
    #[must_use]
    pub const fn with_complete(self, complete: DeviceNanos) -> Self {
        Self { complete: Some(complete), ..self }
    }

    /// When the command and all that it enqueued on the device had finished, if the driver said.
    pub const fn complete(&self) -> Option<DeviceNanos> {
        self.complete
    }

    /// The time from one stage to another.
    pub fn between(
        &self,
        from: ProfilingCommand,
        to: ProfilingCommand,
    ) -> Result<Duration, Backwards> {
        let (earlier, later) = (self[from].0, self[to].0);
        let elapsed = later.checked_sub(earlier).map(Duration::from_nanos);
        elapsed.ok_or(Backwards { from, to, by_ns: earlier.abs_diff(later) })
    }

    /// SUBMIT − QUEUED.
    pub fn queued(&self) -> Result<Duration, Backwards> {
        self.between(ProfilingCommand::Queued, ProfilingCommand::Submit)
    }

    /// START − SUBMIT.
    pub fn submitted(&self) -> Result<Duration, Backwards> {
        self.between(ProfilingCommand::Submit, ProfilingCommand::Start)
    }

    /// END − START.
    pub fn running(&self) -> Result<Duration, Backwards> {
        self.between(ProfilingCommand::Start, ProfilingCommand::End)
    }
}

impl Index<ProfilingCommand> for EventTimes {
    type Output = DeviceNanos;

    fn index(&self, stage: ProfilingCommand) -> &DeviceNanos {
        &self.times[stage as usize]
    }
}
