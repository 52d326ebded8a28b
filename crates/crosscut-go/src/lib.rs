#![doc = include_str!("../README.md")]

mod table;
mod values;

pub use table::{Function, FunctionTable, SECTION_NAMES};
