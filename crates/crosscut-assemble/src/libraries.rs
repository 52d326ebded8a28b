//! Tells whose code a function is, from its module and its source file.
//!
//! A module is known by its whole name, less its version: `libm-2.28.so` and `libm.so.6` are both
//! `libm`. A prefix would not do, since a user's program can be called `python_solver`.

use crosscut_trace::{Function, FunctionKind};

/// The name under which the agent is loaded into a program.
pub const AGENT_FILE: &str = "libcrosscut_agent.so";

const SYSTEM: &[&str] = &[
    "libc",
    "ld",
    "libm",
    "libmvec",
    "libpthread",
    "libdl",
    "librt",
    "libstdc++",
    "libc++",
    "libc++abi",
    "libgcc_s",
    "libstd",
    "libffi",
];
const VDSO: &str = "[vdso]";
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
const JVM: &[&str] = &["libjvm"];
/// The crates of Crosscut's that are compiled into programs.
const OWN_CRATES: &[&str] = &[
    "crosscut_capture",
    "crosscut_guest",
    "crosscut_journal",
    "crosscut_layer",
    "crosscut_ranges",
    "crosscut_span",
    "crosscut_tracing",
    "crosscut_unwind",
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
    /// The runtime that the file of this name is.
    pub(crate) fn of(file: &str) -> Option<Self> {
        const KNOWN: [(&[&str], Runtime); 5] = [
            (OPENCL, Runtime::OpenCl),
            (&["libcuda", "libcudart"], Runtime::Untraced("CUDA")),
            (&["libamdhip"], Runtime::Untraced("HIP")),
            (&["libze_loader"], Runtime::Untraced("Level Zero")),
            (JVM, Runtime::Managed("Java")),
        ];
        if is_python(file) {
            return Some(Self::Managed("Python (3.12 and later)"));
        }
        let found = KNOWN.into_iter().find(|(libraries, _)| is_one_of(file, libraries));
        found.map(|(_, runtime)| runtime)
    }
}

/// Whether `file` is one of these shared libraries. After its name may come a version, a word size,
/// or a part such as `-devices-pthread`.
fn is_one_of(file: &str, libraries: &[&str]) -> bool {
    let Some((stem, _)) = file.split_once(".so") else { return false };
    let ends_name = |rest: &str| ["", "32", "64"].contains(&rest) || rest.starts_with(['-', '.']);
    libraries.iter().any(|library| stem.strip_prefix(library).is_some_and(ends_name))
}

/// Such as `python`, `python3.13t` or `libpython3.11.so.1.0`.
fn is_python(file: &str) -> bool {
    let stem = file.split_once(".so").map_or(file, |(stem, _)| stem);
    let version = stem.strip_prefix("libpython").or_else(|| stem.strip_prefix("python"));
    let is_part_of_version = |c: char| c.is_ascii_digit() || ".dmt".contains(c);
    version.is_some_and(|version| version.chars().all(is_part_of_version))
}

pub(crate) fn is_interpreter(file: &str) -> bool {
    is_python(file) || is_one_of(file, JVM)
}

/// Whose code the file of this name holds.
pub(crate) fn kind_of_file(file: &str) -> FunctionKind {
    if file.contains(AGENT_FILE) {
        FunctionKind::Profiler
    } else if is_one_of(file, OPENCL) {
        FunctionKind::Driver
    } else if is_one_of(file, SYSTEM) || file == VDSO || is_interpreter(file) {
        FunctionKind::System
    } else {
        FunctionKind::Program
    }
}

/// Standard libraries, and Crosscut's own crates, are also compiled into programs.
pub(crate) fn kind_in_program(function: &Function) -> FunctionKind {
    // In `<Type as Trait>::method`, the type says whose it is.
    let path = function.name.trim_start_matches(['<', '&']);
    let has_own_name = path.split_once("::").is_some_and(|(root, _)| OWN_CRATES.contains(&root));
    if has_own_name || function.file.as_deref().is_some_and(is_own_source) {
        FunctionKind::Profiler
    } else if function.is_from_standard_library() {
        FunctionKind::System
    } else {
        FunctionKind::Program
    }
}

/// Cargo keeps a crate's code in `NAME/src` or in `NAME-VERSION/src`.
fn is_own_source(file: &str) -> bool {
    let Some((folder, _)) = file.rsplit_once("/src/") else { return false };
    let folder = folder.rsplit('/').next().unwrap_or(folder);
    let name = folder.trim_end_matches(|c: char| !c.is_alphabetic());
    name.starts_with("crosscut-") && OWN_CRATES.contains(&name.replace('-', "_").as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_known_by_its_whole_name_whatever_its_version() {
        use FunctionKind::{Driver, Program, System};
        for (file, kind) in [
            ("libc.so.6", System),
            ("libm-2.28.so", System),
            ("ld-linux-x86-64.so.2", System),
            ("libstd-8f2a41.so", System),
            ("python3.13t", System),
            ("libpython3.11.so.1.0", System),
            ("libpocl-devices-pthread.so", Driver),
            ("libamdocl64.so", Driver),
            ("python_solver", Program),
            ("libpython_bridge.so", Program),
            ("libpocl_helpers.so", Program),
            ("libffield.so", Program),
            ("libm-solver", Program),
        ] {
            assert_eq!(kind_of_file(file), kind, "{file}");
        }
    }
}
