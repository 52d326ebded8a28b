//! Memory that processes share through a file.

use std::{fs::File, io, os::unix::fs::FileExt, slice, sync::atomic::AtomicU64};

use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::{FallocateFlags, fallocate};

/// The first `WORDS` words of a file, which other processes may change at any time.
#[derive(Debug)]
pub struct Shared<const WORDS: usize>(MmapRaw);

impl<const WORDS: usize> Shared<WORDS> {
    const BYTES: usize = WORDS * 8;

    /// Fills an empty file with zeros and maps it.
    pub fn create(file: &File) -> io::Result<Self> {
        // The blocks must really be there: touching a hole on a full disk raises SIGBUS.
        if fallocate(file, FallocateFlags::empty(), 0, Self::BYTES as u64).is_err() {
            file.write_all_at(&vec![0; Self::BYTES], 0)?;
        }
        Self::open(file)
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
