//! Some rows of one table or series, by columns.

use std::{marker::PhantomData, ops::Range};

use super::{Column, Columns, Cursor};
use crate::walk::Visitor;

/// A chunk is closed once it holds this many bytes.
const CHUNK_BYTES: usize = 1 << 20;

/// Rows that are read and written together.
#[derive(Clone, Debug)]
pub(crate) struct Chunk {
    /// A column without bytes is absent.
    columns: Vec<Column>,
    rows: usize,
    is_closed: bool,
    pub(crate) extent: Extent,
}

/// The earliest and the latest time in some rows. As a visitor, it widens to take in each time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    pub(crate) first_ns: u64,
    pub(crate) last_ns: u64,
}

impl Extent {
    pub(crate) const EMPTY: Self = Self { first_ns: u64::MAX, last_ns: 0 };
    pub(crate) const ALL: Self = Self { first_ns: 0, last_ns: u64::MAX };

    pub(crate) fn overlaps(self, range: &Range<u64>) -> bool {
        self.first_ns <= range.end && range.start <= self.last_ns
    }
}

impl Visitor for Extent {
    #[inline]
    fn time(&mut self, ns: &mut u64) {
        self.first_ns = self.first_ns.min(*ns);
        self.last_ns = self.last_ns.max(*ns);
    }
}

impl Chunk {
    pub(crate) fn new<T: Columns>() -> Self {
        let columns = vec![Column::default(); T::COUNT];
        Self { columns, rows: 0, is_closed: false, extent: Extent::EMPTY }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Adds a row to a chunk that is open, and closes it if that fills it.
    #[inline]
    pub(crate) fn push<T: Columns>(&mut self, row: &T) {
        row.write(&mut self.columns);
        self.rows += 1;
        let bytes: usize = self.columns[..T::COUNT].iter().map(|column| column.bytes.len()).sum();
        if bytes >= CHUNK_BYTES {
            self.close();
        }
    }

    /// Gives back the memory that only further rows would need.
    #[cold]
    pub(crate) fn close(&mut self) {
        self.is_closed = true;
        for (number, column) in self.columns.iter_mut().enumerate() {
            if !is_needed(number, column) {
                column.bytes.clear();
            }
            column.bytes.shrink_to_fit();
        }
    }

    /// The rows, up to the first that does not decode.
    pub(crate) fn decode<T: Columns>(&self) -> Rows<'_, T> {
        let cursors = self.columns.iter().map(Cursor::new).collect();
        Rows { cursors, left: self.rows, row: PhantomData }
    }

    /// The set of columns that are stored, as bits, and each of those after its length.
    pub(crate) fn to_payload(&self) -> (u64, Vec<u8>) {
        let mut stored = 0;
        let mut payload = Vec::new();
        for (number, column) in self.columns.iter().enumerate() {
            if is_needed(number, column) {
                stored |= 1 << number;
                payload.extend((column.bytes.len() as u32).to_le_bytes());
                payload.extend(&column.bytes);
            }
        }
        (stored, payload)
    }

    /// Undoes [`to_payload`](Self::to_payload), leaving out the columns that `T` does not have.
    pub(crate) fn from_payload<T: Columns>(
        rows: usize,
        stored: u64,
        mut payload: &[u8],
    ) -> Option<Self> {
        let mut chunk = Self { rows, is_closed: true, ..Self::new::<T>() };
        for number in (0..u64::BITS as usize).filter(|number| stored >> number & 1 == 1) {
            let (length, rest) = payload.split_first_chunk()?;
            let (bytes, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            payload = rest;
            if let Some(column) = chunk.columns.get_mut(number) {
                *column = Column::from_bytes(bytes.to_vec());
            }
        }
        let first_column_bytes = chunk.columns[0].bytes.len();
        (payload.is_empty() && (1..=first_column_bytes).contains(&rows)).then_some(chunk)
    }
}

/// Zeros need not be stored. The first column always is, so that a small file cannot claim
/// countless rows.
fn is_needed(number: usize, column: &Column) -> bool {
    number == 0 || column.bytes.iter().any(|&byte| byte != 0)
}

/// Decodes the rows of a chunk.
pub(crate) struct Rows<'a, T> {
    cursors: Vec<Cursor<'a>>,
    left: usize,
    row: PhantomData<fn() -> T>,
}

impl<T> Rows<'_, T> {
    /// Whether every row has been read, and took up every byte.
    pub(crate) fn is_used_up(&self) -> bool {
        self.left == 0 && self.cursors.iter().all(Cursor::is_at_end)
    }
}

impl<T: Columns> Iterator for Rows<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        let left = self.left.checked_sub(1)?;
        let row = T::read(&mut self.cursors)?;
        self.left = left;
        Some(row)
    }
}
