//! The causes of idle time.

use serde::Serialize;

/// What the host was doing while a device sat idle. Where threads differ, the first that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// No process that uses the device was alive.
    NoProcess,
    /// Compiling device code.
    Build,
    /// Waiting, for a command to start or to hear of its end, or for another device.
    Wait,
    /// Inside an enqueue call.
    Enqueue,
    /// Running the program's code.
    HostCode,
    /// Running MPI's code, which spins while it waits for other ranks.
    Mpi,
    /// Running the driver's code in some other call, or the profiler's.
    Driver,
    /// Asleep, blocked, descheduled, or in the kernel where that is not sampled.
    OffCpu,
    /// Outside the device API, in a trace without CPU-time samples.
    Unsampled,
    /// The device was not idle, but running commands that a narrowed report leaves out. This
    /// takes precedence over every other cause.
    OtherWork,
    // Add new causes here: a cast such as `cause as u8` must keep its value.
}

impl Cause {
    /// A few words that complete "the host was …".
    pub fn describe(self, kernel_was_sampled: bool) -> &'static str {
        match self {
            Self::NoProcess => "without a process that uses it",
            Self::Build => "building kernels",
            Self::Wait => "waiting on a launch",
            Self::Enqueue => "enqueuing",
            Self::HostCode => "running host code",
            Self::Mpi => "in MPI",
            Self::Driver => "in other driver calls",
            Self::OffCpu if kernel_was_sampled => "asleep, blocked or preempted",
            Self::OffCpu => "asleep, blocked, preempted or in the OS",
            Self::Unsampled => "outside the device API",
            Self::OtherWork => "keeping it busy with work that is left out here",
        }
    }
}
