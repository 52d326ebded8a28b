#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod fields;
mod layer;

pub use layer::{CrosscutLayer, layer};
