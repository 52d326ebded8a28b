#![doc = include_str!("../README.md")]

mod convert;
mod document;
mod error;
mod event;
mod json;
mod names;
mod notices;
mod python;
mod stream;

pub use document::read;
pub use error::{LARGEST_FILE_BYTES, ReadError};
