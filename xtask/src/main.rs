//! Crosscut's development commands.

mod codegen;
mod shell;

use anyhow::Result;
use clap::Parser;

/// Crosscut's development commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Regenerate the Rust that is derived from C headers.
    Codegen {
        /// Change nothing, and fail if a committed file is out of date.
        #[arg(long)]
        check: bool,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Codegen { check } => codegen::run(check),
    }
}
