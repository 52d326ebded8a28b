//! What events are instances of.

use serde::{Deserialize, Serialize};

use crate::{Id, Queue, StackId, Thread};

row! {
    /// Something that the host asks of a device or its driver.
    pub struct Operation {
        /// A command's type, such as `NDRANGE_KERNEL`, or a call's name, such as `clFinish`.
        pub kind: String,
        /// What it does, in terms that hold for any device API.
        pub class: Class,
        ..
        /// The kernel that it launches.
        pub kernel: Option<String>,
    }
}

impl Operation {
    /// The kernel's name, or else the kind.
    pub fn name(&self) -> &str {
        self.kernel.as_deref().unwrap_or(&self.kind)
    }
}

/// What an operation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Class {
    /// A command that runs code.
    Kernel,
    /// A command that reads, writes, copies, fills, maps or migrates memory; or a call that copies without
    /// a command, as creating a buffer from the host's data does.
    Transfer,
    /// Any other command or call, such as a marker or an allocation.
    Other,
    /// A call that waits for the device. A blocking enqueue is a command and such a call.
    Wait,
    /// A call that compiles or links device code.
    Build,
    /// A call that enqueues any number of commands, such as a graph launch. It may enqueue none.
    Launch,
    /// A command that runs code only to exchange data with other devices, as NCCL's kernels do.
    Communication,
}

row! {
    /// Everything that repeated commands or calls have in common.
    #[derive(Copy)]
    pub struct Site {
        /// The thread that asked.
        pub thread: Id<Thread>,
        /// What it asked for.
        pub operation: Id<Operation>,
        ..
        /// The queue. Every command has one, and so does a wait for one queue.
        pub queue: Option<Id<Queue>>,
        /// The host stack, in [`Trace::stacks`](crate::Trace::stacks). It ends at the caller of the
        /// device API.
        pub stack: Option<StackId>,
        /// The spans open on the thread, in [`Trace::scopes`](crate::Trace::scopes).
        pub scope: Option<StackId>,
    }
}

row! {
    /// What a span or mark is called.
    pub struct Label {
        /// Its own text.
        pub name: String,
        ..
        /// Its NVTX domain.
        pub domain: Option<String>,
        /// Its NVTX category.
        pub category: Option<String>,
    }
}

/// The parameters of an event, kept only at the `detailed` verbosity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Detail {
    /// How many bytes a transfer moved.
    pub bytes: Option<u64>,
    /// Names with their values: work sizes, arguments, build options, payloads.
    pub fields: Vec<(String, String)>,
}

impl Detail {
    /// The fields that give a launch's size, in OpenCL and in CUDA.
    pub fn size_fields(&self) -> impl Iterator<Item = &(String, String)> {
        const NAMES: [&str; 4] = ["global size", "local size", "grid", "block"];
        self.fields.iter().filter(|(name, _)| NAMES.contains(&name.as_str()))
    }
}

row! {
    /// A network layer from an imported profile, which has totals but no start times.
    pub struct Layer {
        /// Its name. Names can repeat.
        pub name: String,
        ..
        /// Its type, such as `CaskConvolution`.
        pub kind: Option<String>,
        /// The precision that it computes in, such as `INT8`.
        pub precision: Option<String>,
        /// Whether it only converts between tensor formats.
        pub is_reformat: bool,
        /// How many times it ran.
        pub iterations: Option<u64>,
        /// Its device time over all iterations.
        pub total_ns: Option<u64>,
        /// Its median device time.
        pub median_ns: Option<u64>,
        /// Its parameters.
        pub detail: Option<Id<Detail>>,
    }
}
