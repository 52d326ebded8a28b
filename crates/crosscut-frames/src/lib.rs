#![doc = include_str!("../README.md")]

mod category;
mod frame;
#[cfg(feature = "fxprof-0_8")]
pub mod fxprof_0_8;
mod stack_table;

pub use category::{Category, CategoryColor, CategoryPair};
pub use frame::{Frame, FrameFlags, FrameInfo, Module};
pub use stack_table::{StackId, StackTable};
