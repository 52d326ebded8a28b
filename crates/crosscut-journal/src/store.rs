//! Appends words to a stream's file so that no crash can lose or tear them.
//!
//! Words go to the *live chunk*, which is mapped from the file, so the kernel has them even if the
//! process dies the next moment. One store to the header's state word then makes them count. A crash
//! before that store leaves a stream that simply lacks the entry.
//!
//! A full chunk is appended to the file with an ordinary write, and the same state word moves it from
//! live to stored. Mapping the whole file would be simpler, but every new page would cost a fault,
//! and a full disk would kill the program with SIGBUS.
//!
//! The file starts as one page, and gets the rest of the live chunk only when that is full.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    path::PathBuf,
    sync::atomic::Ordering::{Relaxed, Release},
};

use crosscut_guest::without_cancellation;
use rustix::{io::Errno, process::Resource};

use crate::{
    Counts, Journal, Shared,
    layout::{self, control, stream, word},
    shared::allocate,
};

/// The room that a journal leaves on its disk for the program, unless the disk is tiny.
const RESERVE_BYTES: u64 = 32 << 20;

#[derive(Debug)]
pub(crate) struct Store {
    pub(crate) journal: Journal,
    /// What has been pushed so far. The owner keeps it up to date.
    pub(crate) counts: Counts,
    id: u32,
    path: PathBuf,
    mapped: Shared<{ stream::WORDS }>,
    /// A copy of the mapped state, which only this writes.
    state: u64,
    /// How many live words the file has room for. It is 0 for good after a failure, since later entries would refer
    /// to lost ones.
    capacity: usize,
}

impl Store {
    pub(crate) fn create(journal: &Journal, id: u32) -> io::Result<Self> {
        let path = journal.stream_path(id);
        let file = File::create_new(&path)?;
        let bytes = stream::FIRST_WORDS as u64 * 8;
        let mapped = claim_room(journal, &file, bytes, bytes)
            .and_then(|()| Shared::create_partly(&file, stream::FIRST_WORDS));
        let mapped = mapped.inspect_err(|_| drop(fs::remove_file(&path)))?;
        let store = Self {
            journal: journal.clone(),
            counts: Counts::default(),
            id,
            path,
            mapped,
            state: 0,
            capacity: stream::FIRST_WORDS - stream::LIVE,
        };
        store.note_time();
        store.mapped.words()[stream::VERSION].store(layout::VERSION, Relaxed);
        store.mapped.words()[stream::MAGIC].store(stream::SIGNATURE, Release);
        Ok(store)
    }

    /// Appends one entry: all of it, or `None`.
    #[inline(always)]
    pub(crate) fn push(
        &mut self,
        head: u64,
        rest: impl ExactSizeIterator<Item = u64>,
    ) -> Option<()> {
        let live = self.live_words();
        let count = 1 + rest.len();
        if live + count > self.capacity {
            return self.push_after_making_room(head, rest);
        }
        let (first, others) = self.mapped.words().get(stream::LIVE + live..)?.split_first()?;
        first.store(head, Relaxed);
        others.iter().zip(rest).for_each(|(slot, word)| slot.store(word, Relaxed));
        self.commit(self.state + count as u64);
        Some(())
    }

    #[inline(always)]
    fn commit(&mut self, state: u64) {
        self.state = state;
        self.mapped.words()[stream::STATE].store(state, Release);
    }

    #[cold]
    #[inline(never)]
    fn push_after_making_room(&mut self, head: u64, rest: impl Iterator<Item = u64>) -> Option<()> {
        if self.capacity == 0 {
            return None;
        }
        let entry = [head].into_iter().chain(rest).collect();
        let pushed = without_cancellation(|| self.make_room_and_push(entry));
        if let Err(error) = &pushed {
            self.journal.note_failure(error);
            self.capacity = 0;
        }
        pushed.ok()
    }

    fn make_room_and_push(&mut self, mut entry: Vec<u64>) -> io::Result<()> {
        self.note_time();
        if self.capacity < stream::CAPACITY {
            self.complete_live_chunk()?;
        }
        if self.live_words() + entry.len() > stream::CAPACITY {
            let unused = &self.mapped.words()[stream::LIVE + self.live_words()..];
            unused.iter().for_each(|slot| slot.store(word::PADDING, Relaxed));
            self.append(None)?;
        }
        if entry.len() > stream::CAPACITY {
            entry.resize(entry.len().next_multiple_of(stream::CAPACITY), word::PADDING);
            return self.append(Some(entry.into_iter().flat_map(u64::to_ne_bytes).collect()));
        }
        let slots = self.mapped.words()[stream::LIVE + self.live_words()..].iter();
        slots.zip(&entry).for_each(|(slot, word)| slot.store(*word, Relaxed));
        self.commit(self.state + entry.len() as u64);
        Ok(())
    }

    #[inline(always)]
    fn live_words(&self) -> usize {
        stream::split(self.state).1
    }

    fn complete_live_chunk(&mut self) -> io::Result<()> {
        let missing = stream::FIRST_WORDS..stream::WORDS;
        let file = self.open()?;
        claim_room(&self.journal, &file, missing.len() as u64 * 8, missing.end as u64 * 8)?;
        allocate(&file, missing)?;
        self.capacity = stream::CAPACITY;
        Ok(())
    }

    /// Stores the live chunk, or else `oversized` while that is empty.
    fn append(&mut self, oversized: Option<Vec<u8>>) -> io::Result<()> {
        let file = self.open()?;
        let stored = stream::split(self.state).0;
        let bytes = oversized.as_deref().unwrap_or(&self.mapped.own_bytes()[stream::LIVE * 8..]);
        let offset = (stream::STORED as u64 + stored) * 8;
        let length = bytes.len() as u64;
        claim_room(&self.journal, &file, length, offset + length)?;
        file.write_all_at(bytes, offset)?;

        self.commit((stored + length / 8) << stream::LIVE_BITS);
        self.mapped.words()[stream::STORED_SPANS].store(self.counts.spans, Relaxed);
        self.mapped.words()[stream::STORED_COMMANDS].store(self.counts.commands, Relaxed);
        let place = control::GROWING + self.id as usize % control::GROWING_PLACES;
        self.journal.field(place).store(self.id.into(), Relaxed);
        Ok(())
    }

    /// No descriptor is kept, because programs close those that they did not open.
    fn open(&self) -> io::Result<File> {
        File::options().write(true).open(&self.path)
    }

    pub(crate) fn note_time(&self) {
        let pair = self.journal.now();
        self.mapped.words()[stream::PAIR].store(pair.ticks, Relaxed);
        self.mapped.words()[stream::PAIR + 1].store(pair.ns, Relaxed);
    }
}

/// Fails if growing `file` by `more` bytes, to `size`, would hurt the program or leave no room for the trace.
fn claim_room(journal: &Journal, file: &File, more: u64, size: u64) -> io::Result<()> {
    // Writing past this limit raises SIGXFSZ.
    if rustix::process::getrlimit(Resource::Fsize).current.is_some_and(|limit| size > limit) {
        return Err(Errno::FBIG.into());
    }
    let written = journal.field(control::BYTES_WRITTEN).fetch_add(more, Relaxed);
    let Ok(disk) = rustix::fs::fstatvfs(file) else { return Ok(()) };
    let [whole, free] = [disk.f_blocks, disk.f_bavail].map(|n| n.saturating_mul(disk.f_frsize));
    let needed = more + RESERVE_BYTES.min(whole / 8) + written / 2;
    if whole > 0 && free < needed { Err(Errno::NOSPC.into()) } else { Ok(()) }
}
