//! The program's code, as stacks name it.

use serde::{Deserialize, Serialize};

use crate::Id;

row! {
    /// A function. Equal names in different modules are different functions.
    pub struct Function {
        /// Its demangled name or, without symbols, `module+0xADDRESS`.
        pub name: String,
        /// The file name of its executable or library.
        pub module: String,
        ..
        /// Its source file.
        pub file: Option<String>,
        /// Whose code it is.
        pub kind: FunctionKind,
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
    /// Not code: the root of each stack that could not be walked to its thread's start.
    Truncated,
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
