//! What became of a command, on its device's own clock.

use crosscut_journal::{DeviceTimes, Outcome};
use crosscut_opencl::{DeviceNanos, EventTimes};
use serde::{Deserialize, Serialize};

/// There is one for every command, so the usual case is packed into 24 bytes.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum RawOutcome {
    /// It was not seen to end.
    Unknown,
    /// Its enqueue call returned an error, so there was no command.
    Refused,
    Failed,
    /// It has times, which all lie within about four seconds after QUEUED.
    Packed {
        queued: u64,
        submit_after: u32,
        start_after: u32,
        end_after: u32,
    },
    /// It has any other times.
    Boxed(Box<[u64; 4]>),
}

impl RawOutcome {
    #[inline]
    pub(crate) fn new(outcome: Outcome) -> Self {
        let Outcome::Times(DeviceTimes { queued, submit, start, end }) = outcome else {
            return Self::Failed;
        };
        match [submit, start, end].map(|time| u32::try_from(time.wrapping_sub(queued))) {
            [Ok(submit_after), Ok(start_after), Ok(end_after)] => {
                Self::Packed { queued, submit_after, start_after, end_after }
            }
            _ => Self::Boxed([queued, submit, start, end].into()),
        }
    }

    /// The time that is close to that of the command before, if there is one.
    pub(crate) fn queued_mut(&mut self) -> Option<&mut u64> {
        match self {
            Self::Packed { queued, .. } => Some(queued),
            _ => None,
        }
    }

    /// The driver's times, if it gave any. Those that it left out are 0.
    #[inline]
    pub(crate) fn times(&self) -> Option<EventTimes> {
        match *self {
            Self::Packed { queued, submit_after, start_after, end_after } => {
                let time = |after: u32| DeviceNanos(queued.wrapping_add(after.into()));
                Some(EventTimes::new([0, submit_after, start_after, end_after].map(time)))
            }
            Self::Boxed(ref times) => Some(EventTimes::new(times.map(DeviceNanos))),
            Self::Unknown | Self::Refused | Self::Failed => None,
        }
    }
}
