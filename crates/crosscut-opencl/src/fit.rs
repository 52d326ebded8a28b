//! Converts device times to host times.

use crate::{DeviceNanos, HostNanos, brackets::Bracket, line::Line};

/// A device's clock in terms of the host's, made by [`Brackets::fit`](crate::Brackets::fit).
///
/// It is one straight line where that fits, and several where the drift changed or a clock was set.
#[derive(Clone, Debug)]
pub struct ClockFit {
    /// Each line with the size of the jump between it and a neighbour. Never empty.
    lines: Vec<(Line, u64)>,
    resolution_ns: u64,
}

/// A device time on the host's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Estimate {
    /// The best estimate.
    pub time: HostNanos,
    /// How far the truth can be from it, if the drift is steady between brackets and under 600 ppm.
    pub error_ns: u64,
}

impl ClockFit {
    pub(crate) fn through(brackets: &[Bracket], resolution_ns: u64) -> Self {
        let mut fit = Self { lines: Vec::new(), resolution_ns };
        fit.extend(brackets);
        fit
    }

    fn extend(&mut self, brackets: &[Bracket]) {
        match Line::through(brackets, self.resolution_ns) {
            Some(line) => {
                let mut jump = 0;
                if let Some((last, last_jump)) = self.lines.last_mut() {
                    let seam = line.origin.device;
                    jump = last.host_ns(seam).abs_diff(line.host_ns(seam));
                    *last_jump = jump.max(*last_jump);
                }
                self.lines.push((line, jump));
            }
            // A line passes through any one bracket, so this ends.
            None => brackets.chunks(brackets.len().div_ceil(2)).for_each(|half| self.extend(half)),
        }
    }

    /// Converts a time of the command that was enqueued at about `enqueued`.
    pub fn convert(&self, reading: DeviceNanos, enqueued: HostNanos) -> Estimate {
        let later = self.lines.partition_point(|(line, _)| line.origin.before <= enqueued.0);
        let (line, jump) = &self.lines[later.saturating_sub(1)];
        let errors = [line.error_ns(reading.0), *jump, self.resolution_ns];
        Estimate {
            time: HostNanos(line.host_ns(reading.0)),
            error_ns: errors.into_iter().fold(1, u64::saturating_add),
        }
    }
}
