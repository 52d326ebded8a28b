#![doc = include_str!("../README.md")]
#![no_std]

extern crate alloc;

mod error;
mod level;

pub use error::UnknownVerbosity;
pub use level::ProfilingVerbosity;
