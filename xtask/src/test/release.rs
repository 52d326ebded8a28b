//! The slow checks that a stranger can install and build what is committed.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::workspace::Workspace;
use crate::dist;
use crate::setup::tools;
use crate::shell::{self, cargo, run};

const MODELS: [&str; 4] =
    ["crosscut-verbosity", "crosscut-papi", "crosscut-opencl", "crosscut-frames"];
/// These hold Linux programs that time or drive Crosscut, and are never shipped.
const UNSHIPPED: &str = "--exclude xtask --exclude crosscut-benches --exclude crosscut-peers --exclude crosscut-testkit --exclude crosscut-demo";

/// The commits that were released. A program written against any of them must still compile.
const RELEASES: [&str; 1] = ["61b2d4f"];

/// Finds what was removed or changed in the crates that a release offered to users.
pub(super) fn api() -> Result<()> {
    for release in RELEASES {
        let mut check = cargo("semver-checks --release-type minor --baseline-rev");
        check.arg(release);
        // `papi-sys` needs this to bind PAPI 7, and every feature is turned on.
        check.env("BINDGEN_EXTRA_CLANG_ARGS", "-Dvptr_t=PAPI_vptr_t");
        for name in offered_crates(release)? {
            check.args(["--package", &name]);
        }
        run(check.env("PATH", tools::path_with("semver-checks/bin")?))?;
    }
    Ok(())
}

/// The crates whose version the release's manifest states without pinning it by `=`.
fn offered_crates(release: &str) -> Result<Vec<String>> {
    let manifest =
        shell::read(shell::command("git").args(["show", &format!("{release}:Cargo.toml")]))?;
    let offered = manifest.lines().filter(|line| {
        line.starts_with("crosscut") && line.contains("version = ") && !line.contains("\"=")
    });
    let names: Vec<_> =
        offered.filter_map(|line| line.split(' ').next()).map(String::from).collect();
    ensure!(!names.is_empty(), "the manifest of {release} offers no crate");
    Ok(names)
}

/// `cargo install` from the last commit, with its build folder gone before it records.
pub(super) fn install() -> Result<()> {
    let (home, build) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let mut install = cargo("install --quiet --locked crosscut-cli --git");
    install.arg(format!("file://{}", shell::root().display())).arg("--root").arg(home.path());
    install.arg("--target-dir").arg(build.path()).env_remove("CROSSCUT_AGENT_TARGET_DIR");
    run(install.current_dir(home.path()))?;
    build.close()?;
    records_a_real_program(home.path())
}

pub(super) fn tarball() -> Result<()> {
    let home = tempfile::tempdir()?;
    run(shell::command("tar")
        .args(["--extract", "--strip-components=1", "--file"])
        .arg(dist::tarball()?)
        .current_dir(home.path()))?;
    for file in [
        "man/man1/crosscut-record.1",
        "bash-completion/completions/crosscut",
        "zsh/site-functions/_crosscut",
    ] {
        ensure!(
            fs::read_to_string(home.path().join("share").join(file))?.contains("verbosity"),
            "{file} lacks the options"
        );
    }
    records_a_real_program(home.path())
}

/// `pip install` in a fresh virtual environment, as someone without Rust would.
pub(super) fn wheel() -> Result<()> {
    let (wheel, home) = (dist::wheel()?, tempfile::tempdir()?);
    ensure!(
        wheel.to_string_lossy().contains(dist::WHEEL_PLATFORM),
        "{} has another tag",
        wheel.display()
    );
    run(shell::command("/usr/bin/python3").args(["-m", "venv"]).arg(home.path()))?;
    run(shell::command(home.path().join("bin/pip"))
        .args(["install", "--quiet", "--no-index"])
        .arg(wheel))?;
    records_a_real_program(home.path())?;

    // maturin cannot see the agent, which is inside the binary until a recording unpacks it.
    let mut record = Command::new(home.path().join("bin/crosscut"));
    record.args(["record", "--", "sh", "-c", "objdump -T \"$OPENCL_LAYERS\""]);
    let symbols = shell::read(record.current_dir(home.path()))?;
    let minor = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok();
    let needed = symbols.split("GLIBC_2.").skip(1).filter_map(minor).max();
    let allowed = dist::WHEEL_PLATFORM.rsplit('_').next().and_then(minor);
    ensure!(needed.is_some() && needed <= allowed, "the agent needs glibc 2.{needed:?}");
    Ok(())
}

fn records_a_real_program(home: &Path) -> Result<()> {
    let crosscut = |arguments: &str| {
        let mut command = Command::new(home.join("bin/crosscut"));
        shell::read(command.args(arguments.split(' ')).current_dir(home))
    };
    let libraries = shell::read(Command::new("ldd").arg(home.join("bin/crosscut")))?;
    ensure!(
        !libraries.contains("OpenCL") && !libraries.contains("papi"),
        "the binary needs too much:\n{libraries}"
    );
    crosscut("record -- clpeak --kernel-latency")?;
    let report: serde_json::Value = serde_json::from_str(&crosscut("report --json")?)?;
    ensure!(report["commands"][0]["count"] == 20_002, "clpeak's commands were not recorded");
    Ok(())
}

pub(super) fn packages() -> Result<()> {
    for package in Workspace::read()?.packages.iter().filter(|it| it.is_published_library()) {
        ensure!(
            package.is_documented(),
            "{} needs a README, an example and a description",
            package.name
        );
    }
    // Cargo takes a packaged version to be unchanging, so a used folder would verify old sources.
    let target = tempfile::tempdir()?;
    // The command's build script compiles the agent, which cannot see crates that are not yet published.
    let words = format!("package --quiet --locked --workspace --exclude crosscut-cli {UNSHIPPED}");
    run(cargo(&words).env("CARGO_TARGET_DIR", target.path()))
}

/// A project elsewhere that wants one model crate gets no other.
pub(super) fn models_alone() -> Result<()> {
    for model in MODELS {
        let project = tempfile::tempdir()?;
        let source = shell::root().join("crates").join(model);
        let manifest = format!(
            "package = {{ name = 'user', edition = '2024' }}\ndependencies.{model}.path = {source:?}\n"
        );
        fs::create_dir(project.path().join("src"))?;
        fs::write(project.path().join("Cargo.toml"), manifest)?;
        fs::write(
            project.path().join("src/main.rs"),
            format!("use {} as _;\nfn main() {{}}\n", model.replace('-', "_")),
        )?;
        run(cargo("run --quiet").current_dir(project.path()))?;
        let tree = shell::read(cargo("tree --prefix none").current_dir(project.path()))?;
        ensure!(
            tree.lines().filter(|line| line.starts_with("crosscut")).count() == 1,
            "{model} brings others:\n{tree}"
        );
    }
    Ok(())
}

/// `cargo check` for this machine and for others, with the oldest Rust that the workspace claims.
pub(super) fn targets() -> Result<()> {
    let rustc = |toolchain: &str| tools::path(toolchain).join("bin/rustc");
    let version = shell::read(shell::command(rustc("oldest-rust")).arg("--version"))?;
    ensure!(
        version.starts_with(concat!("rustc ", env!("CARGO_PKG_RUST_VERSION"))),
        "{version} is not the oldest Rust"
    );
    let host = shell::read(shell::command(rustc("oldest-rust")).args(["--print", "host-tuple"]))?;
    for (toolchain, target) in [
        ("oldest-rust", host.trim()),
        ("oldest-rust", "aarch64-unknown-linux-gnu"),
        ("oldest-rust", "x86_64-pc-windows-msvc"),
        ("apple-rust", "aarch64-apple-darwin"),
    ] {
        let (mut check, builds) = (
            shell::command(rustc(toolchain).with_file_name("cargo")),
            shell::root().join("target").join(toolchain),
        );
        check.args(
            format!("check --quiet --locked --workspace {UNSHIPPED} --target {target}").split(' '),
        );
        check
            .args([
                "--features",
                "crosscut/criterion,crosscut/tracing,crosscut/serde",
                "--target-dir",
            ])
            .arg(&builds);
        // Nothing is linked, so zstd's and SQLite's C need not be compiled for the target.
        check.args(["--config", &format!("target.{target}.zstd.root=''")]);
        check.env("LIBSQLITE3_SYS_USE_PKG_CONFIG", "1").env("SQLITE3_LIB_DIR", &builds);
        check.env("RUSTC", rustc(toolchain)).env("CROSSCUT_AGENT_TARGET_DIR", builds.join("agent"));
        if !host.starts_with("aarch64") {
            check.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
        }
        run(&mut check)?;
    }
    Ok(())
}
