//! Tells a Python program's own functions from those of its framework and its standard library.
//!
//! The top-level package decides. PyTorch's profiler writes paths relative to `sys.path`, so there
//! the package is a path's first part. A library that is not listed here, such as a collection of
//! models, counts as the program's.

use crosscut_trace::Function;

/// The packages through which programs reach a device.
const FRAMEWORKS: [&str; 4] = ["pyopencl", "torch", "triton", "numpy"];

/// The parts of the standard library that are written in Python and run in a program's main loop.
const STANDARD: [&str; 37] = [
    "_collections_abc",
    "_weakrefset",
    "abc",
    "asyncio",
    "collections",
    "concurrent",
    "contextlib",
    "copy",
    "copyreg",
    "dataclasses",
    "enum",
    "functools",
    "genericpath",
    "importlib",
    "inspect",
    "json",
    "linecache",
    "logging",
    "multiprocessing",
    "os",
    "pathlib",
    "pickle",
    "posixpath",
    "queue",
    "random",
    "re",
    "runpy",
    "selectors",
    "socket",
    "subprocess",
    "tempfile",
    "threading",
    "traceback",
    "typing",
    "typing_extensions",
    "warnings",
    "weakref",
];

/// A function of another language is not ruled out.
pub(super) fn is_own(function: &Function) -> bool {
    let Some(file) = &function.file else {
        // No Python function can have such a name: these are C's functions, and PyTorch's modules.
        return !["<built-in ", "nn.Module: "].iter().any(|it| function.name.starts_with(it));
    };
    let is_generated = file.starts_with("<frozen ") || file.contains("/torchinductor_");
    let is_library = |name: &str| FRAMEWORKS.contains(&name) || STANDARD.contains(&name);
    !is_generated && !package(file).is_some_and(is_library)
}

/// The top-level package or module, if the path shows it.
fn package(file: &str) -> Option<&str> {
    let is_search_folder = |folder: &str| {
        let version = folder.strip_prefix("python3.").map(|it| it.trim_end_matches('t'));
        ["site-packages", "dist-packages"].contains(&folder)
            || version.is_some_and(|minor| minor.parse::<u8>().is_ok())
    };
    let outermost = file.rsplit('/').take_while(|part| !is_search_folder(part)).last()?;
    Some(outermost.strip_suffix(".py").unwrap_or(outermost))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_level_package_decides() {
        for (file, expected) in [
            ("torch/nn/modules/linear.py", false),
            ("/opt/env/lib/python3.7/site-packages/torch/nn/functional.py", false),
            ("/usr/lib/python3.12/threading.py", false),
            ("multiprocessing/spawn.py", false),
            ("<frozen os>", false),
            ("train.py", true),
            ("transformers/models/bert/modeling_bert.py", true),
            ("/srv/torch/queue.py", true),
            ("models/torch/layers.py", true),
        ] {
            let mut function = Function::new("f", "[python]");
            function.file = Some(file.into());
            assert_eq!(is_own(&function), expected, "{file}");
        }
    }
}
