//! `cargo xtask dist`: what users install without Rust, a tarball and a wheel.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::setup::{self, packages, tools};
use crate::shell;

/// That of RHEL 8, which many clusters run, and of PyTorch's own wheels.
pub(crate) const WHEEL_PLATFORM: &str = "manylinux_2_28";

pub(crate) fn run() -> Result<()> {
    tarball()?;
    wheel().map(drop)
}

/// Packs the binary for pip, and returns the wheel's path.
///
/// Zig links it against an old C library, and maturin refuses it if it needs a newer one. The agent
/// inherits that linker, as it must: it is loaded into programs on the same machines.
pub(crate) fn wheel() -> Result<PathBuf> {
    setup::install(&[&packages::VENV], &[&tools::MATURIN])?;
    let (builds, staging) = (shell::root().join("target/wheel"), tempfile::tempdir()?);
    let mut maturin = shell::command(tools::path("maturin/bin/maturin"));
    maturin.args(["build", "--release", "--locked", "--zig", "--compatibility", WHEEL_PLATFORM]);
    maturin.arg("--target-dir").arg(&builds).arg("--out").arg(staging.path());
    maturin.env("CROSSCUT_AGENT_TARGET_DIR", builds.join("agent"));
    shell::run(maturin.env("PATH", tools::path_with("maturin/bin")?))?;

    let built = fs::read_dir(&staging)?.next().context("maturin made no wheel")??;
    let wheel = folder()?.join(built.file_name());
    fs::copy(built.path(), &wheel)?;
    eprintln!("wrote {}", wheel.display());
    Ok(wheel)
}

fn folder() -> Result<PathBuf> {
    let folder = shell::root().join("target/dist");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Packs the binary with its manual pages and completions, and returns the tarball's path.
pub(crate) fn tarball() -> Result<PathBuf> {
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

    let tarball = folder()?.join(format!("{name}.tar.gz"));
    let mut tar = shell::command("tar");
    tar.args(["--create", "--gzip", "--owner=0", "--group=0", "--file"]).arg(&tarball);
    shell::run(tar.arg("--directory").arg(staging.path()).arg(name))?;
    eprintln!("wrote {}", tarball.display());
    Ok(tarball)
}
