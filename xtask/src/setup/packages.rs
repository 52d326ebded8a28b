//! The system's packages.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::shell;

/// A package of Debian and Ubuntu.
pub(crate) struct Package {
    apt: &'static str,
    /// What to look for on other distributions.
    what: &'static str,
    /// A program whose presence, however it was installed, makes the package needless.
    program: Option<&'static str>,
}

const fn library(apt: &'static str, what: &'static str) -> Package {
    Package { apt, what, program: None }
}

const fn program(program: &'static str, apt: &'static str, what: &'static str) -> Package {
    Package { apt, what, program: Some(program) }
}

pub(crate) const POCL: Package = library("pocl-opencl-icd", "PoCL, an OpenCL driver for CPUs");
pub(crate) const LOADER: Package =
    library("ocl-icd-opencl-dev", "the OpenCL loader, with its development files");

pub(crate) const VENV: Package = library("python3-venv", "Python's venv module");

/// Enough to build and run an OpenCL program on the CPU.
pub(crate) const OPENCL: &[Package] = &[POCL, LOADER];

/// The programs that both the tests and the benchmarks record, or build.
pub(crate) const PROGRAMS: &[Package] = &[
    library("opencl-headers", "the Khronos OpenCL headers"),
    library("clblast-tests", "CLBlast's test programs"),
    VENV,
    program("clpeak", "clpeak", "clpeak"),
    program("time", "time", "GNU time"),
    program("g++", "g++", "a C++ compiler"),
    program("go", "golang-go", "Go"),
    program("javac", "default-jdk-headless", "a Java development kit"),
    program("ffmpeg", "ffmpeg", "FFmpeg, with its OpenCL filters"),
];

/// What the benchmarks compare with. Ubuntu calls it `linux-tools-generic`.
pub(crate) const PEERS: &[Package] = &[program("perf", "linux-perf", "perf")];

/// Links the agent when the workspace is checked for AArch64.
pub(crate) const AARCH64: Package =
    library("crossbuild-essential-arm64", "a C compiler for AArch64");

/// What the tests need besides.
pub(crate) const TESTS: &[Package] = &[
    library("oclgrind", "Oclgrind"),
    program("pgrep", "procps", "pgrep"),
    program("script", "bsdutils", "util-linux's script"),
    program("valgrind", "valgrind", "Valgrind"),
    library("python3-pyopencl", "pyopencl"),
    library("libpapi-dev", "PAPI, with its headers"),
    library("libclang-dev", "libclang"),
    library("libopenmpi-dev", "Open MPI's headers"),
    program("mpirun", "openmpi-bin", "Open MPI"),
    program("papi_avail", "papi-tools", "PAPI's utilities"),
    program("clinfo", "clinfo", "clinfo"),
    program("chromium", "chromium", "Chromium"),
    library("libc6-dev-i386-cross", "the C library for 32-bit x86"),
    program("i686-linux-gnu-gcc", "gcc-i686-linux-gnu", "a C compiler for 32-bit x86"),
    program("musl-gcc", "musl-tools", "musl's C compiler"),
    program("gfortran", "gfortran", "a Fortran compiler"),
    program("debuginfod-find", "debuginfod", "elfutils' debuginfod client"),
    program("xz", "xz-utils", "xz"),
    program("dwz", "dwz", "dwz, the DWARF compressor"),
    program("node", "nodejs", "Node.js"),
    program("npm", "npm", "npm"),
];

/// Those of `wanted` that apt should install. Without apt, names them for the user to install.
pub(super) fn missing<'a>(wanted: &[&'a Package]) -> Result<Vec<&'a Package>> {
    let absent = wanted.iter().copied().filter(|it| !it.program.is_some_and(shell::exists));
    if shell::exists("apt-get") {
        return Ok(absent.filter(|package| !is_installed(package.apt)).collect());
    }
    let (programs, libraries): (Vec<_>, Vec<_>) = absent.partition(|it| it.program.is_some());
    let list = |packages: &[&Package]| -> String {
        packages.iter().map(|it| format!("\n  {} (Debian's {})", it.what, it.apt)).collect()
    };
    if !libraries.is_empty() {
        eprintln!("Without apt, these are assumed to be installed:{}", list(&libraries));
    }
    ensure!(programs.is_empty(), "install these with your package manager:{}", list(&programs));
    Ok(Vec::new())
}

fn is_installed(name: &str) -> bool {
    let mut query = shell::command("dpkg-query");
    query.args(["--show", "--showformat=${db:Status-Status}\n", name]).stderr(Stdio::null());
    query
        .output()
        .is_ok_and(|it| String::from_utf8_lossy(&it.stdout).lines().any(|it| it == "installed"))
}

pub(super) fn plan(packages: &[&Package]) -> String {
    let names: Vec<_> = packages.iter().map(|package| package.apt).collect();
    format!("with {}apt-get: {}", if is_root() { "" } else { "sudo " }, names.join(" "))
}

pub(super) fn install(packages: &[&Package]) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    ensure!(is_root() || shell::exists("sudo"), "there is no sudo; install those packages as root");
    update();
    let names = packages.iter().map(|package| package.apt);
    shell::run(apt_get().args(["install", "--yes", "--no-install-recommends"]).args(names))
}

/// Puts the files of the package `name` in `folder`, and installs only what it depends on.
pub(super) fn unpack(name: &str, folder: &Path) -> Result<()> {
    update();
    let download = tempfile::tempdir()?;
    shell::run(shell::command("apt-get").args(["-qq", "download", name]).current_dir(&download))?;
    let file = fs::read_dir(&download)?.next().context("apt downloaded nothing")??.path();
    let needs = shell::read(shell::command("dpkg-deb").arg("--field").arg(&file).arg("Depends"))?;
    shell::run(apt_get().args(["satisfy", "--yes", "--no-install-recommends", needs.trim()]))?;
    fs::create_dir_all(folder)?;
    shell::run(shell::command("dpkg-deb").arg("--extract").arg(file).arg(folder))
}

/// One broken source fails the update, though the rest may be all that is needed.
fn update() {
    if let Err(error) = shell::run(apt_get().arg("update")) {
        eprintln!("warning: {error}");
    }
}

fn apt_get() -> Command {
    let mut command = shell::command(if is_root() { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    command.args(["-o", "DPkg::Lock::Timeout=300"]);
    command
}

pub(crate) fn is_root() -> bool {
    shell::read(shell::command("id").arg("-u")).is_ok_and(|id| id.trim() == "0")
}
