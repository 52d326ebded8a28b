//! Tells a Python program's own functions from those of its framework and its standard library.
//!
//! Whatever is installed, in `site-packages` or with Python itself, is a library's. But PyTorch's
//! profiler writes paths relative to `sys.path`, which hides that. There the top-level package decides,
//! and a library that is not listed here, such as a collection of models, counts as the program's.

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
    let is_generated = ["<frozen ", "<generated"].iter().any(|it| file.starts_with(it))
        || file.contains("/torchinductor_");
    let is_library = |name: &str| FRAMEWORKS.contains(&name) || STANDARD.contains(&name);
    let package = file.split('/').next().unwrap_or(file).trim_end_matches(".py");
    !is_generated && !is_library(package) && !file.split('/').any(is_search_folder)
}

fn is_search_folder(folder: &str) -> bool {
    let version = folder.strip_prefix("python3.").map(|it| it.trim_end_matches('t'));
    ["site-packages", "dist-packages"].contains(&folder)
        || version.is_some_and(|minor| minor.parse::<u8>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_or_else_the_top_level_package_decides() {
        for (file, expected) in [
            ("torch/nn/modules/linear.py", false),
            ("/opt/env/lib/python3.7/site-packages/torch/nn/functional.py", false),
            ("/opt/env/lib/python3.12/site-packages/tinygrad/tensor.py", false),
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
