//! The steps from a journal to a trace, in order.

use std::{io, path::PathBuf};

use crosscut_journal::{Error, Journal, Loss, Note, StoredStream, TickClock};
use crosscut_symbols::Symbols;
use crosscut_trace::Trace;

use crate::{
    gather::Gathered,
    notes::{Notes, RECORDER_STREAM},
    tables::Tables,
    timeline,
};

/// What a trace is made from.
#[non_exhaustive]
pub struct Sources<'a> {
    /// The recorder's journal.
    pub journal: &'a Journal,
    /// The journal of a recorder around this one, to which the process's threads wrote instead.
    pub outer: Option<&'a Journal>,
    /// The recorder's last notes, if the journal had no room for them.
    pub unwritten: Vec<Note>,
    /// The symbols of files of code, copied while those were in use, with their paths.
    pub symbols: Vec<(PathBuf, Symbols)>,
}

/// What came of a journal.
#[non_exhaustive]
pub struct Assembled {
    /// All that could be read.
    pub trace: Trace,
    /// Whether some of the journal could not be. The trace's warnings say what.
    pub is_damaged: bool,
}

impl<'a> Sources<'a> {
    /// A journal alone. Symbols come from the paths that it names.
    pub fn new(journal: &'a Journal) -> Self {
        Self { journal, outer: None, unwritten: Vec::new(), symbols: Vec::new() }
    }
}

/// Makes the trace, from all of the journal that can be read.
///
/// # Errors
///
/// If its folder cannot be listed, or too little is left to put ticks on the host's clock.
pub fn assemble(sources: Sources<'_>) -> Result<Assembled, Error> {
    let Sources { journal, outer, unwritten, symbols } = sources;
    let mut tables = Tables::new(symbols);
    let mut inventory = journal.inventory()?;
    tables.losses.note_inventory(&inventory);
    let recorders = inventory.streams.iter().find(|stream| stream.id() == RECORDER_STREAM);
    let mut notes = Notes::read(recorders, unwritten, &mut tables)?;

    let written_to = outer.unwrap_or(journal);
    if let Some(outer) = outer {
        inventory = outer.inventory()?;
        tables.losses.note_inventory(&inventory);
    }
    notes.pairs.extend(inventory.streams.iter().filter_map(StoredStream::latest));
    notes.pairs.extend(journal.first_pair());
    let clock = TickClock::new(std::mem::take(&mut notes.pairs)).ok_or(Error::Damaged)?;
    let only_pid = outer.map(|_| notes.launch.pid);
    inventory.streams.retain(|stream| stream.id() != RECORDER_STREAM);
    let gathered = Gathered::read(&inventory.streams, &clock, only_pid, &mut tables)?;

    let window = notes.window(gathered.earliest_ns, gathered.latest_ns);
    notes.describe_run(window, &written_to.settings().counters, &mut tables);
    timeline::fill(gathered, notes.samples, window, &written_to.settings().counters, &mut tables);
    let losses = std::mem::take(&mut tables.losses);
    let mut trace = tables.finish(&notes.launch, window);

    let run = &mut trace.run;
    run.lost.samples = journal.lost(Loss::Sample);
    run.lost.commands = written_to.lost(Loss::Command).saturating_add(losses.counts.commands);
    run.lost.spans = written_to.lost(Loss::Span).saturating_add(losses.counts.spans);
    run.warnings.splice(..0, losses.warnings());
    run.warnings.extend(written_to.failure().or_else(|| journal.failure()).map(explain_failure));
    if written_to.panics() > 0 {
        run.warnings.push(format!(
            "a bug in Crosscut may have lost events, though the program was not affected; times \
             that it failed inside the program: {}",
            written_to.panics()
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
    Ok(Assembled { trace, is_damaged: !losses.is_empty() })
}

fn explain_failure(error: io::Error) -> String {
    const TOO_MANY_FILES: i32 = 24;
    let cure = if error.raw_os_error() == Some(TOO_MANY_FILES) {
        "raise \"ulimit -n\""
    } else if error.kind() == io::ErrorKind::PermissionDenied {
        "it is private, so run \"crosscut record\" as the user that the program becomes"
    } else {
        "--journal-dir can put it elsewhere"
    };
    format!(
        "the journal could not be written to the end, so some events are lost, untimed or unfinished: {error}; {cure}"
    )
}
