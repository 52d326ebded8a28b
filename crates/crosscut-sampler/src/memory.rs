//! Reads a sampled thread's memory: the copy of its stack, and the live process.

use std::{
    cell::{OnceCell, RefCell},
    fs::File,
    io,
    ops::Range,
    os::unix::fs::FileExt,
};

use crosscut_python::Memory;
use foldhash::HashMap;

use crate::batch::Batch;

const PAGE_BYTES: usize = 4096;
/// Linux maps nothing below this.
const LOWEST_ADDRESS: u64 = 64 << 10;

/// The part of a stack that was copied as a sample was taken.
#[derive(Clone, Copy)]
pub(crate) struct StackCopy<'a> {
    /// The stack pointer, which is the address of the first byte.
    pub(crate) start: u64,
    pub(crate) bytes: &'a [u8],
    /// The most that the sampler would have copied.
    pub(crate) most_bytes: usize,
}

impl StackCopy<'_> {
    pub(crate) fn end(&self) -> u64 {
        self.start.saturating_add(self.bytes.len() as u64)
    }

    #[inline]
    pub(crate) fn word(&self, address: u64) -> Option<u64> {
        let bytes = self.bytes.get(usize::try_from(address.checked_sub(self.start)?).ok()?..)?;
        Some(u64::from_ne_bytes(*bytes.first_chunk()?))
    }
}

/// A running process's memory, for one moment. Each page is read when it is first needed, and only
/// then, since any other may belong to a device or to a pager in the program.
pub(crate) struct LiveMemory {
    pid: u32,
    tid: u32,
    file: OnceCell<io::Result<File>>,
    prefetched: RefCell<Batch>,
    /// By address; `None` for those that cannot be read.
    pages: RefCell<HashMap<u64, Option<Box<[u8; PAGE_BYTES]>>>>,
}

impl LiveMemory {
    pub(crate) fn new(pid: u32, tid: u32) -> Self {
        Self {
            pid,
            tid,
            file: OnceCell::new(),
            prefetched: RefCell::default(),
            pages: RefCell::default(),
        }
    }

    /// Opening it needs the right to trace the process.
    pub(crate) fn file(&self) -> Result<&File, &io::Error> {
        let open = || File::open(format!("/proc/{}/task/{}/mem", self.pid, self.tid));
        self.file.get_or_init(open).as_ref()
    }
}

impl Memory for LiveMemory {
    fn read(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        if let Some(known) = self.prefetched.borrow().get(address, bytes.len()) {
            bytes.copy_from_slice(known);
            return Some(());
        }
        let file = (address >= LOWEST_ADDRESS).then(|| self.file())?.ok()?;
        let offset = address as usize % PAGE_BYTES;
        if offset + bytes.len() > PAGE_BYTES {
            return file.read_exact_at(bytes, address).ok();
        }
        let mut pages = self.pages.borrow_mut();
        let page = pages.entry(address - offset as u64).or_insert_with_key(|&start| {
            let mut page = Box::new([0; PAGE_BYTES]);
            file.read_exact_at(&mut *page, start).ok().map(|()| page)
        });
        bytes.copy_from_slice(&page.as_ref()?[offset..offset + bytes.len()]);
        Some(())
    }

    fn prefetch(&self, pieces: impl Iterator<Item = Range<u64>>) {
        self.prefetched.replace(Batch::read(self.tid, pieces));
    }

    fn refresh(&self) {
        self.prefetched.take();
        self.pages.borrow_mut().clear();
    }
}
