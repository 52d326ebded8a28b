//! `crosscut report`: totals, findings and call trees.

use std::{mem, num::NonZeroUsize, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use crosscut_analysis::{DeviceRow, Report, Share, Speedups};
use crosscut_export::{Profile, ProfileError, Weight, html, text};
use crosscut_trace::{Ranking, Source};

use crate::{
    files,
    input::Input,
    portions::{self, LongList},
    progress,
    stored::{MOST_NAMES, Opened, Stored},
    weight::{self, WeightArg},
};

/// Show where the time went, and what to fix
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show this many rows of each table, or branches of a tree [default: 25]
    #[arg(long, value_name = "N", conflicts_with_all = ["json", "html"])]
    top: Option<NonZeroUsize>,
    /// Show the call tree instead of the tables
    #[arg(long, conflicts_with_all = ["json", "html", "callers"])]
    tree: bool,
    /// Show who calls this function, span or command; a part of its name is enough
    #[arg(long, value_name = "NAME", conflicts_with_all = ["json", "html"])]
    callers: Option<String>,
    /// What a tree is weighted by; alone, it implies --tree [default: cpu if there are samples; each for --callers]
    #[arg(long, conflicts_with_all = ["json", "html"])]
    weight: Option<WeightArg>,
    /// Predict the wall time if this command, span or function were so many times as fast, such as blur=2
    #[arg(long, value_name = "NAME=FACTOR", value_parser = speedup)]
    what_if: Vec<(String, f64)>,
    /// Print everything as JSON
    #[arg(long)]
    json: bool,
    /// Write one page that works offline, with a timeline and flame graphs
    #[arg(long, value_name = "OUT", conflicts_with = "json")]
    html: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let stored = self.input.stored()?;
        let asked = self.what_if.iter().map(|(name, _)| name).chain(&self.callers);
        let (opened, ranking) = stored.costliest(&Vec::from_iter(asked.map(String::as_str)))?;
        let speedups = self.what_if.iter().map(|(name, factor)| (name.as_str(), *factor));
        let speedups =
            Speedups::new(opened.reader.tables(), speedups).context("cannot answer --what-if")?;
        let is_tree = self.tree || self.callers.is_some() || self.weight.is_some();
        let profiles = if is_tree { self.profiles(&stored, &opened)? } else { Vec::new() };
        let analyse = || Report::predict(&opened.reader, &opened.window, &speedups);
        let report = stored.reading("analysing", analyse)?;

        if let Some(name) = &self.callers {
            files::print(&text::callers(&report, &profiles, name, self.rows())?)?;
        } else if is_tree {
            files::print(&text::tree(&report, &profiles[0], self.rows()))?;
        } else if let Some(page) = &self.html {
            let trace = stored.load(opened)?;
            self.input.write_to(page, |out| html::write(&trace, &report, out))?;
        } else if !self.json {
            files::print(&text::top(&report, self.rows()))?;
        } else if let Some(ranking) = ranking {
            drop(opened);
            print_in_portions(report, &stored, &ranking)?;
        } else {
            files::print_json(&report)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn rows(&self) -> usize {
        self.top.map_or(text::USUAL_ROWS, NonZeroUsize::get)
    }

    /// The stacks for the call tree, or for each of the trees of callers.
    fn profiles<'a>(&self, stored: &Stored, opened: &'a Opened) -> Result<Vec<Profile<'a>>> {
        let wants_each = self.callers.is_some() && self.weight.is_none();
        let weights = match wants_each {
            true => vec![Weight::Cpu, Weight::Device, Weight::Blocked],
            false => vec![weight::choose(self.weight, opened.reader.tables())],
        };
        let mut profiles = Vec::new();
        for weight in weights {
            match progress::during("weighing stacks", || Profile::read(&opened.reader, weight)) {
                Ok(profile) => profiles.push(profile),
                Err(ProfileError::NotMeasured(_)) if wants_each => {}
                Err(ProfileError::Read(error)) => return Err(error).context(stored.unreadable()),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(profiles)
    }
}

/// Prints the JSON of a condensed trace's report, with a row for every command and span.
fn print_in_portions(mut report: Report, stored: &Stored, ranking: &Ranking) -> Result<()> {
    let mut commands = LongList::new("/commands", mem::take(&mut report.commands))?;
    let mut spans = LongList::new("/spans", mem::take(&mut report.spans))?;
    let mut idle_spans = Vec::new();
    for (index, device) in report.devices.iter_mut().enumerate() {
        let pointer = format!("/devices/{index}/idle/spans");
        idle_spans.push(LongList::new(pointer, take_idle_spans(device))?);
    }

    let wants_devices = idle_spans.iter().any(LongList::wants_more);
    for portion in 1..ranking.name_count().div_ceil(MOST_NAMES) {
        let opened = stored.condensed(ranking, |_, rank| rank / MOST_NAMES == portion)?;
        let mut rows = stored.named_rows(&opened, wants_devices)?;
        commands.add(rows.commands)?;
        spans.add(rows.spans)?;
        for (list, device) in idle_spans.iter_mut().zip(&mut rows.devices) {
            list.add(take_idle_spans(device))?;
        }
    }
    let lists = [&commands, &spans].into_iter().chain(&idle_spans);
    portions::print_json(&report, &Vec::from_iter(lists))
}

fn take_idle_spans(device: &mut DeviceRow) -> Vec<Share> {
    device.idle.as_mut().map(|idle| mem::take(&mut idle.spans)).unwrap_or_default()
}

/// A name can hold `=`, as C++ operators do, so the factor follows the last.
fn speedup(text: &str) -> Result<(String, f64), &'static str> {
    let parse = |(name, factor): (&str, &str)| {
        Some((name.into(), factor.trim_end_matches('x').parse().ok()?))
    };
    text.rsplit_once('=').and_then(parse).ok_or("expected a name and a factor, such as blur=2")
}
