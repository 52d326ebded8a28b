#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod exports;
mod frames;
mod function;
mod interleave;
mod interpreter;
mod layout;
mod lines;
mod memory;
mod notices;
#[allow(unsafe_code)]
mod own;
#[allow(unsafe_code)]
mod own_memory;
mod text;
mod threads;

pub use frames::PythonStack;
pub use function::Function;
pub use interleave::{Frame, Staleness};
pub use interpreter::Interpreter;
pub use memory::Memory;
pub use notices::{memory_refused, stacks_unread};
pub use own::OwnPython;
