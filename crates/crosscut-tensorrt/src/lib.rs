#![doc = include_str!("../README.md")]

mod build_log;
mod content;
mod error;
mod import;
mod join;
mod json;
mod layer_info;
mod log;
mod millis;
mod notices;
mod one_line;
mod profile;
mod table;
mod times;

pub use error::ImportError;
pub use import::Import;
