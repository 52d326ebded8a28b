//! Runs the recorder under the limits of `programs/confine.c`, and steers `programs/puppet.c`.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Child, ChildStdin, ChildStdout, Command, Output, Stdio},
    thread,
    time::{Duration, Instant},
};

use super::{
    programs::{build, opencl},
    recorded::Recorded,
    support::{Sandbox, stdout_of},
};

pub(crate) const CROSSCUT: &str = env!("CARGO_BIN_EXE_crosscut");
pub(crate) const JOURNAL: &str = "run.crosscut.journal";
/// The limits under which each of the two samplers runs.
pub(crate) const SAMPLERS: [&[&str]; 2] = [&[], &["no-perf"]];

pub(crate) fn puppet() -> String {
    opencl("puppet.c")
}

/// `COMMAND` under `limits`, in the sandbox and not yet started.
pub(crate) fn confined(sandbox: &Sandbox, limits: &[&str], command: &[&str]) -> Command {
    let mut confine = Command::new(build("confine.c", &[]));
    confine.args(limits).arg("--").args(command).current_dir(sandbox.path("."));
    confine
}

/// `crosscut record OPTIONS -- COMMAND` under `limits`, not yet started.
pub(crate) fn recorder(
    sandbox: &Sandbox,
    limits: &[&str],
    options: &[&str],
    command: &[&str],
) -> Command {
    confined(sandbox, limits, &[&[CROSSCUT, "record"], options, &["--"], command].concat())
}

/// Runs [`recorder`], which must succeed.
pub(crate) fn record_under(limits: &[&str], options: &[&str], command: &[&str]) -> Recorded {
    let sandbox = Sandbox::new();
    let output = recorder(&sandbox, limits, options, command).output().unwrap();
    Recorded::read(sandbox, output).succeeded()
}

/// Records as `nobody` if the tests run as root, beside copies of `files` that anyone can reach.
pub(crate) fn record_as_ordinary_user(
    limits: &[&str],
    files: &[&str],
    command: &[&str],
) -> Recorded {
    let sandbox = Sandbox::new();
    fs::set_permissions(sandbox.path("."), fs::Permissions::from_mode(0o777)).unwrap();
    stdout_of(Command::new("install").arg(CROSSCUT).args(files).arg(sandbox.path(".")));
    let command = [&["./crosscut", "record"], command].concat();
    let mut recorder = confined(&sandbox, &[limits, &["ordinary"]].concat(), &command);
    let output = recorder.env("POCL_CACHE_DIR", sandbox.path("cache")).output().unwrap();
    Recorded::read(sandbox, output).succeeded()
}

/// Sends a signal, by name, to a process or to the group of a negative ID.
pub(crate) fn send(signal: &str, pid: i64) {
    stdout_of(Command::new("sh").args(["-c", &format!("kill -{signal} {pid}")]));
}

pub(crate) fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

pub(crate) fn names_in(folder: &Path) -> Vec<String> {
    let files = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// A command at work, with a program beneath it that answers each order with a number.
pub(crate) struct Live {
    pub(crate) process: Child,
    orders: Option<ChildStdin>,
    answers: BufReader<ChildStdout>,
    /// A file, because a process that outlives the command would hold a pipe open.
    stderr: tempfile::NamedTempFile,
}

impl Live {
    pub(crate) fn start(mut command: Command) -> Self {
        let stderr = tempfile::NamedTempFile::new().unwrap();
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(File::create(&stderr).unwrap()).spawn().unwrap();
        let (orders, answers) =
            (process.stdin.take(), BufReader::new(process.stdout.take().unwrap()));
        Self { process, orders, answers, stderr }
    }

    /// Records the puppet, and returns once that is running.
    pub(crate) fn puppet(sandbox: &Sandbox, limits: &[&str], options: &[&str]) -> Self {
        let mut live = Self::start(recorder(sandbox, limits, options, &[&puppet()]));
        live.order("pid");
        live
    }

    pub(crate) fn pid(&self) -> i64 {
        self.process.id().into()
    }

    #[track_caller]
    pub(crate) fn order(&mut self, order: &str) -> i64 {
        writeln!(self.orders.as_ref().unwrap(), "{order}").unwrap();
        self.answer()
    }

    /// The number that ends the program's next line.
    #[track_caller]
    pub(crate) fn answer(&mut self) -> i64 {
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let number = line.split_whitespace().last().and_then(|word| word.parse().ok());
        number.unwrap_or_else(|| panic!("the program answered {line:?}\n{}", self.stderr()))
    }

    /// What the command has said so far.
    pub(crate) fn stderr(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    /// Waits for the command alone.
    pub(crate) fn wait(&mut self) -> Output {
        let status = self.process.wait().unwrap();
        Output { status, stdout: Vec::new(), stderr: fs::read(&self.stderr).unwrap() }
    }

    /// Lets the program end, and waits for it and for the command.
    pub(crate) fn finish(&mut self) -> Output {
        self.orders = None;
        self.answers.by_ref().lines().for_each(drop);
        self.wait()
    }
}
