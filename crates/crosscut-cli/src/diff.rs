//! `crosscut diff`: what changed between two traces.

mod shared_names;

use std::{mem, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use crosscut_analysis::{Diff, Report};
use crosscut_export::text;

use self::shared_names::SharedNames;
use crate::{
    files,
    input::Input,
    narrowing::Narrowing,
    portions::{self, LongList},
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
        let stored = |path: &PathBuf| Input::new(path.clone(), self.narrowing.clone()).stored();
        let traces = [stored(&self.before)?, stored(&self.after)?];
        let names = SharedNames::of(&traces)?;
        let reports = names.reports()?;
        let mut diff = self.compare(&reports)?;
        let has_failed = diff.failed;
        if !self.json {
            files::print(&text::diff(&diff))?;
        } else if names.more_portions() == 0 {
            files::print_json(&diff)?;
        } else {
            self.print_in_portions(&mut diff, reports, &names)?;
        }
        Ok(ExitCode::from(u8::from(has_failed)))
    }

    fn compare(&self, [before, after]: &[Report; 2]) -> Result<Diff> {
        let unlike =
            || format!("cannot compare {} with {}", self.before.display(), self.after.display());
        let mut diff = Diff::between(before, after, self.fail_above).with_context(unlike)?;
        if let Some(percent) = self.fail_wall_above {
            diff.judge_wall_time(percent).with_context(unlike)?;
        }
        Ok(diff)
    }

    /// Prints the JSON with a row for every command and span, though the reports have only the costliest.
    fn print_in_portions(
        &self,
        diff: &mut Diff,
        mut reports: [Report; 2],
        names: &SharedNames,
    ) -> Result<()> {
        let mut commands = LongList::new("/commands", mem::take(&mut diff.commands))?;
        let mut spans = LongList::new("/spans", mem::take(&mut diff.spans))?;
        let mut spans_device = LongList::new("/spans_device", mem::take(&mut diff.spans_device))?;
        for portion in 0..names.more_portions() {
            names.replace_named_rows(&mut reports, portion)?;
            let more = self.compare(&reports)?;
            commands.add(more.commands)?;
            spans.add(more.spans)?;
            spans_device.add(more.spans_device)?;
        }
        portions::print_json(diff, &[&commands, &spans, &spans_device])
    }
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|n| (0.0..f64::INFINITY).contains(n)).ok_or("expected a percentage such as 25")
}
