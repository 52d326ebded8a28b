//! Stops a panic before it reaches the program.

use std::panic::{self, AssertUnwindSafe};

/// Runs `work`, and gives `None` if it panics.
///
/// A panic that reached a function called from C would abort the program. What `work` left half
/// done can only cost measurements, and the agent's panic hook has the trace say so.
#[inline(always)]
pub fn catching_panics<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}
