//! The `crosscut` command. Each subcommand is a module whose `Args` has a `run` method.

mod diff;
#[cfg(target_os = "linux")]
mod doctor;
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod ending;
mod export;
mod files;
mod import;
mod input;
mod manual;
mod merge;
mod narrowing;
mod portions;
mod progress;
#[cfg(target_os = "linux")]
mod record;
#[cfg(target_os = "linux")]
mod recover;
mod report;
mod stored;
mod time;
mod view;
mod weight;

use std::{io, process::ExitCode};

use clap::{CommandFactory, Parser};

/// Finds where the time goes in programs that split their work between a CPU and an accelerator.
#[derive(Parser)]
#[command(name = "crosscut", version)]
enum Cli {
    #[cfg(target_os = "linux")]
    Record(record::Args),
    Report(report::Args),
    View(view::Args),
    Export(export::Args),
    Diff(diff::Args),
    Import(import::Args),
    Merge(merge::Args),
    #[cfg(target_os = "linux")]
    Recover(recover::Args),
    #[cfg(target_os = "linux")]
    Doctor(doctor::Args),
    #[command(hide = true)]
    Manual(manual::Args),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse() {
        #[cfg(target_os = "linux")]
        Cli::Record(args) => args.run(),
        #[cfg(target_os = "linux")]
        Cli::Recover(args) => args.run(),
        #[cfg(target_os = "linux")]
        Cli::Doctor(args) => args.run(),
        Cli::Report(args) => args.run(),
        Cli::View(args) => args.run(),
        Cli::Export(args) => args.run(),
        Cli::Diff(args) => args.run(),
        Cli::Import(args) => args.run(),
        Cli::Merge(args) => args.run(),
        Cli::Manual(args) => args.run(Cli::command()),
    };
    outcome.unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        files::remark(&format!("{error:#}"));
        ExitCode::from(2)
    })
}

/// Whether a reader such as `head` has seen enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
