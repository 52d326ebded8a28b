//! `cargo xtask dist`: the tarball of the binary, its manual pages and its completions.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::setup::{self, packages};
use crate::shell;

/// Returns the tarball's path.
pub(crate) fn run() -> Result<PathBuf> {
    setup::install(&[&packages::LOADER], &[])?;
    let built = shell::build_release()?;
    let name = format!("crosscut-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let staging = tempfile::tempdir()?;
    let prefix = staging.path().join(&name);
    for (file, folder) in [
        (built.join("crosscut"), "bin"),
        (shell::root().join("README.md"), "share/doc/crosscut"),
        (shell::root().join("LICENSE-APACHE"), "share/doc/crosscut"),
        (shell::root().join("LICENSE-MIT"), "share/doc/crosscut"),
    ] {
        fs::create_dir_all(prefix.join(folder))?;
        fs::copy(&file, prefix.join(folder).join(file.file_name().context("a file has a name")?))?;
    }
    shell::run(shell::command("cp").args(["-R", "docs"]).arg(prefix.join("share/doc/crosscut")))?;
    shell::run(shell::command(built.join("crosscut")).arg("manual").arg(prefix.join("share")))?;

    let folder = built.with_file_name("dist");
    fs::create_dir_all(&folder)?;
    let tarball = folder.join(format!("{name}.tar.gz"));
    let mut tar = shell::command("tar");
    tar.args(["--create", "--gzip", "--owner=0", "--group=0", "--file"]).arg(&tarball);
    shell::run(tar.arg("--directory").arg(staging.path()).arg(name))?;
    eprintln!("wrote {}", tarball.display());
    Ok(tarball)
}
