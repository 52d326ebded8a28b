//! `crosscut report`: totals and findings.

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::Result;
use crosscut_analysis::Filter;
use crosscut_export::{html, text};

use crate::{
    files::{self, Input},
    time,
};

/// Show where the time went, and what to fix
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    input: Input,
    /// Print everything as JSON
    #[arg(long)]
    json: bool,
    /// Write one page that works offline, with flame graphs and a timeline
    #[arg(long, value_name = "OUT", conflicts_with = "json")]
    html: Option<PathBuf>,
    /// Leave out what came before this time, such as 1.5s
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    from: Option<Duration>,
    /// Leave out what came after this time
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    to: Option<Duration>,
    /// Keep only what happened or was enqueued inside this span
    #[arg(long, value_name = "NAME")]
    span: Option<String>,
    /// Keep only this process
    #[arg(long)]
    pid: Option<u32>,
    /// Predict the wall time if this command, span or function were so many times as fast, such as blur=2
    #[arg(long, value_name = "NAME=FACTOR", value_parser = speedup)]
    what_if: Vec<(String, f64)>,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let filter = self.filter();
        if let Some(page) = &self.html {
            let (trace, report) = self.input.open_and_report(&filter, &self.what_if)?;
            self.input.write_to(page, |out| html::write(&trace, &report, out))?;
        } else if self.json {
            files::print_json(&self.input.report(&filter, &self.what_if)?)?;
        } else {
            files::print(&text::report(&self.input.report(&filter, &self.what_if)?))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn filter(&self) -> Filter {
        let nanoseconds = |time: Duration| time.as_nanos().try_into().unwrap_or(u64::MAX);
        let mut filter = Filter::default();
        filter.from_ns = self.from.map(nanoseconds);
        filter.to_ns = self.to.map(nanoseconds);
        filter.span = self.span.clone();
        filter.pid = self.pid;
        filter
    }
}

/// A name can hold `=`, as C++ operators do, so the factor follows the last.
fn speedup(text: &str) -> Result<(String, f64), &'static str> {
    let parse = |(name, factor): (&str, &str)| {
        Some((name.into(), factor.trim_end_matches('x').parse().ok()?))
    };
    text.rsplit_once('=').and_then(parse).ok_or("expected a name and a factor, such as blur=2")
}
