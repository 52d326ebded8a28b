//! `crosscut merge`: the traces of a parallel job's ranks into one.

use std::{path::PathBuf, process::ExitCode};

use crosscut_merge::{Alignment, Merge, MergeError};

use crate::{
    files::{announce, check_output},
    progress,
};

/// Make one trace from those of a parallel job's ranks
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The ranks' traces, in any order
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The trace to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        check_output(&self.output)?;
        let merge = progress::during("reading", || Merge::plan(self.files))?;
        progress::during("merging", || merge.save(&self.output)).map_err(|error| match error {
            MergeError::Write(cause) => {
                anyhow::Error::new(cause).context(format!("cannot write {}", self.output.display()))
            }
            other => other.into(),
        })?;
        let mut content = format!("ranks: {}", merge.ranks());
        // Any less certain alignment is among the warnings.
        if merge.alignment() == Alignment::OneHost {
            content += &format!("; {}", merge.alignment());
        }
        announce(&self.output, &content, &merge.run().warnings);
        Ok(ExitCode::SUCCESS)
    }
}
