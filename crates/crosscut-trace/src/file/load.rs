//! Reads a file from start to end.
//!
//! Events can come before the tables that they refer to, so they cannot be checked as they arrive.
//! This pass therefore decodes only the run and the tables. It hands the series' sections to its
//! caller, still compressed, and ends with the [`Decoder`] for them.
//!
//! The *bulky* tables, which grow with a program's names, can be left to the caller too.

use std::{
    fs::File,
    io::{BufReader, Read},
    path::Path,
};

use serde::de::DeserializeOwned;

use super::{
    END, ReadError,
    decode::Decoder,
    format1,
    section::{Section, SectionReader},
};
use crate::{
    Detail, Event, Events, Label, Notice, Operation, Row, Run, Trace, notices,
    parts::{self, INDEXED_PARTS, PartVisitor, TreeFrame},
    validate::Bounds,
    wire::{Chunk, Columns, Node, NoticeRow, RunRow},
};

/// A row of a few bytes can take a hundred in memory, so rows have a limit of their own.
const ROW_LIMIT: usize = 50_000_000;

impl Trace {
    /// Reads all of the trace at `path` into memory. A [`Reader`](crate::Reader) needs less.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is not a whole trace.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::read(BufReader::new(File::open(path)?))
    }

    /// Reads a trace from `input`, to its end.
    ///
    /// What a later release added is left out, and a notice in the trace says so.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open).
    pub fn read(input: impl Read) -> Result<Self, ReadError> {
        let mut sections = Vec::new();
        let (mut trace, decoder) =
            load_tables(input, Bulky::Load, |section, stored| sections.push((section, stored)))?;
        parts::visit_series(&mut LoadEvents { decoder, sections, events: &mut trace.events })?;
        Ok(trace)
    }
}

/// What becomes of the labels, the operations and the details.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Bulky {
    #[default]
    Load,
    /// They are only counted, and their sections are treated as those of a series.
    Leave,
}

/// Gives the trace without its events. `keep` is given each section of a series.
pub(super) fn load_tables(
    input: impl Read,
    bulky: Bulky,
    mut keep: impl FnMut(Section, Vec<u8>),
) -> Result<(Trace, Decoder), ReadError> {
    let mut sections = SectionReader::new(input)?;
    let mut loader = Loader { version: sections.version, bulky, ..Loader::default() };
    loop {
        let (section, stored) = sections.next()?;
        if section.contents.tag == END {
            break;
        }
        if loader.load(&section, &stored)? == Holds::Series {
            keep(section, stored);
        }
    }
    sections.expect_end()?;
    loader.finish()
}

/// What a section turned out to be.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Table,
    Series,
    Unknown,
}

#[derive(Default)]
struct Loader {
    version: u32,
    bulky: Bulky,
    /// For each table, how many of its rows were left out.
    rows_left: [usize; INDEXED_PARTS],
    trace: Trace,
    run: Option<Run>,
    notices: Vec<Notice>,
    /// The name of the first section or column that a later release added.
    first_unknown: Option<String>,
}

impl Loader {
    fn load(&mut self, section: &Section, stored: &[u8]) -> Result<Holds, ReadError> {
        let mut load = LoadSection { loader: self, section, stored, holds: Holds::Unknown };
        load.run()?;
        parts::visit_tables(&mut load)?;
        parts::visit_series(&mut load)?;
        let holds = load.holds;
        if holds == Holds::Unknown {
            self.first_unknown.get_or_insert_with(|| section.name());
        }
        Ok(holds)
    }

    fn finish(self) -> Result<(Trace, Decoder), ReadError> {
        let mut trace = self.trace;
        trace.run = self.run.ok_or_else(|| ReadError::Damaged("it has no RUN section".into()))?;
        let skipped = self.first_unknown.map(|first| notices::newer_parts(&first));
        for notice in self.notices.into_iter().chain(skipped) {
            trace.run.add_notice(notice);
        }
        let bounds = Bounds::check_tables(&mut trace, self.rows_left)?;
        let decoder = Decoder { version: self.version, origin: trace.run.origin, bounds };
        Ok((trace, decoder))
    }
}

/// Finds the part that a section belongs to, and adds the section to it if that is a table.
struct LoadSection<'a> {
    loader: &'a mut Loader,
    section: &'a Section,
    stored: &'a [u8],
    holds: Holds,
}

impl LoadSection<'_> {
    /// Says whether the section's rows are `T`s, and notes any column that those lack.
    fn claim<T: Columns>(&mut self, holds: Holds) -> bool {
        let contents = self.section.contents;
        if contents.tag != T::TAG || self.loader.version == 1 && !format1::has_section(T::TAG) {
            return false;
        }
        self.holds = holds;
        let unknown_columns = contents.columns >> T::COUNT;
        if unknown_columns != 0 {
            let number = T::COUNT + unknown_columns.trailing_zeros() as usize;
            let name = format!("column {number} of {}", self.section.name());
            self.loader.first_unknown.get_or_insert(name);
        }
        true
    }

    fn rows<T: Columns + DeserializeOwned>(&self) -> Result<Vec<T>, ReadError> {
        table_rows(self.loader.version, self.section, self.stored)
    }

    fn run(&mut self) -> Result<(), ReadError> {
        if self.claim::<NoticeRow>(Holds::Table) {
            let rows = format_2_rows(self.section, self.stored)?;
            self.loader.notices.extend(rows.into_iter().map(NoticeRow::into_notice));
            check_row_limit(self.loader.notices.len())?;
        } else if self.claim::<RunRow>(Holds::Table) {
            let mut runs: Vec<Option<Run>> = match self.loader.version {
                1 => format_1_rows(self.section, self.stored)?.into_iter().map(Some).collect(),
                _ => format_2_rows(self.section, self.stored)?
                    .into_iter()
                    .map(RunRow::into_run)
                    .collect(),
            };
            let is_only_run = runs.len() == 1 && self.loader.run.is_none();
            let run = runs.pop().flatten().filter(|_| is_only_run);
            self.loader.run = Some(run.ok_or_else(|| self.section.senseless())?);
        }
        Ok(())
    }
}

impl PartVisitor for LoadSection<'_> {
    type Error = ReadError;

    fn table<T: Row>(&mut self) -> Result<(), ReadError> {
        if !self.claim::<T>(Holds::Table) {
            return Ok(());
        }
        let is_bulky = [Label::TAG, Operation::TAG, Detail::TAG].contains(&T::TAG);
        if is_bulky && self.loader.bulky == Bulky::Leave {
            self.holds = Holds::Series;
            self.loader.rows_left[T::PLACE] += match self.loader.version {
                1 => self.rows::<T>()?.len(),
                _ => self.section.contents.rows as usize,
            };
            return check_row_limit(self.loader.rows_left[T::PLACE]);
        }
        let rows = self.rows::<T>()?;
        let table = T::table_mut(&mut self.loader.trace);
        check_row_limit(table.len() + rows.len())?;
        for row in rows {
            table.push(row);
        }
        Ok(())
    }

    fn tree<F: TreeFrame>(&mut self) -> Result<(), ReadError> {
        if !self.claim::<F>(Holds::Table) {
            return Ok(());
        }
        let nodes = self.rows::<Node<F>>()?;
        let tree = F::tree_mut(&mut self.loader.trace);
        check_row_limit(tree.len() + nodes.len())?;
        for Node { parent, frame } in nodes {
            let next = tree.len();
            // A repeated row would shift the handles of all that follow.
            if !tree.holds(parent) || tree.push(parent, frame).index() != next {
                return Err(self.section.senseless());
            }
        }
        Ok(())
    }

    fn series<T: Event>(&mut self) -> Result<(), ReadError> {
        self.claim::<T>(Holds::Series);
        Ok(())
    }
}

/// Decodes one section of a table.
pub(super) fn table_rows<T: Columns + DeserializeOwned>(
    version: u32,
    section: &Section,
    stored: &[u8],
) -> Result<Vec<T>, ReadError> {
    if version == 1 { format_1_rows(section, stored) } else { format_2_rows(section, stored) }
}

fn format_2_rows<T: Columns>(section: &Section, stored: &[u8]) -> Result<Vec<T>, ReadError> {
    let payload = section.decompress(stored)?;
    let contents = section.contents;
    let chunk = Chunk::from_payload::<T>(contents.rows as usize, contents.columns, &payload)
        .ok_or_else(|| section.senseless())?;
    check_row_limit(chunk.rows())?;
    let mut decoded = chunk.decode();
    let rows = decoded.by_ref().collect();
    if decoded.is_used_up() { Ok(rows) } else { Err(section.senseless()) }
}

fn format_1_rows<T: DeserializeOwned>(
    section: &Section,
    stored: &[u8],
) -> Result<Vec<T>, ReadError> {
    let mut rows = Vec::new();
    for row in format1::rows(&section.decompress(stored)?) {
        rows.push(row.ok_or_else(|| section.senseless())?);
        check_row_limit(rows.len())?;
    }
    Ok(rows)
}

fn check_row_limit(rows: usize) -> Result<(), ReadError> {
    if rows > ROW_LIMIT { Err(ReadError::TooLarge("50 million rows in one table")) } else { Ok(()) }
}

/// Checks the sections of each series, and keeps their chunks.
struct LoadEvents<'a> {
    decoder: Decoder,
    sections: Vec<(Section, Vec<u8>)>,
    events: &'a mut Events,
}

impl PartVisitor for LoadEvents<'_> {
    type Error = ReadError;

    fn series<T: Event>(&mut self) -> Result<(), ReadError> {
        let own = self.sections.extract_if(.., |(section, _)| section.contents.tag == T::TAG);
        for (section, stored) in own {
            for chunk in self.decoder.decode::<T>(&section, &stored, drop)? {
                T::series_mut(self.events).push_chunk(chunk);
            }
        }
        Ok(())
    }
}
