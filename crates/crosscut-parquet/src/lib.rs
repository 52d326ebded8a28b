#![doc = include_str!("../README.md")]

mod column;
mod context;
mod error;
mod folder;
mod table;
mod tables;
mod write;

pub use error::Error;
pub use write::{Written, write};
