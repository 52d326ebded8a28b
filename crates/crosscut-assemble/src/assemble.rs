//! The steps from a journal to a trace, in order.
//!
//! 1. Read the [recorder's stream](crate::recorder): processes, samples, switches and counters.
//! 2. Read the [threads' streams](crate::streams) into rows, and join what they say of each other.
//! 3. Align each [device's clock](crate::device_clock) with the host's.
//! 4. Write each thread's [timeline](crate::timeline), charging its events to its open spans.
//!    [CUDA's commands](crate::cuda) are joined with their launches on the way.
//! 5. Say what is missing.
//!
//! Until step 4, times are on the host's clock. From there on they count from the window's start.
//!
//! A large journal's rows are [paged](crate::paged), and its events [spooled](crate::spool).

use std::{
    mem,
    path::{Path, PathBuf},
};

use crosscut_journal::{Error, Journal, Loss, Note, StoredStream, TickClock};
use crosscut_symbols::Symbols;
use crosscut_trace::{Builder, Capabilities, Run, Trace};

use crate::{
    damage::Losses,
    details::Details,
    notices,
    recorder::{RECORDER_STREAM, RecorderNotes},
    scratch::Scratch,
    spool::{Spool, SpooledEvents},
    streams::ThreadStreams,
    tables::Tables,
    thread_states::StateWriter,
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
    /// Where to keep what is too much for memory. Without it, memory grows with the journal.
    pub overflow: Option<Overflow<'a>>,
}

/// Room on disk for the making of a large trace.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Overflow<'a> {
    /// The folder for temporary files, which take less room than the journal does.
    pub folder: &'a Path,
    /// How much memory the rows of the journal's events may take.
    pub row_bytes: u32,
    /// How many events the trace may have in memory. With `None`, [`Assembled::trace`] has them all.
    pub most_events: Option<u32>,
}

impl<'a> Overflow<'a> {
    /// Limits under which a journal of half a million commands never touches `folder`'s disk.
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, row_bytes: 32 << 20, most_events: Some(2_000_000) }
    }
}

/// What came of a journal.
#[non_exhaustive]
pub struct Assembled {
    /// All that could be read, less what is spooled.
    pub trace: Trace,
    /// The earlier events, if there were more than [`Overflow::most_events`], and the details if they
    /// are very many.
    pub spooled: Option<SpooledEvents>,
    /// Whether some of the journal could not be. The trace's notices say what.
    pub is_damaged: bool,
}

impl<'a> Sources<'a> {
    /// A journal alone. Symbols come from the paths that it names.
    pub fn new(journal: &'a Journal) -> Self {
        Self { journal, outer: None, unwritten: Vec::new(), symbols: Vec::new(), overflow: None }
    }
}

/// Makes the trace, from all of the journal that can be read.
///
/// # Errors
///
/// If its folder cannot be listed, too little is left to put ticks on the host's clock, or a temporary
/// file fails.
pub fn assemble(sources: Sources<'_>) -> Result<Assembled, Error> {
    let Sources { journal, outer, unwritten, symbols, overflow } = sources;
    let written_to = outer.unwrap_or(journal);
    let level = journal.settings().verbosity.clamp_to(written_to.settings().verbosity);
    let mut tables = Tables { details: Details::new(level), ..Tables::default() };
    if let Some(Overflow { folder, row_bytes, most_events }) = overflow {
        tables.scratch = Scratch::new(tempfile::tempfile_in(folder)?, row_bytes);
        if let Some(most_events) = most_events {
            tables.spool = Spool::new(tempfile::tempfile_in(folder)?, most_events, level)?;
        }
    }
    tables.symbolizer.add_copies(symbols);

    let mut inventory = journal.inventory()?;
    tables.losses.note_inventory(&inventory);
    let recorders = inventory.streams.iter().find(|stream| stream.id() == RECORDER_STREAM);
    let mut notes = RecorderNotes::read(recorders, unwritten, &mut tables)?;

    if let Some(outer) = outer {
        inventory = outer.inventory()?;
        tables.losses.note_inventory(&inventory);
    }
    let mut tick_pairs = mem::take(&mut notes.tick_pairs);
    tick_pairs.extend(inventory.streams.iter().filter_map(StoredStream::latest));
    tick_pairs.extend(journal.first_pair());
    let clock = TickClock::new(tick_pairs).ok_or(Error::Damaged)?;
    let only_pid = outer.map(|_| notes.launch.pid);
    inventory.streams.retain(|stream| stream.id() != RECORDER_STREAM);
    let streams = ThreadStreams::read(&inventory.streams, &clock, only_pid, &mut tables)?;

    let window = notes.window(streams.earliest_ns, streams.latest_ns);
    let span_counters = &written_to.settings().counters;
    notes.describe_run(window, &mut tables.builder);
    notes.add_counters(window, span_counters, &mut tables.builder);
    let mut states = StateWriter::new(&notes.schedule, window);
    timeline::write(streams, notes.samples, &mut states, window, span_counters, &mut tables);

    let Tables { mut builder, processes, symbolizer, losses, details, scratch, mut spool, .. } =
        tables;
    scratch.check()?;
    details.finish(&mut builder, &mut spool);
    processes.finish(&notes.launch, window, &mut builder);
    symbolizer.finish(&mut builder);
    add_journal_notices(journal, outer, &mut builder);
    let mut trace = builder.finish();
    add_losses(journal, written_to, &losses, &mut trace.run);

    let mut capabilities = Capabilities::default();
    capabilities.host_calls = true;
    capabilities.wall_time = true;
    capabilities.blocked_stacks = states.has_stacks();
    trace.run.set_capabilities(capabilities);
    trace.run.verbosity = written_to.settings().verbosity;
    trace.lower_verbosity(level).or(Err(Error::Damaged))?;
    Ok(Assembled { trace, spooled: spool.finish()?, is_damaged: !losses.is_empty() })
}

/// What the writers could not write, by their own account.
fn add_journal_notices(journal: &Journal, outer: Option<&Journal>, builder: &mut Builder) {
    let written_to = outer.unwrap_or(journal);
    if let Some(error) = written_to.failure().or_else(|| journal.failure()) {
        builder.notice(notices::journal_failed(&error));
    }
    if written_to.panics() > 0 {
        builder.notice(notices::agent_panicked(written_to.panics()));
    }
    let is_narrower = |outer: &Journal| {
        outer.is_paused() || !outer.settings().verbosity.allows(journal.settings().verbosity)
    };
    if outer.is_some_and(is_narrower) {
        builder.notice(notices::narrowed_by_outer_recorder());
    }
}

fn add_losses(journal: &Journal, written_to: &Journal, losses: &Losses, run: &mut Run) {
    run.lost.samples = journal.lost(Loss::Sample);
    run.lost.commands = written_to.lost(Loss::Command).saturating_add(losses.counts.commands);
    run.lost.spans = written_to.lost(Loss::Span).saturating_add(losses.counts.spans);

    let damage = losses.notices();
    let count = damage.len();
    damage.into_iter().for_each(|notice| run.add_notice(notice));
    // Damage explains other notices, so it comes first.
    run.warnings.rotate_right(count);
}
