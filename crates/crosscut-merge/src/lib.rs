#![doc = include_str!("../README.md")]

mod alignment;
mod clocks;
mod error;
mod input;
mod merge;
mod notices;
mod ranks;
mod run;
mod sampling;

pub use alignment::Alignment;
pub use error::MergeError;
pub use merge::Merge;
