#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod assemble;
mod blocks;
mod clock_lead;
mod cross_stream;
mod cuda;
mod damage;
mod dependencies;
mod details;
mod device_clock;
mod devices;
mod interner;
mod labels;
mod libraries;
mod module;
mod notices;
mod packed_set;
mod paged;
mod process_table;
mod python;
mod raw_outcome;
mod recorder;
mod rows;
mod schedule;
mod scopes;
mod scratch;
mod spool;
mod streams;
mod symbolizer;
mod tables;
mod thread_decoder;
mod thread_states;
mod timeline;
mod truncation;
mod unnamed;
mod wakers;
mod window;

pub use assemble::{Assembled, Overflow, Sources, assemble};
pub use libraries::AGENT_FILE;
pub use module::perf_map_path;
pub use recorder::launch_of;
pub use spool::SpooledEvents;
