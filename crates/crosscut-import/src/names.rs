//! Gives each call and range one name, whichever tool recorded it and in whichever run.

mod call;
mod range;

pub use self::{
    call::CallName,
    range::{RangeName, without_addresses},
};
