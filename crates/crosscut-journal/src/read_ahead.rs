//! Has the kernel find memory for the chunks that a busy stream is about to store.
//!
//! Most of the cost of storing a chunk is that of new pages in the page cache. In a virtual machine
//! they can cost more than the spans that fill them. So the recorder lengthens the file of a stream
//! that grows fast, and reads the empty part. The writer then finds those pages at hand.
//!
//! Taking the writes themselves over would need a protocol that survives the death of either side.
//! This needs none: it changes no byte, and a writer that gets ahead merely finds its own pages.

use std::{fs::File, io, os::unix::fs::FileExt, sync::atomic::Ordering::Relaxed};

use rustix::{
    fs::{FallocateFlags, fallocate},
    process::{Resource, getrlimit},
};

use crate::{
    Journal,
    layout::{control, stream},
    stored::read_header,
};

/// A stream that grew by less between two looks is left alone.
const LEAST_GROWTH_BYTES: u64 = 256 << 10;
/// The reading stays ahead of a stream by this many times that growth, up to a limit.
const LOOKS_AHEAD: u64 = 4;
const MOST_AHEAD_BYTES: u64 = 32 << 20;
const READ_BYTES: usize = 256 << 10;

/// Prepares the files of a journal's busiest streams for their writers.
#[derive(Debug)]
pub struct ReadAhead {
    journal: Journal,
    streams: [GrowingStream; control::GROWING_PLACES],
}

#[derive(Clone, Copy, Debug, Default)]
struct GrowingStream {
    id: u32,
    /// Where in its file its stored chunks ended at the last look.
    stored_end: u64,
    /// Up to where that file has been read.
    read_end: u64,
}

impl ReadAhead {
    /// For all the streams of `journal`.
    pub fn new(journal: &Journal) -> Self {
        Self { journal: journal.clone(), streams: Default::default() }
    }

    /// Call this about every 10 ms. It says whether any stream has stored a chunk since the last time.
    pub fn look(&mut self) -> bool {
        let mut has_grown = false;
        for (place, known) in (control::GROWING..).zip(&mut self.streams) {
            if let Ok(id @ 1..) = self.journal.field(place).swap(0, Relaxed).try_into() {
                has_grown = true;
                // A failure costs the writer only the time that this would have saved it.
                let _ = known.read_ahead(id, &self.journal);
            }
        }
        has_grown
    }
}

impl GrowingStream {
    fn read_ahead(&mut self, id: u32, journal: &Journal) -> io::Result<()> {
        let file = File::options().read(true).write(true).open(journal.stream_path(id))?;
        let (stored_words, _) = stream::split(read_header(&file)?[stream::STATE]);
        let stored_end = (stream::STORED as u64 + stored_words) * 8;
        if self.id != id {
            *self = Self { id, stored_end, read_end: 0 };
        }
        let growth = stored_end.saturating_sub(self.stored_end);
        self.stored_end = stored_end;

        let end = stored_end + (growth * LOOKS_AHEAD).min(MOST_AHEAD_BYTES);
        // Going past this limit raises SIGXFSZ.
        let is_allowed = getrlimit(Resource::Fsize).current.is_none_or(|limit| end <= limit);
        if growth < LEAST_GROWTH_BYTES || !is_allowed {
            return Ok(());
        }
        // Setting the length could cut off what the writer has stored meanwhile. This cannot.
        fallocate(&file, FallocateFlags::empty(), end - 1, 1)?;
        let mut buffer = vec![0; READ_BYTES];
        for offset in (self.read_end.max(stored_end)..end).step_by(READ_BYTES) {
            file.read_at(&mut buffer, offset)?;
        }
        self.read_end = self.read_end.max(end);
        Ok(())
    }
}
