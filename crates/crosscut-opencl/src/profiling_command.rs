//! The moments at which a driver stamps a command.

use std::{fmt, str::FromStr};

use crate::generated;

/// One of the four times of an event, as in JOCL's `CLEvent.ProfilingCommand`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "UPPERCASE"))]
pub enum ProfilingCommand {
    /// The host put the command in a queue.
    Queued,
    /// The driver sent it to the device.
    Submit,
    /// It began to run.
    Start,
    /// It finished.
    End,
}

impl ProfilingCommand {
    /// All four, in the order that a command passes them.
    pub const ALL: [Self; 4] = [Self::Queued, Self::Submit, Self::Start, Self::End];

    /// The `CL_PROFILING_COMMAND_` constant that asks `clGetEventProfilingInfo` for this time.
    pub const fn command(self) -> u32 {
        match self {
            Self::Queued => generated::CL_PROFILING_COMMAND_QUEUED,
            Self::Submit => generated::CL_PROFILING_COMMAND_SUBMIT,
            Self::Start => generated::CL_PROFILING_COMMAND_START,
            Self::End => generated::CL_PROFILING_COMMAND_END,
        }
    }

    const fn name(self) -> &'static str {
        ["QUEUED", "SUBMIT", "START", "END"][self as usize]
    }
}

/// A name or constant that stands for no [`ProfilingCommand`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not a profiling command; expected QUEUED, SUBMIT, START or END")]
pub struct UnknownProfilingCommand(String);

impl TryFrom<u32> for ProfilingCommand {
    type Error = UnknownProfilingCommand;

    fn try_from(constant: u32) -> Result<Self, Self::Error> {
        let found = Self::ALL.into_iter().find(|each| each.command() == constant);
        found.ok_or_else(|| UnknownProfilingCommand(format!("{constant:#x} ({constant})")))
    }
}

impl FromStr for ProfilingCommand {
    type Err = UnknownProfilingCommand;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.into_iter().find(|each| each.name() == name);
        found.ok_or_else(|| UnknownProfilingCommand(format!("{name:?}")))
    }
}

impl fmt::Display for ProfilingCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
