#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

#[allow(unsafe_code)]
mod attributes;
#[allow(unsafe_code)]
mod callbacks;
mod ranges;
mod registered;

pub use callbacks::{GetExportTable, initialize};
