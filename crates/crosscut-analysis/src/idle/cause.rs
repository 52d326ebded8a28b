//! The causes of idle time.

use serde::Serialize;

/// What the thread that a device was waiting for was doing while that device sat idle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// No process that uses the device was alive.
    NoProcess,
    /// Compiling device code, in a call or at a kernel's first launch.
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
    /// What is left of [`Cause::OffCpu`] once the blocked and the preempted time are taken out.
    pub const REST_OF_OFF_CPU: &str = "in the OS, or not sampled";

    /// Its name in JSON.
    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::NoProcess => "no_process",
            Self::Build => "build",
            Self::Wait => "wait",
            Self::Enqueue => "enqueue",
            Self::HostCode => "host_code",
            Self::Mpi => "mpi",
            Self::Driver => "driver",
            Self::OffCpu => "off_cpu",
            Self::Unsampled => "unsampled",
            Self::OtherWork => "other_work",
        }
    }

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
