//! The `crosscut` command. Each subcommand is a module whose `Args` has a `run` method.

mod import;
mod merge;
mod wrote;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Parser;

/// Finds where the time goes in programs that split their work between a CPU and an accelerator.
#[derive(Parser)]
#[command(name = "crosscut", version)]
enum Cli {
    Import(import::Args),
    Merge(merge::Args),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse() {
        Cli::Import(args) => args.run(),
        Cli::Merge(args) => args.run(),
    };
    outcome.unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        let _ = writeln!(io::stderr(), "crosscut: {error:#}");
        ExitCode::from(2)
    })
}

/// Whether a reader such as `head` has seen enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
