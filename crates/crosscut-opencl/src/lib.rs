#![doc = include_str!("../README.md")]

mod brackets;
mod codes;
mod fit;
mod generated;
mod line;
#[cfg(feature = "link")]
#[allow(unsafe_code)]
mod link;
mod nanos;
mod profiling_command;
mod times;

pub use brackets::{Brackets, NoClock};
pub use codes::{CommandType, ErrorCode};
pub use fit::{ClockFit, Estimate};
pub use nanos::{DeviceNanos, HostNanos};
pub use profiling_command::{ProfilingCommand, UnknownProfilingCommand};
pub use times::{Backwards, EventTimes};
