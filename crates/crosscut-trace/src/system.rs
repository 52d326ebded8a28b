//! The places where work ran.

use crate::Id;

row! {
    /// A process. The first of a recording, or of a rank, is the one that was launched.
    pub struct Process {
        /// Its ID on its host.
        pub pid: u32,
        /// The name of the last program that it ran.
        pub name: String,
        ..
        /// Its host's name.
        pub host: String,
        /// Its rank in a parallel job.
        pub rank: Option<u32>,
        /// When it started, or 0 if that was before the recording.
        pub start_ns: u64,
        /// When it ended, if that was seen.
        pub end_ns: Option<u64>,
    }
}

row! {
    /// A thread of the host.
    pub struct Thread {
        /// Its process.
        pub process: Id<Process>,
        /// Its ID on its host.
        pub tid: u32,
        /// Its last name.
        pub name: String,
        ..
        /// The ID of the thread of its process whose requests it carries out, as PyTorch's autograd
        /// engine does. Outside its own spans it waits for that thread.
        #[serde(skip)]
        pub works_for_tid: Option<u32>,
    }
}

row! {
    /// An accelerator.
    pub struct Device {
        /// The name that its driver gives it.
        pub name: String,
        ..
        /// How far its times may be from the host's clock; `None` if it had no usable clock.
        pub clock_error_ns: Option<u64>,
        /// Whether it is the host's own CPU, so that its kernels also appear in CPU samples.
        pub is_host: bool,
    }
}

row! {
    /// A stream of commands to a device.
    pub struct Queue {
        /// The process that made it.
        pub process: Id<Process>,
        /// The device that it feeds.
        pub device: Id<Device>,
        ..
        /// Whether its commands may overlap or overtake each other.
        pub out_of_order: bool,
    }
}
