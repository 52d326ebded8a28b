//! Reads the traces that subcommands are given, and writes what they make of them.

use std::{
    fs::{self, File},
    io::{self, BufReader, BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use crosscut_analysis::{Filter, NarrowError, Report, Speedups};
use crosscut_trace::{ProfilingVerbosity, Reader, Source, Trace, check_replaceable, holds_trace};

use crate::progress::{self, Progress};

/// The arguments that name a trace.
#[derive(clap::Args)]
pub(crate) struct Input {
    /// The trace
    #[arg(default_value = "run.crosscut")]
    pub(crate) file: PathBuf,
    /// Leave out what this level does not allow: none, layer_names_only or detailed
    #[arg(long, value_name = "LEVEL")]
    verbosity: Option<ProfilingVerbosity>,
}

impl Input {
    /// The trace at `file`, whole.
    pub(crate) fn whole(file: PathBuf) -> Self {
        Self { file, verbosity: None }
    }

    /// The report on what `filter` keeps. Only a trace in a pipe has to be held in memory for it.
    ///
    /// `what_if` has names, each with how many times as fast to take it to be.
    pub(crate) fn report(&self, filter: &Filter, what_if: &[(String, f64)]) -> Result<Report> {
        if !self.file.is_file() {
            return Ok(self.open_and_report(filter, what_if)?.1);
        }
        let unreadable = || format!("cannot read {}", self.file.display());
        progress::during("analysing", || {
            let mut reader = Reader::open(&self.file).with_context(unreadable)?;
            if let Some(level) = self.verbosity {
                reader.lower_verbosity(level)?;
            }
            let speedups = speedups(reader.tables(), what_if)?;
            match filter.narrow(&mut reader) {
                Ok(window) => Report::predict(&reader, &window, &speedups).with_context(unreadable),
                Err(NarrowError::Read(error)) => Err(error).with_context(unreadable),
                Err(error) => Err(error.into()),
            }
        })
    }

    /// What `filter` keeps of the trace, with the report on that.
    pub(crate) fn open_and_report(
        &self,
        filter: &Filter,
        what_if: &[(String, f64)],
    ) -> Result<(Trace, Report)> {
        let mut trace = self.open()?;
        let speedups = speedups(&trace, what_if)?;
        let window = progress::during("narrowing", || filter.apply(&mut trace))?;
        let Ok(report) =
            progress::during("analysing", || Report::predict(&trace, &window, &speedups));
        Ok((trace, report))
    }

    pub(crate) fn open(&self) -> Result<Trace> {
        let mut trace = open(&self.file)?;
        if let Some(level) = self.verbosity {
            trace.lower_verbosity(level)?;
        }
        Ok(trace)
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

fn speedups(trace: &Trace, what_if: &[(String, f64)]) -> Result<Speedups> {
    let asked = what_if.iter().map(|(name, factor)| (name.as_str(), *factor));
    Speedups::new(trace, asked).context("cannot answer --what-if")
}

fn open(path: &Path) -> Result<Trace> {
    let progress = Progress::new(format!("reading {}", path.display()));
    let read = || {
        Ok::<_, anyhow::Error>(Trace::read(BufReader::new(
            progress.bar().wrap_read(File::open(path)?),
        ))?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Fails if saving a trace at `path` would displace a file that is not one.
pub(crate) fn check_output(path: &Path) -> Result<()> {
    check_replaceable(path).map_err(|why| {
        anyhow!("refusing to replace {}: {why}; choose another output", path.display())
    })
}

/// Prints on standard output. A reader that has left does not change the exit status.
pub(crate) fn print(text: &str) -> Result<()> {
    match io::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

pub(crate) fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

/// Says something on standard error, which may be closed.
pub(crate) fn remark(text: &str) {
    let _ = writeln!(io::stderr(), "crosscut: {}", crosscut_export::text::printable(text));
}

/// Tells of a trace that was made from other files.
pub(crate) fn announce(output: &Path, content: &str, warnings: &[String]) {
    warnings.iter().for_each(|warning| remark(&format!("warning: {warning}")));
    remark(&format!("wrote {} ({content})", output.display()));
}
