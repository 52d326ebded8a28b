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
    ///
    /// Sections that a later release added are left out, and a warning in the trace says so.
    pub fn read(input: impl Read) -> Result<Self, ReadError> {
        let mut sections = SectionReader::new(input)?;
        let mut trace = Self::default();
        let (mut run, mut unknown) = (None, None);
        loop {
            let (tag, payload) = sections.section()?;
            match &tag {
                END => break,
                RUN => match (&run, postcard::take_from_bytes(&payload)) {
                    (None, Ok((read, []))) => run = Some(read),
                    _ => return Err(senseless(&tag)),
                },
                _ if trace.absorb(&tag, payload)? => {}
                _ => unknown = unknown.or(Some(tag)),
            }
        }
        sections.expect_end()?;
        trace.run = run.ok_or_else(|| ReadError::Damaged("it has no RUN section".into()))?;
        trace.run.warnings.extend(unknown.map(|tag| {
            format!(
                "left out the parts of this trace that a later release added (the first is section \
                 {}); upgrade Crosscut to see them",
                tag.escape_ascii()
            )
        }));
        match trace.first_fault() {
            Some(part) => Err(ReadError::Damaged(format!("its {part} contradict the rest"))),
            None => Ok(trace),
        }
    }

    /// Adds a section to its table or series, and says whether it has one.
    fn absorb(&mut self, tag: &[u8; 4], payload: Vec<u8>) -> Result<bool, ReadError> {
        macro_rules! read_series {
            ($tag:expr, $field:ident) => {
                if tag == $tag {
                    self.events.$field.push_block(payload).ok_or_else(|| senseless(tag))?;
                    return Ok(true);
                }
            };
        }
        macro_rules! read_table {
            ($tag:expr, $field:ident) => {
                if tag == $tag {
                    return read_rows(&mut self.$field, tag, &payload).map(|()| true);
                }
            };
        }
        for_each_series!(read_series);
        for_each_table!(read_table);
        Ok(false)
    }
}

fn senseless(tag: &[u8; 4]) -> ReadError {
    ReadError::Damaged(format!("section {} makes no sense", tag.trim_ascii().escape_ascii()))
}

fn read_rows(table: &mut impl TakeRow, tag: &[u8; 4], mut payload: &[u8]) -> Result<(), ReadError> {
    while !payload.is_empty() {
        if table.take_row(&mut payload).ok_or_else(|| senseless(tag))? >= ROW_LIMIT {
            return Err(ReadError::TooLarge("50 million rows in one table"));
        }
    }
    Ok(())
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
