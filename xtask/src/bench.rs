//! `cargo xtask bench`: the criterion benchmarks, then the whole-program ones.

use std::path::{self, PathBuf};

use anyhow::Result;

use crate::setup::{self, packages, tools};
use crate::shell;

/// The targets in `benches/benches`.
const CRITERION: [&str; 3] = ["spans", "counters", "merge"];

#[derive(clap::Args, Default)]
pub(crate) struct Options {
    /// Run only what has this in its name: commands, cuda, programs, roots, python, spans,
    /// sampling, split, memory, scale, names, import, clock, predictions, counters or merge.
    filter: Option<String>,
    /// Only prove that the whole-program benchmarks run: small sizes, one round and no peers.
    #[arg(long)]
    quick: bool,
    /// Also write the table's figures here.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Compare with the figures that --json saved.
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

pub(crate) fn quick() -> Result<()> {
    run(&Options { quick: true, ..Options::default() })
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let peers = packages::PEERS.iter().filter(|_| !options.quick);
    let wanted = packages::OPENCL.iter().chain(packages::PROGRAMS).chain(peers);
    let mut wanted_tools = vec![&tools::PYTHON, &tools::CUDA];
    wanted_tools.extend((!options.quick).then_some(&tools::HTA));
    setup::install(&Vec::from_iter(wanted), &wanted_tools)?;
    let folder = shell::build_release()?;
    if !options.quick {
        shell::run(&mut shell::cargo("build --locked --release -p crosscut-peers"))?;
    }

    let filter = options.filter.as_deref().unwrap_or("");
    for name in CRITERION.into_iter().filter(|name| !options.quick && name.contains(filter)) {
        shell::run(&mut shell::cargo(&format!(
            "bench --locked -p crosscut-benches --bench {name}"
        )))?;
    }
    if CRITERION[1..].contains(&filter) {
        return Ok(());
    }
    let mut suite = shell::command(folder.join("crosscut-suite"));
    suite.args(&options.filter).args(options.quick.then_some("--quick"));
    for (flag, file) in [("--json", &options.json), ("--baseline", &options.baseline)] {
        if let Some(file) = file {
            suite.arg(flag).arg(path::absolute(file)?);
        }
    }
    shell::run(&mut suite)
}
