//! What a file's name tells of the code in it.

use crosscut_trace::FunctionKind;

/// The name under which the agent is loaded into a program.
pub const AGENT_FILE: &str = "libcrosscut_agent.so";

const SYSTEM: &[&str] = &[
    "libc.so",
    "libc-2",
    "ld-linux",
    "ld-2",
    "ld-musl",
    "libm.so",
    "libm-2",
    "libmvec",
    "libpthread",
    "libdl.",
    "libdl-",
    "librt.",
    "librt-",
    "libstdc++",
    "libc++",
    "libgcc_s",
    "libstd-",
    "libffi",
    "[vdso]",
];
const OPENCL: &[&str] = &[
    "libOpenCL",
    "libpocl",
    "liboclgrind",
    "libintelocl",
    "libcpu_device",
    "libtask_executor",
    "libigdrcl",
    "libnvidia-opencl",
    "libamdocl",
    "libRusticlOpenCL",
    "libMesaOpenCL",
];
const INTERPRETERS: &[&str] = &["python", "libpython", "libjvm"];
const STANDARD_LIBRARIES: &[&str] = &["std::", "core::", "alloc::", "__gnu_cxx::"];
const START_UP: &[&str] = &["_start", "__libc_start"];
const OWN_CRATES: &[&str] = &[
    "crosscut_journal::",
    "crosscut_layer::",
    "crosscut_ranges::",
    "crosscut_span::",
    "crosscut_tracing::",
    "crosscut_unwind::",
];

/// Something that a process loaded, which bears on what can be measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Runtime {
    OpenCl,
    /// A device API that is not traced.
    Untraced(&'static str),
    /// A language whose frames need `--runtime-stacks`.
    Managed(&'static str),
}

impl Runtime {
    pub(crate) fn of(file: &str) -> Option<Self> {
        let known: [(&[&str], Self); 6] = [
            (OPENCL, Self::OpenCl),
            (&["libcuda.so", "libcudart"], Self::Untraced("CUDA")),
            (&["libamdhip64"], Self::Untraced("HIP")),
            (&["libze_loader"], Self::Untraced("Level Zero")),
            (&["python", "libpython"], Self::Managed("Python (3.12 and later)")),
            (&["libjvm"], Self::Managed("Java")),
        ];
        known
            .into_iter()
            .find(|(prefixes, _)| has_prefix(file, prefixes))
            .map(|(_, runtime)| runtime)
    }
}

fn has_prefix(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

pub(crate) fn is_interpreter(file: &str) -> bool {
    has_prefix(file, INTERPRETERS)
}

pub(crate) fn kind_of_file(file: &str) -> FunctionKind {
    if file.contains(AGENT_FILE) {
        FunctionKind::Profiler
    } else if has_prefix(file, OPENCL) {
        FunctionKind::Driver
    } else if has_prefix(file, SYSTEM) || is_interpreter(file) {
        FunctionKind::System
    } else {
        FunctionKind::Program
    }
}

/// Standard libraries, and Crosscut's own crates, are also compiled into programs.
pub(crate) fn kind_in_program(function: &str) -> FunctionKind {
    // In `<Type as Trait>::method`, the type says whose it is.
    let path = function.trim_start_matches(['<', '&']).trim_start_matches("dyn ");
    if has_prefix(path, OWN_CRATES) {
        FunctionKind::Profiler
    } else if has_prefix(path, STANDARD_LIBRARIES)
        || START_UP.contains(&path)
        || path.starts_with(START_UP[1])
    {
        FunctionKind::System
    } else {
        FunctionKind::Program
    }
}
