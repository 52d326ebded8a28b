//! Writes a trace as sections.

use std::{
    io::{self, Write},
    path::Path,
};

use serde::Serialize;

use super::{END, RUN, for_each_series, for_each_table, replace_file, section::SectionWriter};
use crate::{Events, StackId, StackTable, Table, Trace, series::BLOCK_BYTES};

impl Trace {
    /// Writes the trace to `out`.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        Writer::new(out)?.finish(self)
    }

    /// Writes the trace to `path` through [`replace_file`].
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        replace_file(path.as_ref(), |out| self.write(out))
    }
}

/// Writes a trace whose events do not all fit in memory: events first, tables last.
pub struct Writer<W>(SectionWriter<W>);

impl<W: Write> Writer<W> {
    /// Begins a trace.
    pub fn new(out: W) -> io::Result<Self> {
        SectionWriter::new(out).map(Self)
    }

    /// Appends events, whose handles refer to the tables given to [`finish`](Self::finish).
    pub fn events(&mut self, events: &Events) -> io::Result<()> {
        macro_rules! write_series {
            ($tag:expr, $field:ident) => {
                events.$field.blocks().iter().try_for_each(|block| self.0.section($tag, block))?
            };
        }
        for_each_series!(write_series);
        Ok(())
    }

    /// Ends the file with everything in `trace`.
    pub fn finish(mut self, trace: &Trace) -> io::Result<()> {
        self.rows(RUN, [&trace.run].into_iter())?;
        macro_rules! write_table {
            ($tag:expr, $field:ident) => {
                self.rows($tag, trace.$field.stored_rows())?
            };
        }
        for_each_table!(write_table);
        self.events(&trace.events)?;
        self.0.section(END, &[])?;
        self.0.flush()
    }

    fn rows(&mut self, tag: &[u8; 4], rows: impl Iterator<Item: Serialize>) -> io::Result<()> {
        let mut rows = rows.peekable();
        while rows.peek().is_some() {
            let mut block = Vec::new();
            while let Some(row) = rows.next_if(|_| block.len() < BLOCK_BYTES) {
                block = postcard::to_extend(&row, block).map_err(io::Error::other)?;
            }
            self.0.section(tag, &block)?;
        }
        Ok(())
    }
}

trait StoredRows {
    fn stored_rows(&self) -> impl Iterator<Item: Serialize>;
}

impl<T: Serialize> StoredRows for Table<T> {
    fn stored_rows(&self) -> impl Iterator<Item: Serialize> {
        self.rows().iter()
    }
}

impl<F: Serialize> StoredRows for StackTable<F> {
    fn stored_rows(&self) -> impl Iterator<Item: Serialize> {
        self.iter().map(|(_, parent, frame)| -> (Option<StackId>, &F) { (parent, frame) })
    }
}
