#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod agent;
#[allow(unsafe_code)]
mod child;
mod environment;
mod error;
#[allow(unsafe_code)]
mod host;
#[allow(unsafe_code)]
mod inherited;
mod job;
mod monitor;
mod notebook;
mod options;
mod perf_maps;
mod rank;
mod recording;
mod recover;
mod sampling;
#[allow(unsafe_code)]
mod signals;
mod storage;

pub use crosscut_layer::{HandedCommand, HandedQueue};
pub use error::Error;
pub use job::Job;
pub use options::Options;
pub use recording::Recording;
pub use recover::recover;
pub use storage::Saved;
