#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

#[allow(unsafe_code)]
mod real;
#[allow(unsafe_code)]
mod signal_stack;
mod slots;
#[allow(unsafe_code)]
mod timers;
mod tray;
#[allow(unsafe_code)]
pub mod wrappers;

pub use timers::start;
pub use tray::{Notice, Sample, TRAY_VARIABLE, Tray};
