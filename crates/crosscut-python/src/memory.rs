//! Reads the interpreter's memory, in this process or another.

use std::ops::Range;

/// The memory of a process. It can change between any two reads.
pub trait Memory {
    /// Fills `bytes` from `address`; `None` if that cannot be read.
    fn read(&self, address: u64, bytes: &mut [u8]) -> Option<()>;

    /// Says that these addresses are about to be read, for memory that is quicker to read in a batch.
    #[inline(always)]
    fn prefetch(&self, _pieces: impl Iterator<Item = Range<u64>>) {}

    /// Drops whatever has been cached, so that later reads see a later moment.
    fn refresh(&self) {}

    /// The field of `N` bytes that is `offset` into the structure at `base`.
    #[inline(always)]
    fn field<const N: usize>(&self, base: u64, offset: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.read(base.checked_add(offset)?, &mut bytes)?;
        Some(bytes)
    }

    /// Such a field that is a pointer or a size.
    #[inline(always)]
    fn word(&self, base: u64, offset: u64) -> Option<u64> {
        self.field(base, offset).map(u64::from_ne_bytes)
    }

    /// Such a field that is a C `int`.
    #[inline(always)]
    fn int(&self, base: u64, offset: u64) -> Option<i32> {
        self.field(base, offset).map(i32::from_ne_bytes)
    }
}

/// `length` bytes from `address`, unless that is over `most`, which only garbage would be.
pub(crate) fn bytes(memory: &impl Memory, address: u64, length: u64, most: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; (length <= most).then_some(length)? as usize];
    memory.read(address, &mut bytes)?;
    Some(bytes)
}
