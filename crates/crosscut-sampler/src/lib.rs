#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod blocked;
mod files;
mod notices;
mod observation;
mod perf;
mod polling;
mod records;
#[allow(unsafe_code)]
mod rings;
mod switches;
mod system_call;
mod timer;
mod tree;
mod truncation;
mod waiting;

pub use files::Files;
pub use observation::{Blocked, Change, Observation, Sample, Sampler};
pub use perf::{PerfSampler, Refusal, Target, Trigger};
pub use timer::TimerSampler;
pub use truncation::Truncation;
