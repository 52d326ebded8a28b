//! `crosscut doctor`: what works on this machine.

use std::{env, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use crosscut_doctor::Check;
use crosscut_export::text::printable;

use crate::{files, record::AGENT};

const WIDTH: usize = 100;

/// Try what can be measured here, and say how to mend what cannot
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
    /// Be the program that the trial records.
    #[arg(long, hide = true)]
    probe: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        if let Some(findings) = self.probe {
            return Ok(crosscut_doctor::probe(&findings).map(|()| ExitCode::SUCCESS)?);
        }
        let this = env::current_exe().context("cannot find this program's own file")?;
        let mut checks = crosscut_doctor::trial_recording(
            &[this.into(), "doctor".into(), "--probe".into()],
            AGENT,
        )
        .context("cannot make a trial recording")?;
        checks.extend(crosscut_doctor::counters());
        match self.json {
            true => files::print_json(&serde_json::json!({ "schema": 1, "checks": checks }))?,
            false => files::print(&checks.iter().map(paragraph).collect::<String>())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn paragraph(check: &Check) -> String {
    let parts = [check.names.join(", "), check.detail.clone()];
    let text = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
    let heading = format!("{:4}{:17}", if check.works { "ok" } else { "no" }, check.subject);
    let margin = " ".repeat(heading.len());
    let layout = textwrap::Options::new(WIDTH).initial_indent(&heading).subsequent_indent(&margin);
    textwrap::fill(
        &printable(&text),
        layout.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation),
    ) + "\n"
}
