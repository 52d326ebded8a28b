#![doc = include_str!("../README.md")]

mod operator;
mod work;

pub use operator::OperatorRange;
pub use work::{HostMemory, Work, blocks_its_caller};
