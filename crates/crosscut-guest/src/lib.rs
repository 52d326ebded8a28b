#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

#[allow(unsafe_code)]
mod own_stack;
mod panics;
#[allow(unsafe_code)]
mod thread_state;

pub use own_stack::on_own_stack;
pub use panics::catching_panics;
pub use thread_state::{preserving_errno, without_cancellation};
