#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod batch;
mod blocked;
mod files;
mod late_frames;
mod memory;
mod notices;
mod observation;
mod pace;
mod perf;
mod polling;
mod proc;
mod python;
mod rate;
mod records;
#[allow(unsafe_code)]
mod rings;
mod switches;
mod system_call;
mod timer;
mod tree;
mod truncation;
mod waiting;

pub use crosscut_python::{Frame, Function};
pub use files::Files;
pub use observation::{Blocked, Change, Observation, Sample, Sampler};
pub use perf::{PerfSampler, Refusal, Target, Trigger};
pub use timer::TimerSampler;
pub use truncation::Truncation;
