//! The edge between safe code and libpapi.
//!
//! Beyond this module nothing is `unsafe`: it offers only calls that cannot crash.

#![allow(unsafe_code)]

mod api;
mod call;
mod fork;
mod library;
mod namespace;

pub(crate) use call::{Call, SetHandle};
pub(crate) use library::Library;
