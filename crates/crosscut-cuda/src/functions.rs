//! Says which of the driver's functions are recorded, and what each does.
//!
//! The runtime's calls go through the driver's, so recording those misses nothing and counts nothing
//! twice. Functions are chosen by name, since each release of CUPTI numbers more of them.
//!
//! A callback gets a function's parameters as a structure. A stream is read from that only for a
//! function that is listed here with its exact version, because `_v2` can move any parameter. A new
//! copy or fill is still recorded, without its stream.

use crosscut_journal::{Class, cuda::LaunchKind};

/// A function that is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Function {
    /// Its name without a version, such as `cuMemcpyHtoD`.
    pub(crate) name: &'static str,
    pub(crate) class: Class,
    pub(crate) role: Role,
    /// Whether a null stream is the thread's own default stream, and not the legacy one.
    pub(crate) is_per_thread: bool,
}

/// What a function does to streams, with the offsets of the parameters that tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    None,
    Launch(LaunchKind, StreamParameter),
    Untimed {
        stream: usize,
    },
    RecordEvent {
        event: usize,
        stream: usize,
    },
    WaitEvent {
        stream: usize,
        event: usize,
    },
    SynchronizeEvent {
        event: usize,
    },
    SynchronizeStream {
        stream: usize,
    },
    /// Without a parameter, it waits for the thread's own context.
    SynchronizeContext {
        context: Option<usize>,
    },
    /// `result` is where the new stream's handle goes.
    CreateStream {
        result: usize,
        flags: usize,
    },
    BeginCapture {
        stream: usize,
    },
    EndCapture {
        stream: usize,
    },
    /// It may destroy a context, and with that the records of its commands.
    DestroyContext,
}

/// Where a launch names its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StreamParameter {
    /// It has no such parameter, and uses the default stream.
    Default,
    At(usize),
    /// In the `CUlaunchConfig` to which this parameter points.
    InConfig(usize),
    Unknown,
}

const BUILD_PREFIXES: [&str; 4] =
    ["cuModuleLoad", "cuLibraryLoad", "cuLinkAdd", "cuGraphInstantiate"];
/// All but the first of these load code that was left until it is needed.
const BUILDS: [&str; 4] =
    ["cuLinkComplete", "cuModuleGetFunction", "cuLibraryGetModule", "cuFuncLoad"];

const OTHER_PREFIXES: [&str; 2] = ["cuMemAlloc", "cuMemFree"];
/// The other functions that can take long.
const OTHERS: [&str; 19] = [
    "cuArray3DCreate",
    "cuArrayCreate",
    "cuArrayDestroy",
    "cuCtxCreate",
    "cuDevicePrimaryCtxRetain",
    "cuGraphExecDestroy",
    "cuGraphExecUpdate",
    "cuGraphUpload",
    "cuIpcOpenMemHandle",
    "cuLibraryUnload",
    "cuMemCreate",
    "cuMemHostAlloc",
    "cuMemHostRegister",
    "cuMemHostUnregister",
    "cuMemMap",
    "cuMemRelease",
    "cuMemSetAccess",
    "cuMemUnmap",
    "cuModuleUnload",
];

impl Function {
    /// The function that CUPTI calls `full_name`, such as `cuMemcpyHtoD_v2_ptds`, if it is recorded.
    pub(crate) fn named(full_name: &'static str) -> Option<Self> {
        let shared_variant = full_name.strip_suffix("_ptsz").or(full_name.strip_suffix("_ptds"));
        let name = full_name.split('_').next()?;
        let role = role(name, shared_variant.unwrap_or(full_name));
        let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
        let class = match role {
            Role::Launch(LaunchKind::Copy, StreamParameter::Default) => Class::Wait,
            Role::Launch(..) => Class::Launch,
            _ if name.ends_with("Synchronize") => Class::Wait,
            Role::None if has_prefix(&BUILD_PREFIXES) || BUILDS.contains(&name) => Class::Build,
            Role::None if !has_prefix(&OTHER_PREFIXES) && !OTHERS.contains(&name) => return None,
            _ => Class::Other,
        };
        Some(Self { name, class, role, is_per_thread: shared_variant.is_some() })
    }
}

fn role(name: &str, versioned: &str) -> Role {
    if let Some(kind) = launch_kind(name) {
        return Role::Launch(kind, launch_stream(name, versioned, kind));
    }
    match versioned {
        "cuLaunchHostFunc"
        | "cuLaunchHostFunc_v2"
        | "cuStreamAddCallback"
        | "cuStreamBatchMemOp"
        | "cuStreamBatchMemOp_v2"
        | "cuStreamWaitValue32"
        | "cuStreamWaitValue32_v2"
        | "cuStreamWaitValue64"
        | "cuStreamWaitValue64_v2" => Role::Untimed { stream: 0 },
        "cuMemPrefetchAsync" | "cuWaitExternalSemaphoresAsync" => Role::Untimed { stream: 24 },
        "cuMemPrefetchAsync_v2" => Role::Untimed { stream: 32 },
        "cuEventRecord" | "cuEventRecordWithFlags" => Role::RecordEvent { event: 0, stream: 8 },
        "cuStreamWaitEvent" => Role::WaitEvent { stream: 0, event: 8 },
        "cuEventSynchronize" => Role::SynchronizeEvent { event: 0 },
        "cuStreamSynchronize" => Role::SynchronizeStream { stream: 0 },
        "cuCtxSynchronize" => Role::SynchronizeContext { context: None },
        "cuCtxSynchronize_v2" => Role::SynchronizeContext { context: Some(0) },
        "cuStreamCreate" | "cuStreamCreateWithPriority" => {
            Role::CreateStream { result: 0, flags: 8 }
        }
        "cuStreamBeginCapture" | "cuStreamBeginCapture_v2" | "cuStreamBeginCaptureToGraph" => {
            Role::BeginCapture { stream: 0 }
        }
        "cuStreamEndCapture" => Role::EndCapture { stream: 0 },
        _ => match name {
            "cuCtxDestroy" | "cuDevicePrimaryCtxRelease" | "cuDevicePrimaryCtxReset" => {
                Role::DestroyContext
            }
            _ => Role::None,
        },
    }
}

fn launch_kind(name: &str) -> Option<LaunchKind> {
    let kinds = [
        ("cuLaunchKernel", LaunchKind::Kernel),
        ("cuLaunchCooperativeKernel", LaunchKind::Kernel),
        ("cuLaunchGrid", LaunchKind::Kernel),
        ("cuMemcpy", LaunchKind::Copy),
        ("cuMemset", LaunchKind::Fill),
        ("cuGraphLaunch", LaunchKind::Graph),
    ];
    kinds.into_iter().find(|(prefix, _)| name.starts_with(prefix)).map(|(_, kind)| kind)
}

fn launch_stream(name: &str, versioned: &str, kind: LaunchKind) -> StreamParameter {
    let is_transfer = matches!(kind, LaunchKind::Copy | LaunchKind::Fill);
    if is_transfer && !name.ends_with("Async") {
        return StreamParameter::Default;
    }
    let offset = match versioned {
        "cuLaunchKernelEx" => return StreamParameter::InConfig(0),
        "cuGraphLaunch" | "cuMemcpy2DAsync_v2" | "cuMemcpy3DAsync_v2" | "cuMemcpy3DPeerAsync" => 8,
        "cuMemcpyAsync"
        | "cuMemcpyHtoDAsync_v2"
        | "cuMemcpyDtoHAsync_v2"
        | "cuMemcpyDtoDAsync_v2"
        | "cuMemcpy3DBatchAsync_v2"
        | "cuMemsetD8Async"
        | "cuMemsetD16Async"
        | "cuMemsetD32Async" => 24,
        "cuMemcpyHtoAAsync_v2" | "cuMemcpyAtoHAsync_v2" | "cuMemcpy3DBatchAsync" => 32,
        "cuLaunchKernel"
        | "cuLaunchCooperativeKernel"
        | "cuMemcpyPeerAsync"
        | "cuMemsetD2D8Async"
        | "cuMemsetD2D16Async"
        | "cuMemsetD2D32Async" => 40,
        "cuMemcpyBatchAsync_v2" => 56,
        "cuMemcpyBatchAsync" => 64,
        _ => return StreamParameter::Unknown,
    };
    StreamParameter::At(offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_known_whatever_its_version_and_default_stream() {
        for (full_name, name, class, is_per_thread) in [
            ("cuLaunchKernel_ptsz", "cuLaunchKernel", Class::Launch, true),
            ("cuMemcpyDtoH_v2_ptds", "cuMemcpyDtoH", Class::Wait, true),
            ("cuMemcpyDtoHAsync_v2", "cuMemcpyDtoHAsync", Class::Launch, false),
            ("cuMemsetD8_v2", "cuMemsetD8", Class::Launch, false),
            ("cuCtxSynchronize_v3", "cuCtxSynchronize", Class::Wait, false),
            ("cuStreamWaitEvent", "cuStreamWaitEvent", Class::Other, false),
            ("cuLaunchHostFunc", "cuLaunchHostFunc", Class::Other, false),
            ("cuGraphInstantiateWithFlags", "cuGraphInstantiateWithFlags", Class::Build, false),
            ("cuMemAllocAsync_ptsz", "cuMemAllocAsync", Class::Other, true),
        ] {
            let found = Function::named(full_name).unwrap();
            assert_eq!(
                (found.name, found.class, found.is_per_thread),
                (name, class, is_per_thread)
            );
        }
        for frequent in ["cuEventQuery", "cuCtxGetCurrent", "cuGraphAddMemcpyNode", "INVALID"] {
            assert_eq!(Function::named(frequent), None);
        }
    }

    #[test]
    fn a_later_version_of_a_launch_is_recorded_without_reading_its_parameters() {
        let role = Function::named("cuLaunchKernel_v2").unwrap().role;
        assert_eq!(role, Role::Launch(LaunchKind::Kernel, StreamParameter::Unknown));
    }
}
