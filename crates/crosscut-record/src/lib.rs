#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod agent;
mod assembly;
#[allow(unsafe_code)]
mod child;
#[allow(unsafe_code)]
mod descriptors;
mod early_save;
mod environment;
mod error;
#[allow(unsafe_code)]
mod host;
#[allow(unsafe_code)]
mod inherited;
mod job;
#[allow(unsafe_code)]
mod job_control;
mod monitor;
mod note_writer;
mod notices;
mod options;
mod output;
mod perf_maps;
mod processes;
mod rank;
mod read_ahead;
mod recording;
mod recover;
mod sampling;
#[allow(unsafe_code)]
mod signals;
mod storage;
mod users;

pub use crosscut_layer::{HandedCommand, HandedQueue};
pub use error::Error;
pub use job::Job;
pub use options::Options;
pub use recording::Recording;
pub use recover::{recover, recover_without_events};
pub use storage::Saved;
