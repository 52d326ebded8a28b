//! A trace in its file's form, which a subcommand can read as often as it needs.

use std::{
    fs::File,
    io::{BufReader, Cursor, Read, Seek},
    path::Path,
};

use anyhow::{Context, Result};
use crosscut_analysis::{Filter, NamedRows, NarrowError, Report, Window};
use crosscut_trace::{ProfilingVerbosity, Ranking, ReadError, Reader, Trace};

use crate::{
    files,
    progress::{self, Progress},
};

/// How many names of spans, and of kernels, are told apart at one time. Each takes up to 2.5 KB.
pub(crate) const MOST_NAMES: usize = 50_000;

/// A trace with the part of it that is wanted.
pub(crate) struct Stored {
    bytes: Bytes,
    /// What messages call it.
    name: String,
    pub(crate) verbosity: Option<ProfilingVerbosity>,
    pub(crate) filter: Filter,
}

enum Bytes {
    File(File),
    Memory(Vec<u8>),
}

pub(crate) trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

/// A reader of that part.
pub(crate) struct Opened<'a> {
    pub(crate) reader: Reader<Box<dyn ReadSeek + 'a>>,
    pub(crate) window: Window,
}

impl Stored {
    /// Only a trace that comes through a pipe is held in memory.
    pub(crate) fn at(path: &Path) -> Result<Self> {
        let open = || -> Result<Self, ReadError> {
            let progress = Progress::new(format!("reading {}", path.display()));
            let file = File::open(path)?;
            if path.is_file() {
                return Ok(Self::in_file(file, path));
            }
            Self::copy_of(&Trace::read(BufReader::new(progress.bar().wrap_read(file)))?, path)
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }

    pub(crate) fn in_file(file: File, name: &Path) -> Self {
        Self::new(Bytes::File(file), name)
    }

    pub(crate) fn copy_of(trace: &Trace, name: &Path) -> Result<Self, ReadError> {
        let mut bytes = Vec::new();
        trace.write(&mut bytes)?;
        Ok(Self::new(Bytes::Memory(bytes), name))
    }

    fn new(bytes: Bytes, name: &Path) -> Self {
        Self { bytes, name: name.display().to_string(), verbosity: None, filter: Filter::default() }
    }

    /// Opens it with every name and parameter.
    pub(crate) fn whole(&self) -> Result<Opened<'_>> {
        self.narrow(Reader::new(self.input()))
    }

    /// Opens it with its costliest names, and those that hold any of the `wanted` texts. If that is
    /// not all of them, it gives their ranking too.
    pub(crate) fn costliest(&self, wanted: &[&str]) -> Result<(Opened<'_>, Option<Ranking>)> {
        let open = |ranking: &Ranking| {
            let mut spare = MOST_NAMES / 10;
            self.condensed(ranking, |name, rank| {
                if rank < MOST_NAMES || wanted.contains(&name) {
                    return true;
                }
                let is_kept = spare > 0 && wanted.iter().any(|text| name.contains(text));
                spare -= usize::from(is_kept);
                is_kept
            })
        };
        let first = open(&Ranking::default())?;
        if !first.reader.is_condensed() {
            return Ok((first, None));
        }
        let ranking = self.rank_by_cost(first)?;
        Ok((open(&ranking)?, Some(ranking)))
    }

    pub(crate) fn has_too_many_names(&self) -> Result<bool> {
        let mut has_too_many = false;
        let reader = Reader::condensed(self.input(), &Ranking::default(), |_, rank| {
            has_too_many |= rank >= MOST_NAMES;
            !has_too_many
        });
        reader.map(|_| has_too_many).with_context(|| self.unreadable())
    }

    pub(crate) fn rank_by_cost(&self, opened: Opened) -> Result<Ranking> {
        self.reading("ranking names", || opened.reader.rank_by_cost())
    }

    /// Opens it with the names that `keeps` chooses, and that of the span that it is narrowed to.
    pub(crate) fn condensed(
        &self,
        ranking: &Ranking,
        mut keeps: impl FnMut(&str, usize) -> bool,
    ) -> Result<Opened<'_>> {
        let keeps =
            |name: &str, rank| self.filter.span.as_deref() == Some(name) || keeps(name, rank);
        self.narrow(Reader::condensed(self.input(), ranking, keeps))
    }

    /// Does work that reads its events, and says so meanwhile.
    pub(crate) fn reading<T>(
        &self,
        doing: &str,
        work: impl FnOnce() -> Result<T, ReadError>,
    ) -> Result<T> {
        progress::during(doing, work).with_context(|| self.unreadable())
    }

    pub(crate) fn report(&self, opened: &Opened) -> Result<Report> {
        self.reading("analysing", || Report::read(&opened.reader, &opened.window))
    }

    pub(crate) fn named_rows(&self, opened: &Opened, with_devices: bool) -> Result<NamedRows> {
        let read = if with_devices { NamedRows::read_with_devices } else { NamedRows::read };
        self.reading("listing names", || read(&opened.reader, &opened.window))
    }

    /// Reads the events into memory.
    pub(crate) fn load(&self, opened: Opened) -> Result<Trace> {
        self.reading(&format!("reading {}", self.name), || opened.reader.into_trace())
    }

    /// The same with only the costliest names, which is all that a viewer can draw. It says what it
    /// left out.
    pub(crate) fn load_to_draw(&self) -> Result<Trace> {
        let trace = self.load(self.costliest(&[])?.0)?;
        for notice in trace.run.notices().iter().filter(|it| it.code.ends_with("-condensed")) {
            files::remark(&notice.message);
        }
        Ok(trace)
    }

    pub(crate) fn unreadable(&self) -> String {
        format!("cannot read {}", self.name)
    }

    fn input(&self) -> Box<dyn ReadSeek + '_> {
        match &self.bytes {
            Bytes::File(file) => Box::new(file),
            Bytes::Memory(bytes) => Box::new(Cursor::new(bytes)),
        }
    }

    fn narrow<'a>(
        &self,
        reader: Result<Reader<Box<dyn ReadSeek + 'a>>, ReadError>,
    ) -> Result<Opened<'a>> {
        let mut reader = reader.with_context(|| self.unreadable())?;
        if let Some(level) = self.verbosity {
            reader.lower_verbosity(level)?;
        }
        match progress::during("narrowing", || self.filter.narrow(&mut reader)) {
            Ok(window) => Ok(Opened { reader, window }),
            Err(NarrowError::Read(error)) => Err(error).with_context(|| self.unreadable()),
            Err(error) => Err(error).with_context(|| format!("cannot narrow {}", self.name)),
        }
    }
}
