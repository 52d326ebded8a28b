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
    condense::{BulkyRows, Renumbering, condense},
    decode::Decoder,
    load::{Bulky, load_tables, table_rows},
    ranking::{Costs, Ranking},
    recent::{Blocks, Decoded, Recent, is_worth_keeping},
    section::Section,
};
use crate::{
    Event, Events, ProfilingVerbosity, RaiseError, Row, Selection, Source, Trace,
    lower::Lower,
    parts::{self, PartVisitor},
    select::Select,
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
    renumbering: Option<Renumbering>,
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
    pub fn new(input: R) -> Result<Self, ReadError> {
        Self::load(input, Bulky::Load)
    }

    /// The same, but only the names of spans and kernels for which `keeps` is true are told apart. It is
    /// given each with its rank, from 0. The others are all called [`OTHER_SPANS`](crate::OTHER_SPANS) or
    /// [`OTHER_KERNELS`](crate::OTHER_KERNELS), and beyond the first 50,000 details only sizes are kept.
    /// A notice says so. No event is lost.
    ///
    /// ```no_run
    /// use std::fs::File;
    ///
    /// use crosscut_trace::{Ranking, Reader};
    ///
    /// let file = File::open("run.crosscut")?;
    /// let first_thousand = |_: &str, rank: usize| rank < 1000;
    /// let ranking = Reader::condensed(&file, &Ranking::default(), first_thousand)?.rank_by_cost()?;
    /// let costliest = Reader::condensed(&file, &ranking, first_thousand)?;
    /// # Ok::<(), crosscut_trace::ReadError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn condensed(
        input: R,
        ranking: &Ranking,
        keeps: impl FnMut(&str, usize) -> bool,
    ) -> Result<Self, ReadError> {
        let mut reader = Self::load(input, Bulky::Leave)?;
        let mut tables = std::mem::take(&mut reader.tables);
        reader.renumbering = condense(&mut tables, &reader, ranking, keeps)?;
        reader.tables = tables;
        Ok(reader)
    }

    /// Whether any name or detail was replaced.
    pub fn is_condensed(&self) -> bool {
        self.renumbering.is_some()
    }

    /// Ranks all the file's names by the time of those of their events that this reader keeps.
    ///
    /// # Errors
    ///
    /// If the file cannot be read again, or its events contradict its tables.
    pub fn rank_by_cost(&self) -> Result<Ranking, ReadError> {
        let mut input = self.input.lock().unwrap_or_else(PoisonError::into_inner);
        let file = Reader::load(&mut *input, Bulky::Leave)?;
        let mut costs = Costs::new(&file.tables);
        file.for_each(|command| self.if_kept(command, |it| costs.add_command(it)))?;
        file.for_each(|call| self.if_kept(call, |it| costs.add_call(it)))?;
        file.for_each(|span| self.if_kept(span, |it| costs.add_span(it)))?;
        file.for_each(|mark| self.if_kept(mark, |it| costs.add_mark(it)))?;
        costs.into_ranking(&file)
    }

    /// Reads into memory all the events that it keeps.
    ///
    /// # Errors
    ///
    /// If they cannot be read, or contradict the tables.
    pub fn into_trace(self) -> Result<Trace, ReadError> {
        let mut collect = CollectEvents { reader: &self, events: Events::default() };
        parts::visit_series(&mut collect)?;
        Ok(Trace { events: collect.events, ..self.tables })
    }

    fn load(mut input: R, bulky: Bulky) -> Result<Self, ReadError> {
        input.rewind()?;
        let mut sections = Vec::new();
        let (tables, decoder) =
            load_tables(BufReader::new(&mut input), bulky, |section, _| sections.push(section))?;
        let input = Mutex::new(input);
        Ok(Self {
            tables,
            input,
            sections,
            decoder,
            recent: Recent::default(),
            renumbering: None,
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
        self.decoder.decode(section, &self.read_again(section)?, visit).map(drop)
    }

    fn read_again(&self, section: &Section) -> Result<Vec<u8>, ReadError> {
        section.read_again(&mut *self.input.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Shows `visit` an event as the file has it, unless this reader leaves it out.
    fn if_kept<T: Event>(&self, event: T, visit: impl FnOnce(&T)) {
        if self.adjust(&mut event.clone()).is_some() {
            visit(&event);
        }
    }

    /// Condenses, lowers and narrows an event; `None` if that leaves nothing of it.
    #[inline]
    fn adjust<T: Event>(&self, event: &mut T) -> Option<()> {
        if let Some(mut renumbering) = self.renumbering.as_ref() {
            event.walk(&mut renumbering)?;
        }
        if let Some(level) = self.lowered_to {
            event.walk(&mut Lower(level))?;
        }
        for selection in &self.selections {
            event.walk(&mut Select { selection, sites: &self.tables.sites })?;
        }
        Some(())
    }
}

impl<R: Read + Seek> BulkyRows for Reader<R> {
    fn for_each_row<T: Row>(&self, mut visit: impl FnMut(T)) -> Result<(), ReadError> {
        for section in self.sections.iter().filter(|section| section.contents.tag == T::TAG) {
            let rows = table_rows(self.decoder.version, section, &self.read_again(section)?)?;
            rows.into_iter().for_each(&mut visit);
        }
        Ok(())
    }
}

struct CollectEvents<'a, R> {
    reader: &'a Reader<R>,
    events: Events,
}

impl<R: Read + Seek> PartVisitor for CollectEvents<'_, R> {
    type Error = ReadError;

    fn series<T: Event>(&mut self) -> Result<(), ReadError> {
        self.reader.for_each(|event| T::series_mut(&mut self.events).push(event))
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
                    Blocks::new(events)
                }
                None => {
                    self.decode(section, &mut visit)?;
                    continue;
                }
            };
            events.near(&range_ns).cloned().for_each(&mut visit);
            kept.extend(keeps.then_some((index, events)));
        }
        self.recent.keep(kept);
        Ok(())
    }
}
