//! The checks of Python and JavaScript.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::setup::tools;
use crate::shell::{self, run};

pub(super) fn python() -> Result<()> {
    let files = tracked(&["*.py"])?;
    if files.is_empty() {
        return Ok(());
    }
    run(tool("python/bin/ruff").args(["check", "--no-cache"]).args(&files))?;
    // One at a time, because they are separate programs and two may share a name.
    files.iter().try_for_each(|file| {
        let mut mypy = tool("python/bin/mypy");
        mypy.args(["--cache-dir", "target/mypy", "--ignore-missing-imports"]);
        run(mypy.args((!is_test(file)).then_some("--strict")).arg(file))
    })
}

pub(super) fn javascript() -> Result<()> {
    let files = tracked(&["*.js", "*.mjs", "*.cjs", "*.ts"])?;
    if files.is_empty() {
        return Ok(());
    }
    run(tool("node/node_modules/.bin/biome").args(["lint", "--error-on-warnings"]).args(&files))?;
    let mut checked = String::new();
    for project in tracked(&["*tsconfig.json"])? {
        let tsc = || {
            let mut tsc = tool("node/node_modules/.bin/tsc");
            tsc.args(["--noEmit", "--project"]).arg(&project);
            tsc
        };
        run(&mut tsc())?;
        checked += &shell::read(tsc().arg("--listFilesOnly"))?;
    }
    for file in files.iter().filter(|file| !is_test(file)) {
        let covered = checked.lines().any(|line| Path::new(line).ends_with(file));
        ensure!(covered, "no tsconfig.json includes {}, so its types go unchecked", file.display());
    }
    Ok(())
}

fn tool(path: &str) -> Command {
    shell::command(tools::path(path))
}

fn tracked(patterns: &[&str]) -> Result<Vec<PathBuf>> {
    let names = shell::read(shell::command("git").args(["ls-files", "-z", "--"]).args(patterns))?;
    let files: Vec<_> = names.split_terminator('\0').map(PathBuf::from).collect();
    eprintln!("{} tracked files match {}", files.len(), patterns.join(" "));
    Ok(files)
}

fn is_test(file: &Path) -> bool {
    file.iter().any(|part| part == "tests")
}
