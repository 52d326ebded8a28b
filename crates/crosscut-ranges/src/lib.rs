#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod counts;
mod label;
mod notices;
mod write;

pub use crosscut_journal::{Label, SpanId, is_on};
pub use label::LabelCache;
pub use write::{begin, describe, end, mark, resume, wants_fields, wants_ranges};
