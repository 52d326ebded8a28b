//! Keeps the journal from growing while recording is paused.
//!
//! CUPTI goes on delivering after `--duration` is over, for as long as the program runs. Records
//! cannot simply be ignored then, since those of the last recorded launches are still to come.
//! Correlation IDs rise, so the first that was passed over tells the two apart.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crosscut_journal::Journal;

const NONE: u64 = u64::MAX;

/// The correlation ID of the first call of the present pause.
static FIRST_PASSED_OVER: AtomicU64 = AtomicU64::new(NONE);

/// Whether to journal the call that has this ID.
#[inline]
pub(crate) fn wants_call(journal: &Journal, correlation: u32) -> bool {
    let is_paused = journal.is_paused();
    let was_paused = FIRST_PASSED_OVER.load(Relaxed) != NONE;
    if is_paused != was_paused {
        FIRST_PASSED_OVER.store(if is_paused { correlation.into() } else { NONE }, Relaxed);
    }
    !is_paused
}

/// Whether to journal a record that belongs to the call that has this ID.
#[inline]
pub(crate) fn wants_record(journal: &Journal, correlation: u32) -> bool {
    /// Threads can begin their calls in another order than they got their IDs.
    const OVERTAKEN: u32 = 1024;
    /// No more calls than this are made while one's command is on its way.
    const PENDING: u32 = 1 << 24;
    match FIRST_PASSED_OVER.load(Relaxed) {
        NONE => true,
        _ if !journal.is_paused() => true,
        first => (first as u32).wrapping_add(OVERTAKEN).wrapping_sub(correlation) < PENDING,
    }
}
