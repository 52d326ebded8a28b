//! `cargo xtask test`: every check that CI runs.

mod layers;
mod release;
mod rust;
mod scripts;
mod workspace;

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use clap::builder::PossibleValuesParser;

use crate::codegen;
use crate::setup::{self, packages, tools};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Also test on Rusticl, the Khronos loader, NVIDIA's real driver, and the newer runtimes that micromamba installs.
    #[arg(long)]
    full: bool,
    /// Also test on Intel's OpenCL driver for CPUs, about 800 MB from PyPI.
    #[arg(long)]
    intel: bool,
    /// Also check the released API, installing, packaging, the oldest Rust and other targets, on the last commit.
    #[arg(long)]
    release_checks: bool,
    /// Run only these checks.
    #[arg(long, value_delimiter = ',', value_name = "CHECK")]
    #[arg(value_parser = PossibleValuesParser::new(CHECKS.iter().chain(RELEASE).map(|(name, _)| *name)))]
    only: Vec<String>,
}

impl Options {
    /// Whether the release check of this name is to run.
    fn wants(&self, check: &str) -> bool {
        self.only.iter().any(|it| it == check) || self.release_checks && self.only.is_empty()
    }
}

type Check = fn(&Options) -> Result<()>;

/// The quickest come first.
const CHECKS: &[(&str, Check)] = &[
    ("format", |_| rust::format()),
    ("codegen", |_| codegen::run(true)),
    ("layers", |_| layers::check()),
    ("python", |_| scripts::python()),
    ("javascript", |_| scripts::javascript()),
    ("clippy", |_| rust::clippy()),
    ("doc", |_| rust::doc()),
    ("features", |_| rust::features()),
    ("tests", rust::tests),
    ("tensorrt", |_| rust::corpus("crosscut-tensorrt", "CROSSCUT_TENSORRT_CORPUS")),
    ("gpu-traces", |_| rust::corpus("crosscut-cli", "CROSSCUT_GPU_TRACES")),
    ("papi-linked", rust::papi_linked),
    ("bench", |_| crate::bench::quick()),
    ("demo", |_| crate::demo::run(&Default::default())),
];

const RELEASE: &[(&str, Check)] = &[
    ("api", |_| release::api()),
    ("models", |_| release::models_alone()),
    ("targets", |_| release::targets()),
    ("packages", |_| release::packages()),
    ("tarball", |_| release::tarball()),
    ("wheel", |_| release::wheel()),
    ("install", |_| release::install()),
];

/// Runs every check even when one fails, then says how each went.
pub(crate) fn run(options: &Options) -> Result<()> {
    install(options)?;
    let (mut summary, mut failed) = (String::new(), Vec::new());
    let chosen = |name: &str| options.only.is_empty() || options.only.iter().any(|it| it == name);
    let release = RELEASE.iter().filter(|(name, _)| options.wants(name));
    for (name, check) in CHECKS.iter().chain(release).filter(|(name, _)| chosen(name)) {
        eprintln!("\n== {name}");
        let start = Instant::now();
        let outcome = check(options).map_or_else(
            |error| {
                failed.push(*name);
                format!("FAILED: {error:#}")
            },
            |()| "ok".to_owned(),
        );
        summary += &format!("\n{name:12}{:4} s  {outcome}", start.elapsed().as_secs());
    }
    eprintln!("{summary}");
    ensure!(failed.is_empty(), "mend them, then add `--only {}`", failed.join(","));
    Ok(())
}

fn install(options: &Options) -> Result<()> {
    let paranoid = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid");
    let paranoid = paranoid.ok().and_then(|level| level.trim().parse::<i32>().ok());
    if let Some(level @ 3..) = paranoid.filter(|_| !packages::is_root()) {
        bail!(
            "the tests count and sample their own processes: kernel.perf_event_paranoid is {level}; \
             run \"sudo sysctl kernel.perf_event_paranoid=2\""
        );
    }
    let mut wanted = vec![&tools::NODE, &tools::PYTHON, &tools::NVIDIA_LOADER, &tools::CUDA];
    wanted.extend(tools::CONDA.iter().chain(tools::MORE_CUDA).filter(|_| options.full));
    wanted.extend([&tools::KHRONOS_LOADER, &tools::RUSTICL].into_iter().filter(|_| options.full));
    wanted.extend(options.intel.then_some(&tools::INTEL));
    wanted.extend(tools::RUST.iter().filter(|_| options.wants("targets")));
    wanted.extend(options.wants("api").then_some(&tools::SEMVER_CHECKS));
    let packages = packages::OPENCL.iter().chain(packages::PROGRAMS).chain(packages::TESTS);
    let packages = packages.chain(options.wants("targets").then_some(&packages::AARCH64));
    setup::install(&Vec::from_iter(packages), &wanted)
}
