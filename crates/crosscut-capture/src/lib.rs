#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod calls;
mod definitions;
mod operation;
mod site;

pub use calls::{
    awaited, begin_call, begin_enqueue, end_call, end_enqueue, host_call, note, outcome, recording,
    wants_detail,
};
pub use operation::{KernelName, Operation, Queue};
pub use site::wants_names;
