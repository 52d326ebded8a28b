//! Builds and runs the programs that are measured.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use crosscut_trace::{Lost, Trace};
use tempfile::TempDir;

use crate::table::Series;

pub(crate) struct Lab {
    pub(crate) is_quick: bool,
    folder: TempDir,
}

/// A program's run.
pub(crate) struct Run {
    pub(crate) stdout: String,
    pub(crate) wall_ns: f64,
}

/// Something that is measured once in each round.
pub(crate) type Contender<'a, T = f64> = &'a dyn Fn() -> Result<T>;

impl Lab {
    pub(crate) fn new(is_quick: bool) -> Result<Self> {
        // Beside the build, because the temporary folder may be in memory, which would flatter the journal.
        Ok(Self { is_quick, folder: tempfile::tempdir_in(beside_this_program("")?)? })
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `full`, or a hundredth of it in a quick run.
    pub(crate) fn size(&self, full: u64) -> u64 {
        if self.is_quick { full / 100 } else { full }
    }

    /// Runs the contenders in turn, `rounds` times, starting with another each time.
    pub(crate) fn rounds<T, const N: usize>(
        &self,
        rounds: usize,
        contenders: [Contender<'_, T>; N],
    ) -> Result<[Vec<T>; N]> {
        let mut results = [const { Vec::new() }; N];
        for round in 0..if self.is_quick { 1 } else { rounds } {
            for turn in (round..round + N).map(|turn| turn % N) {
                results[turn].push(contenders[turn]()?);
            }
        }
        Ok(results)
    }

    pub(crate) fn race<const N: usize>(
        &self,
        rounds: usize,
        contenders: [Contender<'_>; N],
    ) -> Result<[Series; N]> {
        Ok(self.rounds(rounds, contenders)?.map(Series))
    }

    /// Compiles `programs/NAME.c`.
    pub(crate) fn compile(&self, name: &str, flags: &[&str]) -> Result<String> {
        let program = self.path(name).display().to_string();
        let options = [
            "cc",
            "-O2",
            "-g",
            "-Wall",
            "-Werror",
            "-fno-optimize-sibling-calls",
            "-pthread",
            "-o",
            &program,
        ];
        self.run(&[&options[..], &[&source(&format!("{name}.c"))], flags].concat())?;
        Ok(program)
    }

    /// Runs a command line, whose first words may be variables as `NAME=value`.
    pub(crate) fn run(&self, words: &[&str]) -> Result<Run> {
        let (variables, words) = split_variables(words);
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).envs(variables.iter().filter_map(|word| word.split_once('=')));
        let start = Instant::now();
        let output = command.current_dir(self.folder.path()).output();
        let wall_ns = start.elapsed().as_nanos() as f64;
        let output = output.with_context(|| format!("cannot start {}", words[0]))?;
        ensure!(
            output.status.success(),
            "{words:?} failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(Run { stdout: String::from_utf8_lossy(&output.stdout).into(), wall_ns })
    }

    /// As [`run`](Self::run), with the program's peak of resident memory in bytes.
    pub(crate) fn run_with_peak(&self, words: &[&str]) -> Result<(Run, f64)> {
        let (variables, words) = split_variables(words);
        let run =
            self.run(&[variables, &["time", "--format=%M", "--output=peak"], words].concat())?;
        let kib: f64 = fs::read_to_string(self.path("peak"))?.trim().parse()?;
        Ok((run, kib * 1024.0))
    }

    /// As [`run`](Self::run), under `crosscut record`. It fails if anything was lost.
    pub(crate) fn record(&self, options: &[&str], words: &[&str]) -> Result<(Run, Trace)> {
        let (variables, words) = split_variables(words);
        let crosscut = beside_this_program("crosscut")?;
        let run =
            self.run(&[variables, &[&crosscut, "record"], options, &["--"], words].concat())?;
        let trace = Trace::open(self.path("run.crosscut"))?;
        let mut lost = trace.run.lost;
        // A quick run may share the machine, and then the kernel can outrun the recorder.
        lost.samples *= u64::from(!self.is_quick);
        ensure!(lost == Lost::default(), "the recording lost events: {lost:?}");
        Ok((run, trace))
    }
}

impl Run {
    /// What `crosscut report --json` printed.
    pub(crate) fn report(&self) -> Result<serde_json::Value> {
        Ok(serde_json::from_str(&self.stdout)?)
    }

    /// The number that the program printed after `name`.
    pub(crate) fn number(&self, name: &str) -> Result<f64> {
        let number =
            self.stdout.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok());
        number.with_context(|| format!("the program printed no {name}"))
    }
}

/// The variables with which a command line begins, and the rest of it.
pub(crate) fn split_variables<'a>(words: &'a [&'a str]) -> (&'a [&'a str], &'a [&'a str]) {
    words.split_at(words.iter().take_while(|word| word.contains('=')).count())
}

pub(crate) fn source(file: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("programs").join(file).display().to_string()
}

pub(crate) fn beside_this_program(name: &str) -> Result<String> {
    Ok(env::current_exe()?
        .parent()
        .context("a program is in a folder")?
        .join(name)
        .display()
        .to_string())
}
