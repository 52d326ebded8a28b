//! Takes the layer's locks.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock here is held across a driver call, or across anything that can panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
