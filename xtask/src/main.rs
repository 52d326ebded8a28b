//! Crosscut's development commands.

mod bench;
mod codegen;
mod demo;
mod dist;
mod setup;
mod shell;
mod test;

use anyhow::Result;
use clap::Parser;

/// Crosscut's development commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build Crosscut, and record a small OpenCL program with it.
    Demo(demo::Options),
    /// Install what the tests need, then run every check that CI runs.
    Test(test::Options),
    /// Install what the benchmarks need, then measure Crosscut against floors and peers.
    Bench(bench::Options),
    /// Make a wheel for pip, and a tarball with the manual pages and shell completions too.
    Dist,
    /// Regenerate the Rust that is derived from C headers.
    Codegen {
        /// Change nothing, and fail if a committed file is out of date.
        #[arg(long)]
        check: bool,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo(options) => demo::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Dist => dist::run(),
        Task::Test(options) => test::run(&options),
        Task::Codegen { check } => codegen::run(check),
    }
}
