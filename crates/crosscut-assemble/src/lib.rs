#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod assemble;
mod census;
mod clock_lead;
mod code;
mod damage;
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
mod truncation;

pub use assemble::{Assembled, Sources, assemble};
pub use code::perf_map_path;
pub use libraries::AGENT_FILE;
pub use notes::launch_of;
