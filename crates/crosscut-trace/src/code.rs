//! The program's code, as stacks name it.

use serde::{Deserialize, Serialize};

use crate::Id;

row! {
    /// A function. It is known by its name, module, source file and first line together.
    pub struct Function {
        /// Its demangled name or, without symbols, `module+0xADDRESS`.
        pub name: String,
        /// The file name of its executable or library.
        pub module: String,
        ..
        /// The source file that defines it.
        pub file: Option<String>,
        /// Whose code it is.
        pub kind: FunctionKind,
        /// The line on which it begins, where only that tells it from others of its name and file.
        #[serde(skip)]
        pub first_line: Option<u32>,
        /// Whether its module is a library that a package manager installed.
        #[serde(skip)]
        pub is_installed: bool,
    }
}

/// What the paths of the C, C++ and Rust standard libraries' sources contain.
const STANDARD_FOLDERS: [&str; 4] =
    ["/include/c++/", "/sysdeps/", "/lib/rustlib/src/rust/", "/libstdc++-v3/"];
/// Where rustc says that the standard library and its own dependencies were compiled.
const RUST_ROOTS: [&str; 2] = ["/rustc/", "/rust/deps/"];

impl Function {
    /// Whether it is a standard library's, though it may have been compiled into the program.
    ///
    /// Its source file decides. Without one, only a name that its language reserves does: a C++
    /// program may have a namespace `core`, but none called `std`.
    pub fn is_from_standard_library(&self) -> bool {
        match &self.file {
            Some(file) => {
                STANDARD_FOLDERS.iter().any(|folder| file.contains(folder))
                    || RUST_ROOTS.iter().any(|root| file.starts_with(root))
            }
            None => is_reserved(&self.name),
        }
    }
}

fn is_reserved(name: &str) -> bool {
    // A C++ template's name follows its return type. In Rust's `<Type as Trait>::method`, the type
    // says whose it is.
    let path = match name.strip_prefix('<') {
        Some(implementer) => implementer.trim_start_matches('&').trim_start_matches("dyn "),
        None => name.split(['<', '(']).next().and_then(|it| it.rsplit(' ').next()).unwrap_or(name),
    };
    // Only C++ spells out a function's parameters.
    let is_cpp = name.trim_end_matches(['&', ' ']).trim_end_matches(" const").ends_with(')');
    match path.split_once("::") {
        Some(("std" | "__gnu_cxx", _)) => true,
        Some(("core" | "alloc", _)) => !is_cpp,
        _ => name == "_start" || name.starts_with("__libc_") || name.starts_with("__rust_"),
    }
}

/// Whose code a function is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FunctionKind {
    /// The program's, or one of its libraries'.
    #[default]
    Program,
    /// The C, C++ or Rust standard library's, or the dynamic linker's.
    System,
    /// The device driver's or its loader's.
    Driver,
    /// A device kernel that a CPU driver compiled.
    Kernel,
    /// Crosscut's own, inside the program.
    Profiler,
    /// Named by a language runtime, such as a Python function or a Java method.
    Managed,
    /// Not code: the root of each stack that could not be walked to its thread's start, or the frame
    /// beneath that root that names the thread.
    Truncated,
    /// The system call in which a thread was blocked, named like `sys_read`.
    SystemCall,
}

row! {
    /// One frame: a place in a function.
    #[derive(Copy)]
    pub struct Location {
        /// The function.
        pub function: Id<Function>,
        ..
        /// The line in the function's file.
        pub line: Option<u32>,
        /// 0 for a real frame; otherwise how many inlined calls deep it lies in one.
        pub inline_depth: u16,
    }
}
