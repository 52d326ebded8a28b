#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod arguments;
mod backlog;
mod bounds;
#[allow(unsafe_code)]
#[macro_use]
mod cl;
mod collect;
mod handover;
#[allow(unsafe_code)]
mod hooks;
#[allow(unsafe_code)]
mod lists;
mod observe;
mod queue;
mod quirks;
#[allow(unsafe_code)]
mod route;
mod sites;
mod vendors;

pub use handover::{HandedCommand, HandedQueue};
pub use route::{init_layer, layer_info, wrap_drivers};
pub use vendors::installed_drivers;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock here is held across a driver call, or across anything that can panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
