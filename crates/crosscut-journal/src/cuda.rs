//! What is journalled of CUDA, whose commands become known only after their launches.
//!
//! A call is journalled as any other, and a [`StreamCall`] says what it did to CUDA's streams. Later,
//! on any thread, CUPTI delivers each [`Activity`]. It shares a *correlation ID* with its launch,
//! which is how assembly joins the two.
//!
//! These types are the journal's format: fields never change, and variants are only appended.

use serde::{Deserialize, Serialize};

use crate::Device;

/// A fact about the CUDA of the process that writes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cuda {
    /// Its calls are recorded from now on.
    Began,
    /// They cannot be, and a notice says why.
    Refused,
    /// It is exiting, and CUPTI has delivered all that it had.
    Finished,
    /// CUPTI had no room for this many records.
    Dropped(u64),
    /// Names the device that has this ordinal in the process.
    Device(u32, Device),
    /// What the call that has just begun, or just returned, does.
    Call(StreamCall),
    /// Commands that CUPTI has delivered.
    Activities(Vec<Activity>),
    /// The driver loaded or compiled code on demand.
    Loading {
        /// That of the call that needed the code.
        correlation: u32,
        /// When it began, on `CLOCK_MONOTONIC`.
        start_ns: u64,
        /// When it ended.
        end_ns: u64,
    },
}

/// A stream, as a program names it in a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CudaStream {
    /// CUPTI's ID for the calling thread's context.
    pub context: u32,
    /// Which stream it is.
    pub handle: StreamHandle,
}

/// What tells a stream from the others of its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StreamHandle {
    /// The default stream that all threads share.
    Legacy,
    /// The calling thread's own default stream.
    PerThread,
    /// One that the program created.
    Created(u64),
    /// The function's parameters are not known.
    Unknown,
}

/// What a call does to streams. An event is known by its handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum StreamCall {
    /// It enqueues commands, unless the stream is being captured.
    Launch {
        /// Where it enqueues them.
        stream: CudaStream,
        /// What they are.
        kind: LaunchKind,
        /// What their activities know it by.
        correlation: u32,
    },
    /// It enqueues work of which CUPTI gives no record, such as a host function.
    Untimed(CudaStream),
    /// It makes an event stand for all that is in a stream.
    RecordEvent(CudaStream, u64),
    /// It makes a stream wait for an event.
    WaitEvent(CudaStream, u64),
    /// It waits for an event.
    SynchronizeEvent(u64),
    /// It waits for a stream.
    SynchronizeStream(CudaStream),
    /// It waits for all the streams of the context that has this ID.
    SynchronizeContext(u32),
    /// It has made a stream.
    Create {
        /// The new stream.
        stream: CudaStream,
        /// Whether it takes turns with the legacy stream.
        is_blocking: bool,
    },
    /// From now on, a stream's work goes into a graph and does not run.
    BeginCapture(CudaStream),
    /// It ends that, even if it fails.
    EndCapture(CudaStream),
}

/// What a launch enqueues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LaunchKind {
    /// The kernel that its site names.
    Kernel,
    /// A copy, or a batch of them.
    Copy,
    /// A fill.
    Fill,
    /// Any number of commands.
    Graph,
}

/// One command that a device was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    /// That of its launch.
    pub correlation: u32,
    /// The device's ordinal.
    pub device: u32,
    /// CUPTI's ID for the stream that ran it, which is not the stream's handle.
    pub stream: u32,
    /// When it began, on `CLOCK_MONOTONIC`; 0 if CUPTI does not know.
    pub start_ns: u64,
    /// Its end less its start, which wraps round if it ends first.
    pub running_ns: u64,
    /// What it did.
    pub work: DeviceWork,
}

/// What a command did. Sizes are given only at the `detailed` verbosity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DeviceWork {
    /// It ran a kernel.
    Kernel {
        /// The ID of the [`Label`](crate::Label) that has the kernel's symbol.
        name: Option<u32>,
        /// How it was launched.
        shape: Option<KernelShape>,
    },
    /// It copied memory.
    Copy {
        /// The kinds of memory that it read and wrote, if they are known.
        ends: Option<[CopyEnd; 2]>,
        /// What the host's memory is, if that is at one end.
        host_memory: Option<HostMemory>,
        /// How much it copied.
        bytes: Option<u64>,
    },
    /// It filled memory.
    Fill {
        /// How much it filled.
        bytes: Option<u64>,
    },
}

/// The sizes with which a kernel was launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KernelShape {
    /// The number of blocks in each dimension.
    pub grid: [u32; 3],
    /// The number of a block's threads in each dimension.
    pub block: [u32; 3],
    /// How many registers each thread has.
    pub registers: u16,
    /// The bytes of shared memory that each block has, static and dynamic.
    pub shared_memory: u32,
}

/// Where a copy reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CopyEnd {
    /// The host's memory.
    Host,
    /// The device's memory.
    Device,
    /// One of the device's arrays, as textures use.
    Array,
    /// One of two devices.
    Peer,
}

/// The kind of memory at the host's end of a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum HostMemory {
    /// Ordinary memory.
    Pageable,
    /// Memory that the device can reach.
    Pinned,
    /// Memory that the driver moves on demand.
    Managed,
}
