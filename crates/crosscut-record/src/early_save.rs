//! Saves a trace as soon as `--duration` is up, while the program runs on.
//!
//! That trace cannot have the exit status, nor the times of a command that is still running. So the
//! journal is kept, and the trace is made again when the program ends. That one takes its place.
//!
//! It is made on a thread of its own, since the recorder must go on passing signals to the program.

use std::{
    path::Path,
    thread::{self, Scope, ScopedJoinHandle},
    time::{Duration, Instant},
};

use crosscut_assemble::Sources;
use crosscut_journal::{Journal, Note};

use crate::{
    Error,
    monitor::Monitor,
    notices,
    output::{Draft, Output, is_special},
};

/// The commands of the last moments need this long to finish, and their records to arrive.
const GRACE: Duration = Duration::from_millis(250);

/// What is told where the trace was saved, or why it could not be.
pub(crate) type Listener<'a> = &'a (dyn Fn(Result<&Path, Error>) + Sync);

pub(crate) struct EarlySave<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    journal: &'env Journal,
    output: &'env Output,
    listener: Listener<'env>,
    time_was_up: Option<Instant>,
    worker: Option<ScopedJoinHandle<'scope, Option<Draft>>>,
}

impl<'scope, 'env> EarlySave<'scope, 'env> {
    pub(crate) fn new(
        scope: &'scope Scope<'scope, 'env>,
        journal: &'env Journal,
        output: &'env Output,
        listener: Listener<'env>,
    ) -> Self {
        Self { scope, journal, output, listener, time_was_up: None, worker: None }
    }

    /// Starts to save, if it is time. A pipe can take only one trace, and so gets the last.
    pub(crate) fn poll(&mut self, monitor: &Monitor) {
        if !monitor.is_over() || self.worker.is_some() || is_special(&self.output.path) {
            return;
        }
        if self.time_was_up.get_or_insert_with(Instant::now).elapsed() < GRACE {
            return;
        }
        let Self { journal, output, listener, .. } = *self;
        let last_notes = monitor.notes_for_now();
        let work = move || match save(journal, last_notes, output) {
            Ok(draft) => {
                listener(Ok(&draft.path));
                Some(draft)
            }
            Err(error) => {
                listener(Err(error));
                None
            }
        };
        // If no thread can be had now, the next poll tries again.
        self.worker = thread::Builder::new().spawn_scoped(self.scope, work).ok();
    }

    /// Waits for the trace, if one was begun.
    pub(crate) fn finish(self) -> Option<Draft> {
        self.worker?.join().ok()?
    }
}

fn save(journal: &Journal, last_notes: Vec<Note>, output: &Output) -> Result<Draft, Error> {
    let mut sources = Sources::new(journal);
    sources.unwritten = last_notes;
    let trace = output.assembly(false).run(sources, Some(notices::saved_early()))?;
    output.save_draft(&trace).map_err(|error| Error::Output(output.path.clone(), error))
}
