//! The two ways in which a thread reads the interpreter in its own process: fast, or safely.

use std::{cell::RefCell, ops::Range, ptr};

use crosscut_guest::preserving_errno;
use crosscut_unwind::own_stack_bounds;

use crate::{Memory, Staleness};

const PAGE_BYTES: usize = 4096;

/// This process's memory, for a chain of frames that is known to stand still.
pub(crate) struct Direct;

impl Memory for Direct {
    #[inline(always)]
    fn read(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        // A field of a null pointer.
        (address >= PAGE_BYTES as u64).then_some(())?;
        let source = ptr::with_exposed_provenance::<u8>(address as usize);
        // SAFETY: only the fields of this thread's live frames, and of their code, are read from here.
        unsafe { ptr::copy_nonoverlapping(source, bytes.as_mut_ptr(), bytes.len()) };
        Some(())
    }
}

/// This process's memory, read through the kernel a page at a time.
pub(crate) struct Guarded {
    /// Whatever is in use of this is safe to read directly.
    own_stack: Range<u64>,
    /// The page that was read last, with its address.
    page: RefCell<(Option<u64>, Box<[u8; PAGE_BYTES]>)>,
}

impl Guarded {
    pub(crate) fn for_this_thread() -> Self {
        let page = RefCell::new((None, Box::new([0; PAGE_BYTES])));
        Self { own_stack: own_stack_bounds(), page }
    }

    /// The part of this thread's stack from the caller's frame up.
    #[inline(always)]
    fn is_on_live_stack(&self, address: u64, length: usize) -> bool {
        let here = ptr::from_ref(&address).addr() as u64;
        self.own_stack.contains(&here)
            && here <= address
            && address.saturating_add(length as u64) <= self.own_stack.end
    }
}

fn copy_by_kernel(address: u64, bytes: &mut [u8]) -> Option<()> {
    let local = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
    let remote = libc::iovec { iov_base: ptr::without_provenance_mut(address as usize), ..local };
    // SAFETY: the kernel writes only to `bytes`, and checks the other address itself.
    let copied = preserving_errno(|| unsafe {
        libc::process_vm_readv(libc::getpid(), &raw const local, 1, &raw const remote, 1, 0)
    });
    (copied == bytes.len().cast_signed()).then_some(())
}

impl Memory for Guarded {
    fn read(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        if self.is_on_live_stack(address, bytes.len()) {
            return Direct.read(address, bytes);
        }
        let offset = address as usize % PAGE_BYTES;
        if offset + bytes.len() > PAGE_BYTES {
            return copy_by_kernel(address, bytes);
        }
        let start = address - offset as u64;
        let (known, page) = &mut *self.page.borrow_mut();
        if *known != Some(start) {
            *known = None;
            copy_by_kernel(start, &mut page[..])?;
            *known = Some(start);
        }
        bytes.copy_from_slice(&page[offset..offset + bytes.len()]);
        Some(())
    }

    fn refresh(&self) {
        self.page.borrow_mut().0 = None;
    }
}

/// A thread that reads its own stacks does not move in between.
impl Staleness for Guarded {
    fn word_then(&self, address: u64) -> Option<u64> {
        self.word(address, 0)
    }

    fn has_changed(&self, _: Range<u64>) -> bool {
        false
    }

    fn has_blocked(&self) -> bool {
        false
    }

    fn is_system(&self, _: u64) -> bool {
        false
    }
}
