#![doc = include_str!("../README.md")]

mod categories;
pub mod chrome;
mod devices;
pub mod firefox;
pub mod folded;
mod frames;
pub mod html;
mod overview;
pub mod pprof;
mod profile;
mod stacks;
mod tables;
pub mod text;
mod timeline;

pub use profile::{NotMeasured, Profile, Weight};
