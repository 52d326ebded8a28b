//! The checks of Rust code.

use anyhow::{Result, ensure};

use super::Options;
use super::workspace::Workspace;
use crate::setup::tools;
use crate::shell::{self, cargo, run};

/// In the name of each test that needs Intel's driver.
const INTEL: &str = "intel_runtime";

pub(super) fn format() -> Result<()> {
    run(&mut cargo("fmt --all --check"))
}

pub(super) fn clippy() -> Result<()> {
    let everything = Workspace::read()?.everything();
    run(&mut cargo(&format!("clippy --quiet {everything} --all-targets -- --deny warnings")))
}

pub(super) fn doc() -> Result<()> {
    let everything = Workspace::read()?.everything();
    let mut doc = cargo(&format!("doc --quiet {everything} --lib --no-deps"));
    run(doc.env("RUSTDOCFLAGS", "--deny warnings"))
}

/// Builds of the whole workspace merge features, which hides one that a crate forgot to ask for.
pub(super) fn features() -> Result<()> {
    for package in Workspace::read()?.packages.iter().filter(|it| it.is_published_library()) {
        let alone = format!("check --quiet --package {} --no-default-features", package.name);
        run(&mut cargo(&alone))?;
        if package.name == "crosscut" {
            for feature in package.features() {
                run(cargo(&alone).args(["--features", feature]))?;
            }
        }
    }
    let tree = "tree --package crosscut-verbosity --edges normal,build --prefix none";
    let tree = shell::read(&mut cargo(tree))?;
    ensure!(tree.lines().count() == 1, "crosscut-verbosity must depend on nothing:\n{tree}");
    Ok(())
}

pub(super) fn tests(options: &Options) -> Result<()> {
    let test = format!("test {} --no-fail-fast", Workspace::read()?.everything());
    let ignored = options.full.then_some("--include-ignored");
    let usual = run(cargo(&test).args(["--", "--skip", INTEL]).args(ignored));
    if !options.full {
        eprintln!("Left out the ignored tests; --full installs their runtimes and runs them.");
    }
    if !options.intel {
        eprintln!(
            "Left out the tests named *{INTEL}*; --intel installs their driver and runs them."
        );
        return usual;
    }
    usual.and(run(cargo(&test).args(["--tests", "--", "--include-ignored", INTEL])))
}

/// Imports real files, which are not part of the project, if `variable` names their folder.
pub(super) fn corpus(package: &str, variable: &str) -> Result<()> {
    let target = format!("--quiet --package {package} --test corpus");
    run(&mut cargo(&format!("clippy {target} -- --deny warnings")))?;
    if std::env::var_os(variable).is_none() {
        eprintln!("Checked no real file: {variable} is not set.");
        return Ok(());
    }
    run(&mut cargo(&format!("test {target}")))
}

/// Compares the hand-written PAPI types with each header, and runs the tests on a linked libpapi.
pub(super) fn papi_linked(options: &Options) -> Result<()> {
    let linked = |verb: &str| {
        let mut command =
            cargo(&format!("{verb} --quiet --package crosscut-papi --features linked"));
        // papi-sys cannot bind PAPI 7's `vptr_t` under that name.
        command.env("BINDGEN_EXTRA_CLANG_ARGS", "-Dvptr_t=PAPI_vptr_t");
        command
    };
    // papi-sys does not notice that its header has changed.
    let forget_header = || run(&mut cargo("clean --quiet --package papi-sys"));
    forget_header()?;
    run(linked("test").arg("--tests"))?;
    if options.full {
        let prefix = tools::path("papi-7.2");
        forget_header()?;
        let mut test = linked("test");
        run(test
            .arg("--lib")
            .env("LD_LIBRARY_PATH", prefix.join("lib"))
            .env("PAPI_PREFIX", prefix))?;
    }
    forget_header()
}
