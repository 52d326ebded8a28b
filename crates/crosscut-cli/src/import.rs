//! `crosscut import`: TensorRT's files into a trace.

use std::{fs::File, path::PathBuf, process::ExitCode};

use anyhow::Context;
use crosscut_tensorrt::Import;
use crosscut_trace::ProfilingVerbosity;

use crate::files::{announce, check_output};

/// Make a trace from the files that TensorRT's trtexec writes
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The files of one run, in any order: layer information, profile, inference times or log
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The trace to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Keep less than the files hold: layer_names_only or none
    #[arg(long, value_name = "LEVEL")]
    verbosity: Option<ProfilingVerbosity>,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        let mut import = Import::default();
        for path in &self.files {
            let name = path.display().to_string();
            import.add(&name, File::open(path).with_context(|| format!("cannot open {name}"))?)?;
        }
        let trace = match self.verbosity {
            Some(ceiling) => import.finish_at(ceiling),
            None => import.finish(),
        };
        let trace = trace.checked().context("the files give a trace that could not be opened")?;

        let output = self.output.display();
        // `-o *.json` makes one of trtexec's files the output, as surely as naming it twice does.
        check_output(&self.output)?;
        trace.save(&self.output).with_context(|| format!("cannot write {output}"))?;
        let (layers, commands) = (trace.layers.len(), trace.events.commands.len());
        let content = format!("layers: {layers}, commands: {commands}");
        announce(&self.output, &content, &trace.run.warnings);
        Ok(ExitCode::SUCCESS)
    }
}
