#![doc = include_str!("../README.md")]

mod call_tree;
mod categories;
pub mod chrome;
mod clip;
mod devices;
pub mod firefox;
pub mod folded;
mod frames;
pub mod html;
mod origin;
mod overview;
pub mod pprof;
mod profile;
mod stacks;
mod tables;
pub mod text;
mod timeline;

pub use profile::{NotMeasured, Profile, ProfileError, Weight};
