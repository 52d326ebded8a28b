//! Gives each thing one name, whichever tool recorded it and in whichever run.

mod call;
mod range;
mod work;

pub(crate) use self::work::blocks_its_caller;
pub use self::{
    call::CallName,
    range::{RangeName, without_addresses},
    work::{HostMemory, Work},
};
