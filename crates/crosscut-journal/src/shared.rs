//! Memory that processes share through a file.

use std::{fs::File, io, ops::Range, os::unix::fs::FileExt, slice, sync::atomic::AtomicU64};

use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::{FallocateFlags, fallocate};

/// The first `WORDS` words of a file, which other processes may change at any time.
#[derive(Debug)]
pub struct Shared<const WORDS: usize>(MmapRaw);

impl<const WORDS: usize> Shared<WORDS> {
    const BYTES: usize = WORDS * 8;

    /// Fills an empty file with zeros and maps it.
    pub fn create(file: &File) -> io::Result<Self> {
        Self::create_partly(file, WORDS)
    }

    /// The same, but the file gets only its first `words`. Touching a later one raises SIGBUS until
    /// [`allocate`] has added it.
    pub(crate) fn create_partly(file: &File, words: usize) -> io::Result<Self> {
        allocate(file, 0..words)?;
        MmapOptions::new().len(Self::BYTES).map_raw(file).map(Self)
    }

    /// Maps a file that [`create`](Self::create) filled.
    pub fn open(file: &File) -> io::Result<Self> {
        if file.metadata()?.len() < Self::BYTES as u64 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        MmapOptions::new().len(Self::BYTES).map_raw(file).map(Self)
    }

    /// A private copy of the first words of `bytes`, which no change to a file can take away.
    pub(crate) fn copy_of(bytes: &[u8]) -> io::Result<Self> {
        let bytes = bytes.get(..Self::BYTES).ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut copy = MmapOptions::new().len(Self::BYTES).map_anon()?;
        copy.copy_from_slice(bytes);
        Ok(Self(copy.into()))
    }

    /// The words.
    #[inline]
    pub fn words(&self) -> &[AtomicU64; WORDS] {
        // SAFETY: the mapping is that long, page-aligned, and only ever changed through atomics.
        unsafe { &*self.0.as_ptr().cast() }
    }

    /// The words as bytes, for a stream, which has no writer but the one that holds `self`.
    pub(crate) fn own_bytes(&mut self) -> &[u8] {
        // SAFETY: the mapping is that long, and the borrow keeps its only writer from it.
        unsafe { slice::from_raw_parts(self.0.as_ptr(), Self::BYTES) }
    }
}

/// Adds these words, as zeros, to a file that ends where they begin.
pub(crate) fn allocate(file: &File, words: Range<usize>) -> io::Result<()> {
    let offset = words.start as u64 * 8;
    let length = words.len() * 8;
    // The blocks must really be there: touching a hole on a full disk raises SIGBUS.
    fallocate(file, FallocateFlags::empty(), offset, length as u64)
        .or_else(|_| file.write_all_at(&vec![0; length], offset))
}
