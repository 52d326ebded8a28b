//! Reads the stacks of blocked threads, from outside.
//!
//! The kernel takes a sample at a thread switch only for root. But a blocked thread's stack stands
//! still, so it can be read through `/proc` at leisure. Only the pages that the walk needs are
//! read, since those beyond the stack may belong to a device or to a pager in the program.

use std::{cell::RefCell, fs::File, io, os::unix::fs::FileExt};

use crosscut_journal::Notice;
use foldhash::HashMap;

use crate::{
    Blocked, Observation, Truncation, notices,
    system_call::SystemCall,
    tree::{Sink, ThreadAt, Tree},
};

const PAGE_BYTES: usize = 4096;

#[derive(Default)]
pub(crate) struct BlockedStacks {
    read: u64,
    refused: u64,
}

/// A blocked thread whose frames are in the [`Tree`].
pub(crate) struct Sighting {
    call: SystemCall,
    pub(crate) truncation: Option<Truncation>,
}

impl BlockedStacks {
    /// Walks a thread's stack, if it is blocked. Follow this with [`Sighting::report`].
    pub(crate) fn look(&mut self, tree: &mut Tree, pid: u32, tid: u32) -> Option<Sighting> {
        let mut walk = || {
            let Some(call) = SystemCall::read(pid, tid)? else { return Ok(None) };
            let memory = Memory::open(pid, tid)?;
            let truncation = tree.walk_blocked(pid, call.ip, call.sp, |at| memory.word(at));
            io::Result::Ok(Some(Sighting { call, truncation }))
        };
        match walk() {
            Ok(Some(sighting)) => {
                self.read += 1;
                Some(sighting)
            }
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                self.refused += 1;
                None
            }
            Ok(None) | Err(_) => None,
        }
    }

    /// A process refuses for a moment while it ends, which is not worth a word.
    pub(crate) fn notice(&self) -> Option<Notice> {
        let is_notable = self.refused > 0 && (self.read == 0 || self.refused > 2 + self.read / 20);
        is_notable.then(|| notices::blocked_stacks_refused(self.refused, self.refused + self.read))
    }
}

impl Sighting {
    /// The thread's time is when the look began.
    pub(crate) fn report(self, tree: &mut Tree, thread: ThreadAt, until_ns: u64, sink: Sink<'_>) {
        let SystemCall { name: call, wakers, .. } = self.call;
        let sample = tree.sample(thread, 1, self.truncation);
        sink(Observation::Blocked(Blocked { sample, until_ns, call, wakers }));
    }
}

/// Another process's memory, read a page at a time.
struct Memory {
    file: File,
    /// By address; `None` for those that cannot be read.
    pages: RefCell<HashMap<u64, Option<Box<[u8; PAGE_BYTES]>>>>,
}

impl Memory {
    fn open(pid: u32, tid: u32) -> io::Result<Self> {
        let file = File::open(format!("/proc/{pid}/task/{tid}/mem"))?;
        Ok(Self { file, pages: RefCell::default() })
    }

    fn word(&self, address: u64) -> Option<u64> {
        let offset = address as usize % PAGE_BYTES;
        let mut word = [0; 8];
        if offset + word.len() > PAGE_BYTES {
            self.file.read_exact_at(&mut word, address).ok()?;
            return Some(u64::from_ne_bytes(word));
        }
        let mut pages = self.pages.borrow_mut();
        let page = pages.entry(address - offset as u64).or_insert_with_key(|&start| {
            let mut page = Box::new([0; PAGE_BYTES]);
            self.file.read_exact_at(&mut *page, start).ok().map(|()| page)
        });
        Some(u64::from_ne_bytes(*page.as_ref()?[offset..].first_chunk()?))
    }
}
