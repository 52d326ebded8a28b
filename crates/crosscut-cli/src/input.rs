//! The trace that a subcommand is given, and the outputs that may be made of it.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use crosscut_trace::{ProfilingVerbosity, holds_trace};

use crate::{narrowing::Narrowing, progress::Progress, stored::Stored};

/// The arguments that name a trace, or part of one.
#[derive(clap::Args)]
pub(crate) struct Input {
    /// The trace
    #[arg(default_value = "run.crosscut")]
    pub(crate) file: PathBuf,
    /// Leave out what this level does not allow: none, layer_names_only or detailed
    #[arg(long, value_name = "LEVEL")]
    verbosity: Option<ProfilingVerbosity>,
    #[command(flatten)]
    narrowing: Narrowing,
}

impl Input {
    pub(crate) fn new(file: PathBuf, narrowing: Narrowing) -> Self {
        Self { file, verbosity: None, narrowing }
    }

    pub(crate) fn stored(&self) -> Result<Stored> {
        let mut stored = Stored::at(&self.file)?;
        stored.verbosity = self.verbosity;
        stored.filter = self.narrowing.filter();
        Ok(stored)
    }

    /// Fills `output`, or standard output if that is `-`.
    pub(crate) fn write_to<T>(
        &self,
        output: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> Result<T> {
        let flushed = |out: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, out);
            fill(&mut out).and_then(|result| out.flush().map(|()| result))
        };
        if output == Path::new("-") {
            return flushed(&mut io::stdout().lock()).context("cannot write to standard output");
        }
        let is_input = fs::canonicalize(output)
            .is_ok_and(|output| fs::canonicalize(&self.file).is_ok_and(|input| input == output));
        ensure!(!is_input, "{} is the trace itself; name another output", output.display());
        ensure!(!holds_trace(output), "{} is a trace; name another output", output.display());
        ensure!(
            !crosscut_import::holds_original(output),
            "{} is another profiler's trace, and would be lost; name another output",
            output.display()
        );
        let progress = Progress::new(format!("writing {}", output.display()));
        File::create(output)
            .and_then(|file| flushed(&mut progress.bar().wrap_write(file)))
            .with_context(|| format!("cannot write {}", output.display()))
    }
}
