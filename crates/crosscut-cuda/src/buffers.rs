//! Lends CUPTI the buffers that it fills with records, and reads them when they come back.
//!
//! CUPTI calls both functions on any thread, one of the program's included. Another tool can have
//! lent buffers before this one registered, and those come back here too. They are read, but only
//! this module's own are freed.

use std::{
    collections::BTreeSet,
    ffi::c_void,
    ptr,
    sync::{Mutex, MutexGuard, PoisonError},
};

use crosscut_capture::note;
use crosscut_guest::{catching_panics, preserving_errno};
use crosscut_journal::{Loss, Record, cuda::Cuda};

use crate::{layout::result, notices, records::RecordWriter, start::Session};

/// One command that is not over holds back its whole buffer, so buffers are small.
const BUFFER_BYTES: usize = 128 << 10;

/// The addresses of the buffers that CUPTI has. The lock is never held across a call of CUPTI's.
static LENT: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

fn lent() -> MutexGuard<'static, BTreeSet<usize>> {
    LENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A buffer is never refused while there is memory, since that can crash CUPTI before 12.9.
///
/// # Safety
///
/// Only CUPTI may call this.
pub(crate) unsafe extern "C" fn lend(buffer: *mut *mut u8, size: *mut usize, most: *mut usize) {
    // SAFETY: `malloc` aligns to more than the 8 bytes that CUPTI needs.
    let memory = preserving_errno(|| unsafe { libc::malloc(BUFFER_BYTES) });
    // In a forked child, the lock may be held for ever.
    if Session::unless_forked().is_some() {
        catching_panics(|| lent().insert(memory.addr()));
    }
    // SAFETY: CUPTI passes three live variables. No limit on the number of records is written as 0.
    unsafe {
        *buffer = memory.cast();
        *size = if memory.is_null() { 0 } else { BUFFER_BYTES };
        *most = 0;
    }
}

/// # Safety
///
/// Only CUPTI may call this.
pub(crate) unsafe extern "C" fn take_back(
    _context: *mut c_void,
    _stream: u32,
    buffer: *mut u8,
    _size: usize,
    length: usize,
) {
    let Some(session) = Session::unless_forked() else { return };
    let read_and_free = || {
        // SAFETY: CUPTI is done with the buffer, and it is freed only if it came from `lend`.
        unsafe {
            read(session, buffer, length);
            if lent().remove(&buffer.addr()) {
                libc::free(buffer.cast());
            }
        }
        count_dropped(session);
    };
    catching_panics(|| preserving_errno(read_and_free));
}

/// # Safety
///
/// CUPTI has just returned this buffer, with `length` valid bytes.
unsafe fn read(session: &Session, buffer: *mut u8, length: usize) {
    if buffer.is_null() || length == 0 {
        return;
    }
    let mut writer = RecordWriter::new(session);
    let mut record = ptr::null();
    let status = loop {
        // SAFETY: the caller's promise. Only CUPTI knows how long each record is.
        unsafe {
            match session.cupti.next_record(buffer, length, &mut record) {
                Ok(()) => writer.add(record),
                Err(status) => break status,
            }
        }
    };
    writer.write_batch();
    if status != result::MAX_LIMIT_REACHED {
        note(&notices::invalid_record(&session.cupti.status_name(status)).into());
    }
}

/// Counts the records for which CUPTI had no room since the last time.
pub(crate) fn count_dropped(session: &Session) {
    if let count @ 1.. = session.cupti.take_dropped() {
        session.journal.lose(Loss::Command, count);
        note(&Record::Cuda(Cuda::Dropped(count)));
    }
}
