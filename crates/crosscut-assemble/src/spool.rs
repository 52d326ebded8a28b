//! Moves a large trace's events to a file as they are made.

use std::{
    fs::File,
    io::{self, Seek},
};

use crosscut_trace::{Builder, ProfilingVerbosity, Row, Trace, Writer};

/// Where events wait for their tables. By default they stay in the builder.
#[derive(Default)]
pub(crate) struct Spool(Option<Batches>);

struct Batches {
    events: SpooledEvents,
    verbosity: ProfilingVerbosity,
    batch_events: u32,
    /// How many events have come since the last batch.
    waiting: u32,
    /// `None` until a batch has been written; then how that went, or the first that failed.
    written: Option<io::Result<()>>,
}

/// The beginning of a trace's file, with what was too much for memory.
pub struct SpooledEvents {
    writer: Writer<File>,
    file: File,
}

impl Spool {
    /// `verbosity` is the one that the trace will be lowered to.
    pub(crate) fn new(
        file: File,
        batch_events: u32,
        verbosity: ProfilingVerbosity,
    ) -> io::Result<Self> {
        let events = SpooledEvents { writer: Writer::new(file.try_clone()?)?, file };
        Ok(Self(Some(Batches { events, verbosity, batch_events, waiting: 0, written: None })))
    }

    /// Call this for each event of a kind that can be very many, once it is in `builder`.
    #[inline]
    pub(crate) fn note_event(&mut self, builder: &mut Builder) {
        if let Some(batches) = &mut self.0 {
            batches.waiting += 1;
            if batches.waiting >= batches.batch_events {
                batches.write(builder);
            }
        }
    }

    pub(crate) fn has_file(&self) -> bool {
        self.0.is_some()
    }

    /// Writes to that file a table that the builder lacks.
    pub(crate) fn write_table(&mut self, rows: impl Iterator<Item = impl Row>) {
        if let Some(batches) = &mut self.0 {
            batches.unless_failed(|writer| writer.table(rows));
        }
    }

    /// `None` if all the events are still in the builder.
    pub(crate) fn finish(self) -> io::Result<Option<SpooledEvents>> {
        let Some(Batches { events, written: Some(written), .. }) = self.0 else { return Ok(None) };
        written.map(|()| Some(events))
    }
}

impl Batches {
    #[cold]
    fn write(&mut self, builder: &mut Builder) {
        self.waiting = 0;
        let batch = builder.take_events_at(self.verbosity);
        self.unless_failed(|writer| writer.events(&batch));
    }

    fn unless_failed(&mut self, write: impl FnOnce(&mut Writer<File>) -> io::Result<()>) {
        let so_far = self.written.take().unwrap_or(Ok(()));
        self.written = Some(so_far.and_then(|()| write(&mut self.events.writer)));
    }
}

impl SpooledEvents {
    /// Adds the rest of the trace, and gives the whole file, which has no name, from its start.
    ///
    /// # Errors
    ///
    /// If it cannot be written.
    pub fn complete(mut self, rest: &Trace) -> io::Result<File> {
        self.writer.finish(rest)?;
        self.file.rewind()?;
        Ok(self.file)
    }
}
