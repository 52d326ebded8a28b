//! Reads sections back into a trace.

use std::{
    fs::File,
    hash::Hash,
    io::{BufReader, Read},
    path::Path,
};

use serde::de::DeserializeOwned;

use super::{END, RUN, ReadError, for_each_series, for_each_table, section::SectionReader};
use crate::{StackId, StackTable, Table, Trace};

/// A row of a few bytes can take a hundred in memory, so rows have a limit of their own.
const ROW_LIMIT: usize = 50_000_000;

impl Trace {
    /// Reads the trace at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::read(BufReader::new(File::open(path)?))
    }

    /// Reads a trace from `input`, to its end.
    pub fn read(input: impl Read) -> Result<Self, ReadError> {
        let mut sections = SectionReader::new(input)?;
        let mut trace = Self::default();
        loop {
            let (tag, payload) = sections.section()?;
            if &tag == END {
                break;
            }
            if trace.absorb(&tag, payload)?.is_none() {
                return Err(ReadError::Damaged(format!(
                    "section {} makes no sense",
                    tag.escape_ascii()
                )));
            }
        }
        sections.expect_end()?;
        match trace.first_fault() {
            Some(part) => Err(ReadError::Damaged(format!("its {part} contradict the rest"))),
            None => Ok(trace),
        }
    }

    /// Adds a section's content; `None` if it does not parse.
    fn absorb(&mut self, tag: &[u8; 4], payload: Vec<u8>) -> Result<Option<()>, ReadError> {
        macro_rules! read_series {
            ($tag:expr, $field:ident) => {
                if tag == $tag {
                    return Ok(self.events.$field.push_block(payload));
                }
            };
        }
        macro_rules! read_table {
            ($tag:expr, $field:ident) => {
                if tag == $tag {
                    return read_rows(&mut self.$field, &payload);
                }
            };
        }
        for_each_series!(read_series);
        for_each_table!(read_table);
        let run = (tag == RUN).then(|| postcard::from_bytes(&payload).ok()).flatten();
        Ok(run.map(|run| self.run = run))
    }
}

fn read_rows(table: &mut impl TakeRow, mut payload: &[u8]) -> Result<Option<()>, ReadError> {
    while !payload.is_empty() {
        match table.take_row(&mut payload) {
            Some(index) if index < ROW_LIMIT => {}
            Some(_) => return Err(ReadError::TooLarge("50 million rows in one table")),
            None => return Ok(None),
        }
    }
    Ok(Some(()))
}

trait TakeRow {
    /// Moves one row from the front of `bytes` into the table, and gives its position there.
    fn take_row(&mut self, bytes: &mut &[u8]) -> Option<usize>;
}

impl<T: DeserializeOwned> TakeRow for Table<T> {
    fn take_row(&mut self, bytes: &mut &[u8]) -> Option<usize> {
        let row;
        (row, *bytes) = postcard::take_from_bytes(bytes).ok()?;
        Some(self.push(row).index())
    }
}

impl<F: DeserializeOwned + Hash + Eq> TakeRow for StackTable<F> {
    fn take_row(&mut self, bytes: &mut &[u8]) -> Option<usize> {
        let ((parent, frame), rest) =
            postcard::take_from_bytes::<(Option<StackId>, F)>(bytes).ok()?;
        *bytes = rest;
        let next = self.len();
        // A repeated row would shift the handles of all that follow.
        self.holds(parent).then(|| self.push(parent, frame).index()).filter(|&index| index == next)
    }
}
