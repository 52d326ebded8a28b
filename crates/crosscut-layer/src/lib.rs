#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod arguments;
mod backlog;
mod bounds;
#[allow(unsafe_code)]
#[macro_use]
mod cl;
mod collect;
mod dispatch;
mod enqueue;
mod handles;
mod handover;
#[allow(unsafe_code)]
mod hooks;
#[allow(unsafe_code)]
mod lists;
mod lock;
mod notices;
mod queue;
mod quirks;
#[allow(unsafe_code)]
mod route;
mod times;
mod vendors;

pub use handover::{HandedCommand, HandedQueue};
pub use route::{init_layer, layer_info, wrap_drivers};
pub use vendors::installed_drivers;
