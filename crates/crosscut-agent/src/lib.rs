#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

#[allow(unsafe_code)]
mod entry_points;
