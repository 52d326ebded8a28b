//! Tells whose code a function is, from its module and its source file.

use std::path::Path;

use crosscut_libraries::{is_jvm, is_one_of, is_system};
use crosscut_trace::{Function, FunctionKind};

/// The name under which the agent is loaded into a program.
pub const AGENT_FILE: &str = "libcrosscut_agent.so";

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
const CUDA: &[&str] =
    &["libcuda", "libcudart", "libcupti", "libnvidia-ptxjitcompiler", "libnvidia-nvvm"];
/// How the C symbols begin of a CUDA runtime that is linked into the program.
const STATIC_CUDA_PREFIXES: &[&str] = &[
    "libcudart_static_",
    "__cuda",
    "cudaDevice",
    "cudaEvent",
    "cudaFree",
    "cudaGraph",
    "cudaHost",
    "cudaLaunch",
    "cudaMalloc",
    "cudaMem",
    "cudaSetDevice",
    "cudaStream",
];
/// The crates of Crosscut's that are compiled into programs.
const OWN_CRATES: &[&str] = &[
    "crosscut_capture",
    "crosscut_counters",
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
    /// NVIDIA's OpenCL driver, which loads CUDA's.
    NvidiaOpenCl,
    CudaDriver,
    Cudart,
    /// A device API that is not traced.
    Untraced(&'static str),
    /// A language whose frames need `--runtime-stacks`.
    Managed(&'static str),
}

impl Runtime {
    /// The runtime that the file of this name is.
    pub(crate) fn of(file: &str) -> Option<Self> {
        const KNOWN: [(&[&str], Runtime); 6] = [
            (&["libnvidia-opencl"], Runtime::NvidiaOpenCl),
            (OPENCL, Runtime::OpenCl),
            (&["libcuda"], Runtime::CudaDriver),
            (&["libcudart"], Runtime::Cudart),
            (&["libamdhip"], Runtime::Untraced("HIP")),
            (&["libze_loader"], Runtime::Untraced("Level Zero")),
        ];
        if is_jvm(file) {
            return Some(Self::Managed("Java"));
        }
        let found = KNOWN.into_iter().find(|(libraries, _)| is_one_of(file, libraries));
        found.map(|(_, runtime)| runtime)
    }
}

/// Whose code the file of this name holds.
pub(crate) fn kind_of_file(file: &str) -> FunctionKind {
    if file.contains(AGENT_FILE) {
        FunctionKind::Profiler
    } else if is_one_of(file, OPENCL) || is_one_of(file, CUDA) {
        FunctionKind::Driver
    } else if is_system(file) {
        FunctionKind::System
    } else {
        FunctionKind::Program
    }
}

/// Whether `path` is a shared library of the system's, of a Python package or of a conda environment.
/// An installed executable is not one: it is the program that is being profiled.
pub(crate) fn is_installed(path: &Path) -> bool {
    const SYSTEM_FOLDERS: [&str; 4] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];
    let is_library = path.file_name().is_some_and(|name| name.to_string_lossy().contains(".so"));
    let is_package_folder = |folder: &Path| {
        folder.ends_with("site-packages")
            || folder.ends_with("dist-packages")
            || folder.ends_with("lib-dynload")
            || (folder.ends_with("lib") && folder.with_file_name("conda-meta").is_dir())
    };
    let is_of_system = SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder));
    is_library && (is_of_system || path.ancestors().any(is_package_folder))
}

/// Standard libraries, the runtimes of CUDA and Go, and Crosscut's own crates are also compiled into programs.
pub(crate) fn kind_in_program(function: &Function) -> FunctionKind {
    // In `<Type as Trait>::method`, the type says whose it is.
    let path = function.name.trim_start_matches(['<', '&']);
    let has_own_name = path.split_once("::").is_some_and(|(root, _)| OWN_CRATES.contains(&root));
    if has_own_name || function.file.as_deref().is_some_and(is_own_source) {
        FunctionKind::Profiler
    } else if is_cuda_runtime(function) {
        FunctionKind::Driver
    } else if function.is_from_standard_library() || function.name.starts_with("runtime.") {
        FunctionKind::System
    } else {
        FunctionKind::Program
    }
}

/// `nvcc` links the runtime statically by default, and writes a stub for each kernel's launch. The
/// runtime has no debug information, which tells it from a function that its author named alike.
fn is_cuda_runtime(function: &Function) -> bool {
    let has_prefix = |prefix: &&str| function.name.starts_with(prefix);
    let is_c_symbol = !function.name.contains(['(', ':']);
    function.name.starts_with("__device_stub__")
        || match &function.file {
            Some(file) => file.ends_with("/cuda_runtime.h"),
            None => is_c_symbol && STATIC_CUDA_PREFIXES.iter().any(has_prefix),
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
    fn a_library_is_installed_by_its_folder_and_a_program_never() {
        for (path, expected) in [
            ("/usr/lib/x86_64-linux-gnu/libz.so.1", true),
            ("/srv/env/lib/python3.12/site-packages/numpy/_umath.cpython-312.so", true),
            ("/usr/lib/solver/solver", false),
            ("/usr/library/libsolver.so", false),
            ("/srv/solver/build/lib/libsolver.so", false),
        ] {
            assert_eq!(is_installed(Path::new(path)), expected, "{path}");
        }
    }

    #[test]
    fn a_static_cuda_runtime_is_the_driver_s_and_a_function_named_alike_is_not() {
        use FunctionKind::{Driver, Program};
        for (name, file, kind) in [
            ("libcudart_static_4d8b33a106dceb3c", None, Driver),
            ("cudaLaunchKernel", None, Driver),
            ("cudaLaunchKernel<char>", Some("/opt/cuda/include/cuda_runtime.h"), Driver),
            ("__device_stub__Z5saxpyPf(float*)", Some("/tmp/app.cudafe1.stub.c"), Driver),
            ("cudaMemcpyChecked", Some("/src/app.cu"), Program),
            ("cudaMemcpyChecked(void*)", None, Program),
        ] {
            let mut function = Function::new(name, "app");
            function.file = file.map(String::from);
            assert_eq!(kind_in_program(&function), kind, "{name}");
        }
    }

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
            ("libcudart-a1b2c3d4.so.12", Driver),
            ("libcupti.so.13", Driver),
            ("libcuda_helpers.so", Program),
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
