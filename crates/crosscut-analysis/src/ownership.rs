//! Tells the program's own functions from those of libraries, bindings and runtimes.
//!
//! A function's module and source file decide, since a user may give a function any name. The
//! exceptions are names that a standard reserves, which matter where there is no debug information.

mod python;

use crosscut_trace::{Function, FunctionKind};

/// The headers of OpenCL's C++ bindings.
const BINDING_HEADERS: [&str; 3] = ["/CL/cl.hpp", "/CL/cl2.hpp", "/CL/opencl.hpp"];
/// The Rust bindings of OpenCL and CUDA, whose sources cargo keeps in a folder `NAME-VERSION`.
const BINDING_CRATES: [&str; 6] = ["cl3", "opencl3", "ocl", "ocl-core", "cudarc", "cust"];
/// The native halves of bindings, and interpreters' bridges to C, up to the first dot.
const BINDING_MODULES: [&str; 3] = ["_cl", "_ctypes", "_cffi_backend"];
/// Libraries that are known by their name up to the first dot, dash or underscore.
const BINDING_LIBRARIES: [&str; 12] = [
    "libffi",
    "libJOCL",
    "libc10",
    "libcublas",
    "libcublasLt",
    "libcudnn",
    "libcufft",
    "libcusolver",
    "libcusparse",
    "libnccl",
    "libnvinfer",
    "libtorch",
];
const JAVA_PACKAGES: [&str; 5] = ["java.", "javax.", "jdk.", "sun.", "org.jocl."];
const MPI_LIBRARIES: [&str; 7] =
    ["libmpi", "libmpich", "libmpicxx", "libmpifort", "libopen-pal", "libopen-rte", "libpmix"];
/// The parts of MPI libraries, such as `libmpi_mpifh`.
const MPI_PARTS: [&str; 5] =
    ["libmpi_cxx", "libmpi_mpifh", "libmpi_usempi", "libmpi_cray", "libmpi_gnu"];

/// Whether a function is one that the program's author would call theirs. Otherwise its caller is
/// the one to change.
pub(crate) fn is_own(function: &Function) -> bool {
    match function.kind {
        FunctionKind::Program => {
            let is_compiled_in_binding = match &function.file {
                Some(file) => is_binding_source(file),
                None => is_in_binding_crate(&function.name),
            };
            !function.is_installed
                && !function.is_from_standard_library()
                && !is_compiled_in_binding
                && !is_binding_module(&function.module)
        }
        FunctionKind::Managed => python::is_own(function) && !is_java_runtime(&function.name),
        _ => false,
    }
}

/// Whether Python compiled a function from a string, as it does for `exec` and for `python -c`.
pub(crate) fn is_from_string(function: &Function) -> bool {
    function.file.as_deref() == Some("<string>")
}

/// Whether a name is one of the JVM's own stubs, or a method of its library or of a binding. A Java
/// method has no module but its package, which is part of its name.
fn is_java_runtime(name: &str) -> bool {
    let method = name.split('(').next().and_then(|it| it.rsplit(' ').next()).unwrap_or_default();
    let is_stub =
        name == "Interpreter" || name.starts_with("StubRoutines") || name.ends_with("_Java");
    is_stub || JAVA_PACKAGES.iter().any(|package| method.starts_with(package))
}

fn is_binding_source(file: &str) -> bool {
    let is_binding_crate = |folder: &str| {
        folder.rsplit_once('-').is_some_and(|(name, version)| {
            BINDING_CRATES.contains(&name) && version.starts_with(|c: char| c.is_ascii_digit())
        })
    };
    BINDING_HEADERS.iter().any(|header| file.ends_with(header))
        || file.split('/').any(is_binding_crate)
}

/// Without debug information, only its path tells which crate a Rust function is from.
fn is_in_binding_crate(name: &str) -> bool {
    let root =
        name.trim_start_matches('<').split_once("::").map(|(root, _)| root.replace('_', "-"));
    root.is_some_and(|root| BINDING_CRATES.contains(&&*root))
}

fn is_binding_module(module: &str) -> bool {
    let up_to = |separators: &[char]| module.split(separators).next().unwrap_or_default();
    BINDING_MODULES.contains(&up_to(&['.'])) || BINDING_LIBRARIES.contains(&up_to(&['.', '-', '_']))
}

/// The MPI standard reserves its prefixes, which finds a copy that is linked statically.
pub(crate) fn is_mpi(function: &Function) -> bool {
    let library = function.module.split_once(".so").map_or("", |(library, _)| library);
    ["MPI_", "PMPI_"].iter().any(|prefix| function.name.starts_with(prefix))
        || MPI_LIBRARIES.contains(&library)
        || MPI_PARTS.iter().any(|part| library.starts_with(part))
}
