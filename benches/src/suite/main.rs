//! The whole-program benchmarks, which `cargo xtask bench` builds and runs.

mod accuracy;
mod commands;
mod cuda;
mod import;
mod lab;
mod names;
mod predictions;
mod programs;
mod python;
mod pytorch_trace;
mod roots;
mod sampling;
mod scale;
mod spans;
mod table;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::{lab::Lab, table::Row};

type Group = fn(&Lab) -> Result<Vec<Row>>;

const GROUPS: &[(&str, Group)] = &[
    ("commands", commands::measure),
    ("cuda", cuda::measure),
    ("programs", programs::measure),
    ("roots", roots::measure),
    ("python", python::measure),
    ("spans", spans::measure),
    ("sampling", sampling::measure),
    ("split", sampling::known_split),
    ("memory", scale::memory),
    ("scale", scale::assembly),
    ("names", names::measure),
    ("import", import::measure),
    ("clock", accuracy::clock),
    ("predictions", predictions::measure),
];

/// Measures Crosscut against floors and peers.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Args {
    /// Run only the groups whose names contain this.
    filter: Option<String>,
    /// Only prove that everything runs: small sizes, one round and no peers.
    #[arg(long)]
    quick: bool,
    /// Also write the figures here.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Compare with the figures that --json saved.
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Be one of the loops that the spans group times.
    #[arg(long, hide = true, num_args = 2)]
    span_loop: Vec<String>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let [kind, count] = &args.span_loop[..] {
        return spans::run_loop(kind, count.parse()?);
    }
    let read =
        |path: &PathBuf| Ok::<Vec<Row>, anyhow::Error>(serde_json::from_slice(&fs::read(path)?)?);
    let baseline =
        args.baseline.as_ref().map(read).transpose().context("cannot read the baseline")?;
    let chosen =
        GROUPS.iter().filter(|(name, _)| name.contains(args.filter.as_deref().unwrap_or("")));
    let (lab, mut rows) = (Lab::new(args.quick)?, Vec::new());
    for (name, measure) in chosen {
        eprintln!("measuring {name}");
        rows.extend(measure(&lab).with_context(|| format!("cannot measure {name}"))?);
    }
    let names: Vec<_> = GROUPS.iter().map(|(name, _)| *name).collect();
    ensure!(!rows.is_empty(), "no group has that name; they are {}", names.join(", "));
    if let Some(path) = &args.json {
        fs::write(path, serde_json::to_string_pretty(&rows)?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    print!("{}", table::render(&rows, baseline.as_deref(), !args.quick));
    Ok(())
}
