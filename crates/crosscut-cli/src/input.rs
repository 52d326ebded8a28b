//! Reads the trace that a subcommand is given, and keeps the part that was asked for.

use std::{
    fs::{self, File},
    io::{self, BufReader, BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use crosscut_analysis::{NarrowError, Report, Speedups, Window};
use crosscut_trace::{ProfilingVerbosity, ReadError, Reader, Source, Trace, holds_trace};

use crate::{
    narrowing::Narrowing,
    progress::{self, Progress},
};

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

/// Something to do with a trace that need not be in memory. A closure cannot be generic over its source.
pub(crate) trait Task {
    type Output;

    fn run<S>(self, source: &S, window: &Window) -> Result<Self::Output>
    where
        S: Source<Error: Send + Sync + 'static>;
}

/// Makes the report. It holds names, each with how many times as fast to take it to be.
pub(crate) struct Analyse<'a>(pub(crate) &'a [(String, f64)]);

impl Task for Analyse<'_> {
    type Output = Report;

    fn run<S>(self, source: &S, window: &Window) -> Result<Report>
    where
        S: Source<Error: Send + Sync + 'static>,
    {
        let asked = self.0.iter().map(|(name, factor)| (name.as_str(), *factor));
        let speedups = Speedups::new(source.tables(), asked).context("cannot answer --what-if")?;
        Ok(progress::during("analysing", || Report::predict(source, window, &speedups))?)
    }
}

impl Input {
    pub(crate) fn new(file: PathBuf, narrowing: Narrowing) -> Self {
        Self { file, verbosity: None, narrowing }
    }

    /// Does `task` with the trace. Only one that comes through a pipe is held in memory for it.
    pub(crate) fn stream<T: Task>(&self, task: T) -> Result<T::Output> {
        if !self.file.is_file() {
            let (trace, window) = self.open()?;
            return task.run(&trace, &window);
        }
        let mut reader = Reader::open(&self.file).with_context(|| self.unreadable())?;
        if let Some(level) = self.verbosity {
            reader.lower_verbosity(level)?;
        }
        let narrowed =
            progress::during("narrowing", || self.narrowing.filter().narrow(&mut reader));
        let window = match narrowed {
            Ok(window) => window,
            Err(NarrowError::Read(error)) => return Err(error).with_context(|| self.unreadable()),
            Err(error) => return Err(error).with_context(|| self.unnarrowable()),
        };
        task.run(&reader, &window).map_err(|error| match error.is::<ReadError>() {
            true => error.context(self.unreadable()),
            false => error,
        })
    }

    /// Loads the trace.
    pub(crate) fn open(&self) -> Result<(Trace, Window)> {
        let mut trace = load(&self.file).with_context(|| self.unreadable())?;
        if let Some(level) = self.verbosity {
            trace.lower_verbosity(level)?;
        }
        let window = progress::during("narrowing", || self.narrowing.filter().apply(&mut trace));
        Ok((trace, window.with_context(|| self.unnarrowable())?))
    }

    fn unreadable(&self) -> String {
        format!("cannot read {}", self.file.display())
    }

    fn unnarrowable(&self) -> String {
        format!("cannot narrow {}", self.file.display())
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

fn load(path: &Path) -> Result<Trace> {
    let progress = Progress::new(format!("reading {}", path.display()));
    let file = progress.bar().wrap_read(File::open(path)?);
    Ok(Trace::read(BufReader::new(file))?)
}
