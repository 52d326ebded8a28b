//! The steps from a journal to a trace, in order.

use std::{fs::File, path::Path};

use crosscut_journal::{Error, Journal, Loss, Note, StoredStream, TickClock};
use crosscut_trace::Trace;

use crate::{gather::Gathered, notes::Notes, tables::Tables, timeline};

/// What a trace is made from.
#[non_exhaustive]
pub struct Sources<'a> {
    /// The recorder's journal.
    pub journal: &'a Journal,
    /// The journal of a recorder around this one, to which the process's threads wrote instead.
    pub outer: Option<&'a Journal>,
    /// The recorder's last notes, if the journal had no room for them.
    pub unwritten: Vec<Note>,
    /// Files of code that were opened while they were in use, with their paths and build IDs.
    pub files: Vec<(&'a Path, &'a [u8], &'a File)>,
}

impl<'a> Sources<'a> {
    /// A journal alone. Symbols come from the paths that it names.
    pub fn new(journal: &'a Journal) -> Self {
        Self { journal, outer: None, unwritten: Vec::new(), files: Vec::new() }
    }
}

/// Makes the trace.
pub fn assemble(sources: Sources<'_>) -> Result<Trace, Error> {
    let Sources { journal, outer, unwritten, files } = sources;
    let mut tables = Tables::new(files);
    let streams = journal.streams()?;
    let mut notes = Notes::read(streams.first().ok_or(Error::Damaged)?, unwritten, &mut tables)?;

    let (written_to, streams) = match outer {
        Some(outer) => (outer, outer.streams()?),
        None => (journal, streams),
    };
    notes.pairs.extend(streams.iter().map(StoredStream::latest));
    let clock = TickClock::new(std::mem::take(&mut notes.pairs)).ok_or(Error::Damaged)?;
    let only_pid = outer.map(|_| notes.launch.pid);
    let gathered =
        Gathered::read(streams.get(1..).unwrap_or_default(), &clock, only_pid, &mut tables)?;

    let window = notes.window(gathered.latest_ns);
    notes.describe_run(window, &written_to.settings().counters, &mut tables);
    timeline::fill(gathered, notes.samples, window, &written_to.settings().counters, &mut tables);
    let mut trace = tables.finish(&notes.launch, window);

    let run = &mut trace.run;
    run.lost.samples = journal.lost(Loss::Sample);
    (run.lost.commands, run.lost.spans) =
        (written_to.lost(Loss::Command), written_to.lost(Loss::Span));
    if let Some(error) = written_to.failure().or_else(|| journal.failure()) {
        const TOO_MANY_FILES: i32 = 24;
        let cure = match error.raw_os_error() {
            Some(TOO_MANY_FILES) => "raise \"ulimit -n\"",
            _ => "--journal-dir can put it elsewhere",
        };
        run.warnings.push(format!(
            "the journal could not be written to the end, so some events are lost, untimed or unfinished: {error}; {cure}"
        ));
    }
    let is_narrower = |outer: &Journal| {
        outer.is_paused() || !outer.settings().verbosity.allows(journal.settings().verbosity)
    };
    if outer.is_some_and(is_narrower) {
        run.warnings.push(
            "spans and commands are only those that \"crosscut record\" kept, under its --verbosity, --delay and --duration".into(),
        );
    }
    run.verbosity = written_to.settings().verbosity;
    let level = journal.settings().verbosity.clamp_to(run.verbosity);
    trace.lower_verbosity(level).or(Err(Error::Damaged))?;
    Ok(trace)
}
