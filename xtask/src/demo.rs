//! `cargo xtask demo`: records the bundled OpenCL program.

use std::{env, fs};

use anyhow::Result;

use crate::setup::{self, packages};
use crate::shell;

#[derive(clap::Args, Default)]
pub(crate) struct Options {
    /// Arguments for the program, such as --build-once.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

fn has_driver() -> bool {
    let is_chosen =
        ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"].iter().any(|name| env::var_os(name).is_some());
    is_chosen
        || fs::read_dir("/etc/OpenCL/vendors").is_ok_and(|mut drivers| drivers.next().is_some())
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let driver = (!has_driver()).then_some(&packages::POCL);
    setup::install(&Vec::from_iter(driver.into_iter().chain([&packages::LOADER])), &[])?;
    let folder = shell::build_release()?;
    let folder = folder.strip_prefix(shell::root()).unwrap_or(&folder);
    let (crosscut, demo) = (folder.join("crosscut"), folder.join("crosscut-demo"));
    shell::run(
        shell::command(&crosscut).args(["record", "--"]).arg(demo).args(&options.arguments),
    )?;
    eprintln!(
        "\nOpen it in the Firefox Profiler:  {0} view\nOr make a page to read offline:   {0} report --html run.html",
        crosscut.display()
    );
    Ok(())
}
