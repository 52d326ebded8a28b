#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

#[allow(unsafe_code)]
mod attributes;
#[allow(unsafe_code)]
mod callbacks;
mod decode;
#[allow(unsafe_code)]
mod extension;
mod notices;
#[allow(unsafe_code)]
mod payloads;
mod ranges;
mod registered;
mod registry;
mod schema;

pub use callbacks::{GetExportTable, initialize};
pub use extension::{ExtensionModule, initialize_extension};
