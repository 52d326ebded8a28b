#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod assemble;
mod census;
mod code;
mod gather;
mod labels;
mod libraries;
mod notes;
mod rows;
mod scopes;
mod tables;
mod tenant;
mod timeline;
mod timing;

pub use assemble::{Sources, assemble};
pub use code::perf_map_path;
pub use libraries::AGENT_FILE;
pub use notes::launch_of;
