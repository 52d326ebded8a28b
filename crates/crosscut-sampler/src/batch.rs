//! Reads many small pieces of another process's memory with one system call.
//!
//! Each of a sample's Python frames needs a few words of its code object and of that object's name.
//! They lie on different pages, and a call for each page would take most of the recorder's time.

use std::{io::IoSliceMut, ops::Range};

use nix::{
    sys::uio::{RemoteIoVec, process_vm_readv},
    unistd::Pid,
};

/// The most that the kernel takes in one call.
const MOST_PIECES: usize = 1024;

/// Pieces of memory as they were at one moment.
#[derive(Default)]
pub(crate) struct Batch {
    /// In order of address.
    pieces: Vec<Piece>,
    bytes: Vec<u8>,
}

struct Piece {
    addresses: Range<u64>,
    /// Where it begins in the batch's bytes.
    offset: usize,
}

impl Batch {
    /// The reading stops at the first piece that cannot be read.
    pub(crate) fn read(tid: u32, wanted: impl Iterator<Item = Range<u64>>) -> Self {
        let mut wanted: Vec<_> = wanted.collect();
        wanted.sort_unstable_by_key(|addresses| addresses.start);
        wanted.dedup();
        wanted.truncate(MOST_PIECES);

        let mut pieces = Vec::with_capacity(wanted.len());
        let mut sources = Vec::with_capacity(wanted.len());
        let mut total_bytes = 0;
        for addresses in wanted {
            let len = (addresses.end - addresses.start) as usize;
            sources.push(RemoteIoVec { base: addresses.start as usize, len });
            pieces.push(Piece { addresses, offset: total_bytes });
            total_bytes += len;
        }

        let mut bytes = vec![0; total_bytes];
        let thread = Pid::from_raw(tid.cast_signed());
        let copied = process_vm_readv(thread, &mut [IoSliceMut::new(&mut bytes)], &sources);
        bytes.truncate(copied.unwrap_or(0));
        Self { pieces, bytes }
    }

    /// `None` unless one piece that was read holds all `length` bytes.
    pub(crate) fn get(&self, address: u64, length: usize) -> Option<&[u8]> {
        let after = self.pieces.partition_point(|piece| piece.addresses.start <= address);
        let Piece { addresses, offset } = self.pieces[..after].last()?;
        if address.checked_add(length as u64)? > addresses.end {
            return None;
        }
        let start = offset + (address - addresses.start) as usize;
        self.bytes.get(start..start + length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_the_pieces_before_one_that_cannot_be_read_and_nothing_else() {
        static TEXT: [u8; 10] = *b"0123456789";
        let start = TEXT.as_ptr().expose_provenance() as u64;
        let unmapped = 1 << 62;
        let wanted = [unmapped..unmapped + 8, start + 6..start + 9, start..start + 3];
        let batch = Batch::read(std::process::id(), wanted.into_iter());

        assert_eq!(batch.get(start + 1, 2), Some(&b"12"[..]));
        assert_eq!(batch.get(start + 6, 3), Some(&b"678"[..]));
        for (address, length) in [(start - 1, 2), (start + 2, 2), (start + 4, 1), (unmapped, 8)] {
            assert_eq!(batch.get(address, length), None);
        }
    }
}
