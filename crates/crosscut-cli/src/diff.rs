//! `crosscut diff`: what changed between two traces.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use crosscut_analysis::{Diff, Report};
use crosscut_export::text;

use crate::{
    files,
    input::{Analyse, Input},
    narrowing::Narrowing,
};

/// Compare two traces, and fail on a regression
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The earlier trace
    before: PathBuf,
    /// The later trace
    after: PathBuf,
    /// Exit 1 if total device time, or a command or span that matters, grew by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_above: Option<f64>,
    /// Exit 1 if the wall time grew by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_wall_above: Option<f64>,
    /// Print everything as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    narrowing: Narrowing,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let (before, after) = (&self.before, &self.after);
        let unlike = || format!("cannot compare {} with {}", before.display(), after.display());
        let mut diff = Diff::between(&self.report(before)?, &self.report(after)?, self.fail_above)
            .with_context(unlike)?;
        if let Some(percent) = self.fail_wall_above {
            diff.judge_wall_time(percent).with_context(unlike)?;
        }
        if self.json {
            files::print_json(&diff)?;
        } else {
            files::print(&text::diff(&diff))?;
        }
        Ok(ExitCode::from(u8::from(diff.failed)))
    }

    fn report(&self, path: &Path) -> Result<Report> {
        Input::new(path.into(), self.narrowing.clone()).stream(Analyse(&[]))
    }
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|n| (0.0..f64::INFINITY).contains(n)).ok_or("expected a percentage such as 25")
}
