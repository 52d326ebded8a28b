#![doc = include_str!("../README.md")]

mod backward;
mod calls;
mod clock;
mod commands;
mod events;
mod finish;
mod format;
mod input;
mod names;
mod nesting;
mod notices;
mod numbered;
mod places;
mod sweep;
mod timeline;

pub use crosscut_names::{HostMemory, Work};
pub use events::{
    ApiCall, CpuSample, DeviceCommand, Frame, Instant, Interval, Link, Range, RangeKind,
};
pub use format::{Format, Unsupported, holds_original};
pub use input::{Input, describe_read_error};
pub use names::{CallName, RangeName, without_addresses};
pub use notices::left_out;
pub use places::UNNAMED;
pub use timeline::{ThreadKey, Timeline};
