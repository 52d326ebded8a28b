#![doc = include_str!("../README.md")]

mod cuda;
mod database;
mod error;
mod export;
mod global_id;
mod notices;
mod nvtx;
mod places;
mod samples;

pub use error::ReadError;
pub use export::{open, read};
