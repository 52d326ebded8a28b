//! Noticing that the process has forked.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::Error;

static FORKED: AtomicBool = AtomicBool::new(false);

/// From now on, [`check`] fails in a forked child.
pub(super) fn watch() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            FORKED.store(true, Relaxed);
        }
        static WATCHING: AtomicBool = AtomicBool::new(false);
        if !WATCHING.swap(true, Relaxed) {
            // SAFETY: the handler only stores to an atomic.
            unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        }
    }
}

/// Comes before every lock, because a child can inherit one that is held for ever.
#[inline]
pub(super) fn check() -> Result<(), Error> {
    if FORKED.load(Relaxed) { Err(Error::Forked) } else { Ok(()) }
}
