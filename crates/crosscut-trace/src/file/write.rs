//! Writes a trace as sections.

use std::{
    io::{self, Write},
    path::Path,
};

use super::{
    END, replace_file,
    section::{Contents, SectionWriter},
};
use crate::{
    Event, Events, Row, Trace,
    parts::{self, PartVisitor, TreeFrame},
    wire::{Chunk, Columns, Extent, Node, NoticeRow, RunRow, Tag},
};

impl Trace {
    /// Writes the trace to `out`.
    ///
    /// # Errors
    ///
    /// If `out` fails, or the trace is past a limit that a reader would refuse.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        Writer::new(out)?.finish(self)
    }

    /// Writes the trace to `path` through [`replace_file`].
    ///
    /// # Errors
    ///
    /// As [`write`](Self::write). What was at `path` is then unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        replace_file(path.as_ref(), |out| self.write(out))
    }
}

/// Writes a trace whose events do not all fit in memory: events first, tables last.
///
/// Each method fails as [`Trace::write`] does.
pub struct Writer<W>(SectionWriter<W>);

impl<W: Write> Writer<W> {
    /// Begins a trace.
    pub fn new(out: W) -> io::Result<Self> {
        SectionWriter::new(out).map(Self)
    }

    /// Appends events, whose handles refer to the tables given to [`finish`](Self::finish).
    pub fn events(&mut self, events: &Events) -> io::Result<()> {
        parts::visit_series(&mut WriteParts { writer: self, tables: &Trace::default(), events })
    }

    /// Appends all the rows of a table, which must be empty in what [`finish`](Self::finish) is given.
    pub fn table<T: Row>(&mut self, rows: impl IntoIterator<Item = T>) -> io::Result<()> {
        self.rows(rows)
    }

    /// Ends the file with everything in `trace`.
    pub fn finish(mut self, trace: &Trace) -> io::Result<()> {
        self.rows([RunRow::new(&trace.run)])?;
        self.rows(trace.run.notices().into_iter().map(NoticeRow::new))?;
        let mut rest = WriteParts { writer: &mut self, tables: trace, events: &trace.events };
        parts::visit_tables(&mut rest)?;
        parts::visit_series(&mut rest)?;
        self.0.section(Contents { tag: END, rows: 0, columns: 0, extent: Extent::EMPTY }, &[])?;
        self.0.flush()
    }

    fn rows<T: Columns>(&mut self, rows: impl IntoIterator<Item = T>) -> io::Result<()> {
        let mut rows = rows.into_iter().peekable();
        while rows.peek().is_some() {
            let mut chunk = Chunk::new::<T>();
            while let Some(row) = rows.next_if(|_| !chunk.is_closed()) {
                chunk.push(&row);
            }
            self.chunk(T::TAG, &chunk)?;
        }
        Ok(())
    }

    fn chunk(&mut self, tag: Tag, chunk: &Chunk) -> io::Result<()> {
        let (columns, payload) = chunk.to_payload();
        let contents = Contents { tag, rows: chunk.rows() as u32, columns, extent: chunk.extent };
        self.0.section(contents, &payload)
    }
}

struct WriteParts<'a, W> {
    writer: &'a mut Writer<W>,
    tables: &'a Trace,
    events: &'a Events,
}

impl<W: Write> PartVisitor for WriteParts<'_, W> {
    type Error = io::Error;

    fn table<T: Row>(&mut self) -> io::Result<()> {
        self.writer.rows(T::table(self.tables).rows().iter().cloned())
    }

    fn tree<F: TreeFrame>(&mut self) -> io::Result<()> {
        let nodes = F::tree(self.tables).iter();
        self.writer.rows(nodes.map(|(_, parent, &frame)| Node { parent, frame }))
    }

    fn series<T: Event>(&mut self) -> io::Result<()> {
        let chunks = T::series(self.events).chunks();
        chunks.iter().try_for_each(|chunk| self.writer.chunk(T::TAG, chunk))
    }
}
