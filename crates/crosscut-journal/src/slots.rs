//! Hands out the slots in which threads keep their streams.
//!
//! A stream costs a file and a mapping, so a new thread takes over the slot of one that has ended.
//! No thread says that it is ending: a thread-local destructor would run before the destructors
//! that still write spans. A new thread therefore asks the kernel whether owners are alive.
//!
//! Asking about all of them would make starting N threads cost N². A thread instead looks at the
//! slot that was handed out last, which serves short threads that follow each other, and then at
//! the next few under a cursor that goes round the list. One round passes every free slot and adds
//! at most one slot for every [`PROBES`] that are busy, so the list stays in proportion to the most
//! threads that were ever alive at once.
//!
//! The list only grows, and nothing here locks, so it works after a fork.

use std::{
    cell::UnsafeCell,
    io, iter, ptr,
    sync::atomic::{
        AtomicPtr, AtomicU32,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use crate::{Journal, Stream};

/// How many slots under the cursor a new thread looks at.
const PROBES: usize = 4;

static FIRST: AtomicPtr<StreamSlot> = AtomicPtr::new(ptr::null_mut());
static LAST_TAKEN: AtomicPtr<StreamSlot> = AtomicPtr::new(ptr::null_mut());
/// Null stands for the first slot.
static CURSOR: AtomicPtr<StreamSlot> = AtomicPtr::new(ptr::null_mut());

struct StreamSlot {
    owner_tid: AtomicU32,
    writer: UnsafeCell<ThreadWriter>,
    next: *mut StreamSlot,
}

/// The part of a slot that only its owner touches.
pub(crate) struct ThreadWriter {
    pub(crate) journal: *const Journal,
    /// `None` if it could not be made.
    pub(crate) stream: Option<Stream>,
}

/// A writer that is the calling thread's until that thread ends.
pub(crate) fn take(pid: u32, tid: u32) -> *mut ThreadWriter {
    let under_cursor = iter::repeat_with(advance_cursor).take(PROBES).flatten();
    let mut candidates = follow(LAST_TAKEN.load(Acquire)).into_iter().chain(under_cursor);
    let slot = candidates.find(|slot| slot.try_take(pid, tid)).unwrap_or_else(|| add(tid));
    LAST_TAKEN.store(ptr::from_ref(slot).cast_mut(), Release);
    slot.writer.get()
}

/// For a forked child. The streams that it inherits are still being written by its parent.
pub(crate) fn forget_all() {
    for list in [&FIRST, &LAST_TAKEN, &CURSOR] {
        list.store(ptr::null_mut(), Relaxed);
    }
}

fn follow(slot: *const StreamSlot) -> Option<&'static StreamSlot> {
    // SAFETY: slots are leaked, and are complete before a pointer to one is shared.
    unsafe { slot.as_ref() }
}

/// Two threads can be given the same slot, of which only one will take it.
fn advance_cursor() -> Option<&'static StreamSlot> {
    let slot = follow(CURSOR.load(Acquire)).or_else(|| follow(FIRST.load(Acquire)))?;
    CURSOR.store(slot.next, Release);
    Some(slot)
}

fn add(tid: u32) -> &'static StreamSlot {
    let writer = UnsafeCell::new(ThreadWriter { journal: ptr::null(), stream: None });
    let slot = StreamSlot { owner_tid: tid.into(), writer, next: ptr::null_mut() };
    let slot = Box::leak(Box::new(slot));
    let _ = FIRST.fetch_update(Release, Acquire, |first| {
        slot.next = first;
        Some(&raw mut *slot)
    });
    slot
}

impl StreamSlot {
    fn try_take(&self, pid: u32, tid: u32) -> bool {
        let owner = self.owner_tid.load(Relaxed);
        // An owner with the caller's ID has ended, or the kernel would not have given that ID again.
        let is_free = owner == tid || has_ended(pid, owner);
        is_free && self.owner_tid.compare_exchange(owner, tid, Acquire, Relaxed).is_ok()
    }
}

fn has_ended(pid: u32, tid: u32) -> bool {
    // SAFETY: signal 0 is never sent.
    let status = unsafe { libc::syscall(libc::SYS_tgkill, pid, tid, 0) };
    status != 0 && io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH)
}
