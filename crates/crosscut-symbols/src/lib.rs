#![doc = include_str!("../README.md")]

mod contents;
mod debug_file;
mod debuginfod;
mod declaration;
mod dwarf;
mod eh_frame;
mod elf;
mod fortran;
mod frame;
mod go;
mod perf_map;
mod plt;
mod split_dwarf;
mod symbols;
mod table;

pub use elf::OpenError;
pub use frame::Frame;
pub use perf_map::PerfMap;
pub use symbols::Symbols;
