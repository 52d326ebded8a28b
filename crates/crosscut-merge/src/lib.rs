#![doc = include_str!("../README.md")]

mod alignment;
mod error;
mod events;
mod input;
mod merge;
mod ranks;
mod run;
mod sampling;
mod tables;

pub use alignment::Alignment;
pub use error::MergeError;
pub use merge::Merge;
