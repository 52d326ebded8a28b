#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod blocked;
mod cfi;
mod guess;
mod image;
mod known_stacks;
mod maps;
#[allow(unsafe_code)]
mod own;
mod rebuild;
#[allow(unsafe_code)]
mod registers;
mod rule;
mod signal_frame;
mod signed_returns;
mod space;
mod stack;
mod storage;
mod tables;
mod walk;

pub use image::Image;
pub use maps::Mapping;
pub use own::{OwnStack, library_paths, own_stack_bounds};
pub use rebuild::rebuild_file;
pub use registers::Registers;
pub use space::AddressSpace;
pub use stack::Stack;
pub use tables::FileStamp;
pub use walk::{Truncation, Walker};
