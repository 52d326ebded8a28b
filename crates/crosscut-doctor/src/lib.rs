#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod check;
mod counters;
mod cuda;
mod papi_options;
#[allow(unsafe_code)]
mod probe;
mod trial;

pub use check::Check;
pub use counters::counters;
pub use cuda::{cuda_self_test, probe_cuda};
pub use probe::probe;
pub use trial::trial_recording;
