//! `crosscut report`: totals, findings and call trees.

use std::{num::NonZeroUsize, path::PathBuf, process::ExitCode};

use anyhow::Result;
use crosscut_analysis::Window;
use crosscut_export::{Profile, ProfileError, Weight, html, text};
use crosscut_trace::Source;

use crate::{
    files,
    input::{Analyse, Input, Task},
    progress,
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
        let analyse = Analyse(&self.what_if);
        if let Some(page) = &self.html {
            let (trace, window) = self.input.open()?;
            let report = analyse.run(&trace, &window)?;
            self.input.write_to(page, |out| html::write(&trace, &report, out))?;
        } else if self.json {
            files::print_json(&self.input.stream(analyse)?)?;
        } else if self.tree || self.callers.is_some() || self.weight.is_some() {
            files::print(&self.input.stream(Trees(&self))?)?;
        } else {
            files::print(&text::top(&self.input.stream(analyse)?, self.rows()))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn rows(&self) -> usize {
        self.top.map_or(text::USUAL_ROWS, NonZeroUsize::get)
    }
}

/// Lays out the call tree, or the trees of callers.
struct Trees<'a>(&'a Args);

impl Task for Trees<'_> {
    type Output = String;

    fn run<S>(self, source: &S, window: &Window) -> Result<String>
    where
        S: Source<Error: Send + Sync + 'static>,
    {
        let Self(args) = self;
        let wants_each = args.callers.is_some() && args.weight.is_none();
        let weights = match wants_each {
            true => vec![Weight::Cpu, Weight::Device, Weight::Blocked],
            false => vec![weight::choose(args.weight, source.tables())],
        };
        let mut profiles = Vec::new();
        for weight in weights {
            match progress::during("weighing stacks", || Profile::read(source, weight)) {
                Ok(profile) => profiles.push(profile),
                Err(ProfileError::NotMeasured(_)) if wants_each => {}
                Err(ProfileError::Read(error)) => return Err(error.into()),
                Err(error) => return Err(error.into()),
            }
        }
        let report = Analyse(&args.what_if).run(source, window)?;
        Ok(match &args.callers {
            Some(name) => text::callers(&report, &profiles, name, args.rows())?,
            None => text::tree(&report, &profiles[0], args.rows()),
        })
    }
}

/// A name can hold `=`, as C++ operators do, so the factor follows the last.
fn speedup(text: &str) -> Result<(String, f64), &'static str> {
    let parse = |(name, factor): (&str, &str)| {
        Some((name.into(), factor.trim_end_matches('x').parse().ok()?))
    };
    text.rsplit_once('=').and_then(parse).ok_or("expected a name and a factor, such as blur=2")
}
