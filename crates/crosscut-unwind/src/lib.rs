#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod blocked;
mod image;
mod maps;
#[allow(unsafe_code)]
mod own;
#[allow(unsafe_code)]
mod registers;
mod signed_returns;
mod space;
mod storage;
mod tables;
mod walk;

pub use image::Image;
pub use maps::Mapping;
pub use own::{OwnStack, library_paths, own_stack_bounds};
pub use registers::Registers;
pub use space::AddressSpace;
pub use tables::FileStamp;
pub use walk::{Truncation, Walker};
