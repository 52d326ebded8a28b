//! `crosscut manual`: manual pages and shell completions, for those who package Crosscut.

use std::{fs, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap_complete::Shell;

const COMPLETIONS: [(Shell, &str, &str); 3] = [
    (Shell::Bash, "bash-completion/completions", "crosscut"),
    (Shell::Fish, "fish/vendor_completions.d", "crosscut.fish"),
    (Shell::Zsh, "zsh/site-functions", "_crosscut"),
];

/// Write manual pages and shell completions
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where, such as ~/.local/share
    share: PathBuf,
}

impl Args {
    pub(crate) fn run(self, mut command: clap::Command) -> Result<ExitCode> {
        let made =
            |folder| fs::create_dir_all(self.share.join(folder)).map(|()| self.share.join(folder));
        let mut write = || {
            clap_mangen::generate_to(command.clone(), made("man/man1")?)?;
            COMPLETIONS.into_iter().try_for_each(|(shell, folder, file)| {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command, "crosscut", &mut script);
                fs::write(made(folder)?.join(file), script)
            })
        };
        write().with_context(|| format!("cannot write in {}", self.share.display()))?;
        Ok(ExitCode::SUCCESS)
    }
}
