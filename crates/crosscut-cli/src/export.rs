//! `crosscut export`: a trace in another tool's format.

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Context, Result};
use crosscut_export::{Profile, Weight, chrome, firefox, folded, pprof};
use crosscut_trace::Trace;
use flate2::{Compression, write::GzEncoder};

use crate::files::{self, Input};

/// Write a trace for the Firefox Profiler, Perfetto, pprof or a flame graph tool
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    input: Input,
    /// Where to write; - is standard output, and a name that ends in .gz is compressed
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The format, if the output's extension does not give it
    #[arg(long)]
    format: Option<Format>,
    /// What pprof and folded stacks are weighted by [default: cpu, if there are samples]
    #[arg(long)]
    weight: Option<WeightArg>,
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
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum WeightArg {
    Cpu,
    Device,
    Blocked,
}

const EXTENSIONS: [(Format, &[&str]); 4] = [
    (Format::Chrome, &[".chrome.json", ".trace.json", ".perfetto.json", ".chrome"]),
    (Format::Firefox, &[".json"]),
    (Format::Pprof, &[".pprof", ".pb"]),
    (Format::Folded, &[".folded", ".collapsed", ".txt"]),
];

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let format = self.format()?;
        let trace = self.input.open()?;
        match format {
            Format::Firefox => {
                let notice = self.write(|out| firefox::write(&trace, out))?;
                notice.inspect(|notice| files::remark(notice));
            }
            Format::Chrome => self.write(|out| chrome::write(&trace, out))?,
            Format::Folded => {
                let profile = self.profile(&trace)?;
                self.write(|out| folded::write(&profile, out))?;
            }
            Format::Pprof => {
                // The format is compressed already.
                let profile = self.profile(&trace)?;
                self.input.write_to(&self.output, |out| pprof::write(&profile, out))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn name(&self) -> String {
        self.output.to_string_lossy().to_lowercase()
    }

    fn format(&self) -> Result<Format> {
        let name = self.name();
        let fits = |extension: &&str| name.trim_end_matches(".gz").ends_with(extension);
        let known = EXTENSIONS.into_iter().find(|(_, extensions)| extensions.iter().any(fits));
        self.format.or(known.map(|(format, _)| format)).with_context(|| {
            format!(
                "cannot tell a format from the name {}; end it in .json, .chrome.json, .pprof or \
                 .folded, or give --format (for a page, use `crosscut report --html`)",
                self.output.display()
            )
        })
    }

    fn profile<'a>(&self, trace: &'a Trace) -> Result<Profile<'a>> {
        let weight = match self.weight {
            Some(WeightArg::Cpu) => Weight::Cpu,
            Some(WeightArg::Blocked) => Weight::Blocked,
            None if trace.run.sampling.is_some() => Weight::Cpu,
            Some(WeightArg::Device) | None => Weight::Device,
        };
        let profile = Profile::new(trace, weight)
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
