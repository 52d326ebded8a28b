#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

#[allow(unsafe_code)]
mod buffers;
#[allow(unsafe_code)]
mod callback;
#[allow(unsafe_code)]
mod cupti;
#[allow(unsafe_code)]
mod driver;
#[allow(unsafe_code)]
mod fields;
#[allow(unsafe_code)]
mod flush;
mod functions;
mod kernel_names;
mod layout;
#[allow(unsafe_code)]
mod linker;
mod locate;
mod notices;
mod pause;
#[allow(unsafe_code)]
mod records;
mod start;

pub use locate::cupti_candidates;
pub use start::initialize;
