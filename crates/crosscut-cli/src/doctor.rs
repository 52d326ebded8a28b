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
    /// Instead, test CUDA recording on the first GPU; the exit status is 1 if a check fails
    #[arg(long)]
    cuda: bool,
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
            let probe =
                if self.cuda { crosscut_doctor::probe_cuda } else { crosscut_doctor::probe };
            return Ok(probe(&findings).map(|()| ExitCode::SUCCESS)?);
        }
        let checks = self.checks().context("cannot make a trial recording")?;
        match self.json {
            true => files::print_json(&serde_json::json!({ "schema": 1, "checks": checks }))?,
            false => files::print(&checks.iter().map(paragraph).collect::<String>())?,
        }
        let has_failed = self.cuda && checks.iter().any(|check| !check.works);
        Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn checks(&self) -> Result<Vec<Check>> {
        let this = env::current_exe().context("cannot find this program's own file")?;
        let mut command = vec![this.into(), "doctor".into()];
        command.extend(self.cuda.then(|| "--cuda".into()));
        command.push("--probe".into());
        if self.cuda {
            return Ok(crosscut_doctor::cuda_self_test(&command, AGENT)?);
        }
        let mut checks = crosscut_doctor::trial_recording(&command, AGENT)?;
        checks.extend(crosscut_doctor::counters());
        Ok(checks)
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
