//! `crosscut export`: a trace in another tool's format.

use std::{
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use crosscut_analysis::units::count;
use crosscut_export::{Profile, chrome, firefox, folded, pprof};
use crosscut_trace::Trace;
use flate2::{Compression, write::GzEncoder};

use crate::{
    files,
    input::Input,
    progress,
    stored::Stored,
    weight::{self, WeightArg},
};

/// Write a trace for the Firefox Profiler, Perfetto, pprof, a flame graph tool or SQL
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to write; - is standard output, and a name that ends in .gz is compressed
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The format, if the output's extension does not give it
    #[arg(long)]
    format: Option<Format>,
    /// What pprof and folded stacks are weighted by [default: cpu, if there are samples]
    #[arg(long)]
    weight: Option<WeightArg>,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// .json
    Firefox,
    /// .chrome.json, .trace.json, .perfetto.json
    Chrome,
    /// .pprof, .pb
    Pprof,
    /// .folded, .collapsed, .txt
    Folded,
    /// .parquet: a folder of tables for DuckDB, pandas or Spark
    Parquet,
}

const EXTENSIONS: [(Format, &[&str]); 5] = [
    (Format::Chrome, &[".chrome.json", ".trace.json", ".perfetto.json", ".chrome"]),
    (Format::Firefox, &[".json"]),
    (Format::Pprof, &[".pprof", ".pb"]),
    (Format::Folded, &[".folded", ".collapsed", ".txt"]),
    (Format::Parquet, &[".parquet"]),
];

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let format = self.format()?;
        ensure!(
            format != Format::Parquet || self.output != Path::new("-"),
            "Parquet is a folder of files; name one with -o"
        );
        let stored = self.input.stored()?;
        match format {
            Format::Firefox => {
                let trace = stored.load_to_draw()?;
                let notice = self.write(|out| firefox::write(&trace, out))?;
                notice.inspect(|notice| files::remark(notice));
            }
            Format::Chrome => {
                let trace = stored.load(stored.whole()?)?;
                self.write(|out| chrome::write(&trace, out))?;
            }
            Format::Folded => {
                let trace = stored.load_to_draw()?;
                let profile = self.profile(&trace)?;
                self.write(|out| folded::write(&profile, out))?;
            }
            Format::Pprof => {
                // The format is compressed already.
                let trace = stored.load_to_draw()?;
                let profile = self.profile(&trace)?;
                self.input.write_to(&self.output, |out| pprof::write(&profile, out))?;
            }
            Format::Parquet => write_parquet(&stored, &self.output)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn name(&self) -> String {
        self.output.to_string_lossy().to_lowercase()
    }

    fn format(&self) -> Result<Format> {
        let name = self.name();
        let fits = |extension: &&str| {
            name.trim_end_matches('/').trim_end_matches(".gz").ends_with(extension)
        };
        let known = EXTENSIONS.into_iter().find(|(_, extensions)| extensions.iter().any(fits));
        self.format.or(known.map(|(format, _)| format)).with_context(|| {
            format!(
                "cannot tell a format from the name {}; end it in .json, .chrome.json, .pprof, \
                 .folded or .parquet, or give --format (for a page, use `crosscut report --html`)",
                self.output.display()
            )
        })
    }

    fn profile<'a>(&self, trace: &'a Trace) -> Result<Profile<'a>> {
        let profile = Profile::new(trace, weight::choose(self.weight, trace))
            .with_context(|| format!("cannot export {}", self.input.file.display()))?;
        profile.remark().inspect(|remark| files::remark(remark));
        Ok(profile)
    }

    fn write<T>(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T> {
        self.input.write_to(&self.output, |out| {
            if !self.name().ends_with(".gz") {
                return fill(out);
            }
            let mut gzip = BufWriter::new(GzEncoder::new(out, Compression::fast()));
            let result = fill(&mut gzip)?;
            gzip.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?;
            Ok(result)
        })
    }
}

fn write_parquet(stored: &Stored, folder: &Path) -> Result<()> {
    let reader = stored.whole()?.reader;
    let written = progress::during("exporting", || crosscut_parquet::write(&reader, folder))
        .with_context(|| format!("cannot export to {}", folder.display()))?;
    let tables = written.tables.iter().map(|(name, rows)| format!("{name} {}", count(*rows)));
    let rows = format!("rows: {}", Vec::from_iter(tables).join(", "));
    files::announce(folder, &rows, &written.warnings);
    Ok(())
}
