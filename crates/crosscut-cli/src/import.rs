//! `crosscut import`: other tools' files into a trace.

mod job;
mod sources;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result, bail};
use crosscut_trace::{ProfilingVerbosity, Trace};

use self::{job::Job, sources::Content};
use crate::{
    files::{announce, check_output},
    progress,
};

/// Make a trace from a PyTorch trace, an Nsight Systems export, or the files of TensorRT's trtexec
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A PyTorch trace or an nsys SQLite export, gzipped or not; one for each rank of a job, or
    /// their folder; or the files of one trtexec run
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The trace to write
    #[arg(short, long, value_name = "OUT", default_value = "run.crosscut")]
    output: PathBuf,
    /// Keep less than the files hold: layer_names_only or none
    #[arg(long, value_name = "LEVEL")]
    verbosity: Option<ProfilingVerbosity>,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        // `-o *.json` makes one of the files the output, as surely as naming it twice does.
        check_output(&self.output)?;
        let paths = sources::with_folders_listed(&self.files)?;
        let mut trtexec = None;
        let mut job = Job::default();
        for path in &paths {
            match sources::read(path, &mut trtexec)? {
                Content::Trace(trace) if paths.len() == 1 => {
                    return self.save(self.lowered(*trace)?);
                }
                Content::Trace(trace) => job.add(path, &self.lowered(*trace)?)?,
                Content::PartOfTrtexecRun => {}
            }
            if let Some(rank) = job.first_source().filter(|_| trtexec.is_some()) {
                bail!(
                    "{} cannot be imported with trtexec's files; import each by itself",
                    rank.display()
                );
            }
        }
        match (trtexec, self.verbosity) {
            (Some(run), Some(ceiling)) => self.save(checked(run.finish_at(ceiling))?),
            (Some(run), None) => self.save(checked(run.finish())?),
            (None, _) => job.save(&self.output).map(|()| ExitCode::SUCCESS),
        }
    }

    fn lowered(&self, mut trace: Trace) -> Result<Trace> {
        if let Some(level) = self.verbosity {
            trace.lower_verbosity(level)?;
        }
        checked(trace)
    }

    fn save(&self, trace: Trace) -> Result<ExitCode> {
        let written = progress::during("writing", || trace.save(&self.output));
        written.with_context(|| format!("cannot write {}", self.output.display()))?;
        let commands = trace.events.commands.len();
        let content = if trace.run.capabilities().per_iteration {
            format!("layers: {}, commands: {commands}", trace.layers.len())
        } else {
            format!("commands: {commands}, spans: {}", trace.events.spans.len())
        };
        announce(&self.output, &content, &trace.run.warnings);
        Ok(ExitCode::SUCCESS)
    }
}

fn checked(trace: Trace) -> Result<Trace> {
    trace.checked().context("the files give a trace that could not be opened")
}
