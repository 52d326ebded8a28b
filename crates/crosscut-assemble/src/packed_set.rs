//! A set of rows that are kept as bytes.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

/// Numbers distinct rows from 0. A row with a few short texts takes a sixth of the memory that it
/// would as a struct.
#[derive(Default)]
pub(crate) struct PackedSet {
    bytes: Vec<u8>,
    /// Where each row ends in those.
    ends: Vec<usize>,
    numbers: HashTable<u32>,
    hasher: RandomState,
}

impl PackedSet {
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn intern(&mut self, row: &impl Serialize) -> usize {
        let Self { bytes, ends, numbers, hasher } = self;
        let start = bytes.len();
        postcard::to_io(row, &mut *bytes).expect("numbers and text serialise into a vector");
        let new = &bytes[start..];
        let hash = hasher.hash_one(new);
        if let Some(&known) = numbers.find(hash, |&it| bytes_of(it as usize, bytes, ends) == new) {
            bytes.truncate(start);
            return known as usize;
        }
        let rehash = |&number: &u32| hasher.hash_one(bytes_of(number as usize, bytes, ends));
        numbers.insert_unique(hash, ends.len() as u32, rehash);
        ends.push(bytes.len());
        ends.len() - 1
    }

    /// `T` must be the type that the row was given as.
    #[inline]
    pub(crate) fn get<'a, T: Deserialize<'a>>(&'a self, number: usize) -> T {
        let row = postcard::from_bytes(bytes_of(number, &self.bytes, &self.ends));
        row.expect("a row is read as what it was written as")
    }
}

#[inline]
fn bytes_of<'a>(number: usize, bytes: &'a [u8], ends: &[usize]) -> &'a [u8] {
    &bytes[number.checked_sub(1).map_or(0, |before| ends[before])..ends[number]]
}
