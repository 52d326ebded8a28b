#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod counter;
mod profiler;

pub use counter::{Counter, CounterError};
pub use profiler::Profiler;
