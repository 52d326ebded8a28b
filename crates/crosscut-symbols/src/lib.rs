#![doc = include_str!("../README.md")]

mod contents;
mod debug_file;
mod declaration;
mod dwarf;
mod eh_frame;
mod elf;
mod frame;
mod perf_map;
mod plt;
mod symbols;
mod table;

pub use elf::OpenError;
pub use frame::Frame;
pub use perf_map::PerfMap;
pub use symbols::Symbols;
