//! `crosscut recover`: makes the trace that a killed recorder could not.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;

use crate::{progress, record};

/// Make a trace from the journal of a recorder that was killed
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The journal's folder, such as run.crosscut.journal
    journal: PathBuf,
    /// Where to save the trace [default: beside the journal, without .journal]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let saved = progress::during("recovering", || {
            crosscut_record::recover_without_events(&self.journal, self.output.as_deref())
        })?;
        // The trace is saved, and a failure of the summary has been told.
        let _ = record::summarise(saved, false);
        Ok(ExitCode::SUCCESS)
    }
}
