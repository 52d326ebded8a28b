//! Reads a trace's events a chunk at a time.

use std::{
    fs::File,
    io::{BufReader, Read, Seek},
    ops::Range,
    path::Path,
    sync::{Mutex, PoisonError},
};

use super::{
    ReadError,
    decode::Decoder,
    load::load_tables,
    recent::{Decoded, Recent, is_worth_keeping},
    section::Section,
};
use crate::{
    Event, ProfilingVerbosity, RaiseError, Selection, Source, Trace, lower::Lower, select::Select,
    source::Sealed,
};

/// A trace whose tables are in memory and whose events stay in their file.
///
/// Each pass through a series, by way of [`Source`], holds one chunk of about a megabyte at a time.
/// After a pass through a range of times, the few chunks that reach beyond it are kept for the next.
///
/// ```no_run
/// use crosscut_trace::{Command, Reader, Source};
///
/// let reader = Reader::open("run.crosscut")?;
/// let mut count = 0;
/// reader.for_each(|_: Command| count += 1)?;
/// println!("{count} commands on {} queues", reader.tables().queues.len());
/// # Ok::<(), crosscut_trace::ReadError>(())
/// ```
#[derive(Debug)]
pub struct Reader<R = File> {
    tables: Trace,
    input: Mutex<R>,
    sections: Vec<Section>,
    decoder: Decoder,
    recent: Recent,
    lowered_to: Option<ProfilingVerbosity>,
    selections: Vec<Selection>,
}

impl Reader {
    /// Opens the trace at `path`, which cannot be a pipe.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new), and if the file cannot be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::new(File::open(path)?)
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Reads the tables of the trace that `input` holds from its start, and verifies every checksum.
    ///
    /// # Errors
    ///
    /// If `input` cannot be read, or is not a whole trace. Events that contradict the tables are
    /// found only as they are visited.
    pub fn new(mut input: R) -> Result<Self, ReadError> {
        input.rewind()?;
        let mut sections = Vec::new();
        let (tables, decoder) =
            load_tables(BufReader::new(&mut input), |section, _| sections.push(section))?;
        let input = Mutex::new(input);
        Ok(Self {
            tables,
            input,
            sections,
            decoder,
            recent: Recent::default(),
            lowered_to: None,
            selections: Vec::new(),
        })
    }

    /// Leaves out everything that `level` does not allow, as [`Trace::lower_verbosity`] does.
    ///
    /// # Errors
    ///
    /// If `level` is above the trace's own.
    pub fn lower_verbosity(&mut self, level: ProfilingVerbosity) -> Result<(), RaiseError> {
        self.tables.lower_verbosity(level)?;
        self.lowered_to = Some(level);
        Ok(())
    }

    fn is_wanted<T: Event>(&self, section: &Section, range_ns: &Range<u64>) -> bool {
        let extent = section.contents.extent;
        let is_selected = |selection: &Selection| extent.overlaps(&selection.range_ns);
        section.contents.tag == T::TAG
            && extent.overlaps(range_ns)
            && (!T::HAS_PLACE_IN_TIME || self.selections.iter().all(is_selected))
    }

    fn decode<T: Event>(&self, section: &Section, visit: impl FnMut(T)) -> Result<(), ReadError> {
        let mut input = self.input.lock().unwrap_or_else(PoisonError::into_inner);
        let stored = section.read_again(&mut *input)?;
        // `visit` may start a pass of its own.
        drop(input);
        self.decoder.decode(section, &stored, visit).map(drop)
    }

    /// Lowers and narrows an event; `None` if that leaves nothing of it.
    #[inline]
    fn adjust<T: Event>(&self, event: &mut T) -> Option<()> {
        if let Some(level) = self.lowered_to {
            event.walk(&mut Lower(level))?;
        }
        for selection in &self.selections {
            event.walk(&mut Select { selection, sites: &self.tables.sites })?;
        }
        Some(())
    }
}

impl<R> Sealed for Reader<R> {}

impl<R: Read + Seek> Source for Reader<R> {
    type Error = ReadError;

    fn tables(&self) -> &Trace {
        &self.tables
    }

    fn tables_mut(&mut self) -> &mut Trace {
        &mut self.tables
    }

    fn retain(&mut self, selection: Selection) {
        self.selections.push(selection);
    }

    fn for_each_near<T: Event>(
        &self,
        range_ns: Range<u64>,
        mut visit: impl FnMut(T),
    ) -> Result<(), ReadError> {
        let mut visit = |mut event: T| {
            if self.adjust(&mut event).is_some() {
                visit(event);
            }
        };
        let is_wanted = |section| self.is_wanted::<T>(section, &range_ns);
        let mut earlier = self.recent.take::<T>();
        earlier.retain(|&index, _| is_wanted(&self.sections[index]));
        let mut kept = Decoded::new();
        for (index, section) in self.sections.iter().enumerate().filter(|(_, it)| is_wanted(it)) {
            let keeps = is_worth_keeping(section, &range_ns, &kept);
            let events = match earlier.remove(&index) {
                Some(events) => events,
                None if keeps => {
                    let mut events = Vec::with_capacity(section.contents.rows as usize);
                    self.decode(section, |event| events.push(event))?;
                    events
                }
                None => {
                    self.decode(section, &mut visit)?;
                    continue;
                }
            };
            events.iter().cloned().for_each(&mut visit);
            kept.extend(keeps.then_some((index, events)));
        }
        self.recent.keep(kept);
        Ok(())
    }
}
