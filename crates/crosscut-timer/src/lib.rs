#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

#[allow(unsafe_code)]
mod real;
mod sample_buffer;
#[allow(unsafe_code)]
mod signal_stack;
mod slots;
#[allow(unsafe_code)]
mod timers;
#[allow(unsafe_code)]
pub mod wrappers;

pub use sample_buffer::{BUFFER_VARIABLE, Incident, Sample, SampleBuffer};
pub use timers::start;
