//! Records a program and reads what came of it.

use std::process::{Command, Output};

use crosscut_trace::Trace;
use serde_json::Value;

use super::support::{Fields, Sandbox};

/// A finished recording, saved as `run.crosscut` in its sandbox.
pub(crate) struct Recorded {
    pub(crate) sandbox: Sandbox,
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    pub(crate) report: Value,
}

/// Runs `crosscut record OPTIONS -- COMMAND`, which must succeed.
pub(crate) fn record(options: &[&str], command: &[&str]) -> Recorded {
    record_with(options, command, |_| {}).succeeded()
}

/// As [`record`], with changes to the recorder's process, and with any exit status.
pub(crate) fn record_with(
    options: &[&str],
    command: &[&str],
    change: impl FnOnce(&mut Command),
) -> Recorded {
    let sandbox = Sandbox::new();
    let mut recorder = sandbox.crosscut(&[&["record"], options, &["--"], command].concat());
    change(&mut recorder);
    let output = recorder.output().unwrap();
    Recorded::read(sandbox, output)
}

/// A command that runs the calling test again, where this call runs `program` and exits instead.
pub(crate) fn self_command(program: impl FnOnce()) -> Vec<String> {
    const AS_PROGRAM: &str = "--skip=as-the-program";
    if std::env::args().any(|argument| argument == AS_PROGRAM) {
        program();
        std::process::exit(0);
    }
    let (tests, test) = (std::env::current_exe().unwrap(), std::thread::current());
    [tests.to_str().unwrap(), "--exact", test.name().unwrap(), "--nocapture", AS_PROGRAM]
        .map(String::from)
        .into()
}

/// Records `program`, whatever its exit status. Call this first in a test, and once.
pub(crate) fn record_self(options: &[&str], program: impl FnOnce()) -> Recorded {
    record_with(options, &Vec::from_iter(self_command(program).iter().map(String::as_str)), |_| {})
}

impl Recorded {
    pub(crate) fn read(sandbox: Sandbox, Output { status, stdout, stderr }: Output) -> Self {
        let [stdout, stderr] =
            [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(sandbox.path("run.crosscut").exists(), "no trace ({status})\n{stderr}");
        let report =
            serde_json::from_str(&sandbox.stdout(&["report", "run.crosscut", "--json"])).unwrap();
        Self { sandbox, status: status.code(), stdout, stderr, report }
    }

    /// Runs `crosscut recover` on the sandbox's journal, which must succeed.
    pub(crate) fn recover(sandbox: Sandbox) -> Self {
        let output = sandbox.crosscut(&["recover", "run.crosscut.journal"]).output().unwrap();
        Self::read(sandbox, output).succeeded()
    }

    /// Whether one of the report's lists has a row of this name.
    pub(crate) fn has(&self, list: &str, name: &str) -> bool {
        self.list(list).iter().any(|row| row.field("name") == name)
    }

    #[track_caller]
    pub(crate) fn succeeded(self) -> Self {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    pub(crate) fn trace(&self) -> Trace {
        Trace::open(self.sandbox.path("run.crosscut")).unwrap()
    }

    pub(crate) fn list(&self, list: &str) -> &[Value] {
        self.report[list].as_array().unwrap()
    }

    /// The row of this name in one of the report's lists.
    #[track_caller]
    pub(crate) fn row(&self, list: &str, name: &str) -> &Value {
        let row = self.list(list).iter().find(|row| row.field("name") == name);
        row.unwrap_or_else(|| panic!("no {name:?} in {list}\n{}", self.stderr))
    }

    /// A whole number in that row.
    #[track_caller]
    pub(crate) fn number(&self, list: &str, name: &str, field: &str) -> u64 {
        let row = self.row(list, name);
        row[field].as_u64().unwrap_or_else(|| panic!("no {field} in {row}\n{}", self.stderr))
    }

    /// The sum of a field over one of the report's lists. Every row must have a number there.
    #[track_caller]
    pub(crate) fn sum(&self, list: &str, field: &str) -> u64 {
        let number = |row: &Value| {
            row.field(field).as_u64().unwrap_or_else(|| panic!("{field} is no number in {row}"))
        };
        self.list(list).iter().map(number).sum()
    }

    /// The number that the program printed as `KEY NUMBER`.
    #[track_caller]
    pub(crate) fn printed(&self, key: &str) -> u64 {
        let number = self
            .stdout
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')?.parse().ok());
        number.unwrap_or_else(|| panic!("the program did not print {key}\n{}", self.stdout))
    }

    pub(crate) fn warns(&self, text: &str) -> bool {
        self.list("warnings").iter().any(|warning| warning.as_str().unwrap().contains(text))
    }

    /// Each stack, outermost first and joined by `;`, with its weight: `cpu` or `device`.
    pub(crate) fn folded(&self, weight: &str) -> Vec<(String, u64)> {
        self.sandbox.stdout(&["export", "run.crosscut", "-o", "run.folded", "--weight", weight]);
        let text = std::fs::read_to_string(self.sandbox.path("run.folded")).unwrap();
        let lines = text.lines().map(|line| line.rsplit_once(' ').unwrap());
        lines.map(|(stack, weight)| (stack.into(), weight.parse().unwrap())).collect()
    }

    /// The weight of the whole stacks that have frames of these names, in this order from the root.
    pub(crate) fn beneath(&self, weight: &str, path: &[&str]) -> u64 {
        let follows_path = |stack: &str| {
            let mut frames = stack.split(';');
            !stack.starts_with("[truncated]")
                && path.iter().all(|name| frames.any(|it| it == *name))
        };
        let stacks = self.folded(weight).into_iter();
        stacks.filter(|(stack, _)| follows_path(stack)).map(|(_, weight)| weight).sum()
    }

    /// Asserts that the last function of `path` was sampled, nine times in ten beneath the others.
    #[track_caller]
    pub(crate) fn assert_called_through(&self, path: &[&str]) {
        let stacks = self.folded("cpu");
        let has_leaf = |stack: &str| stack.split(';').any(|frame| Some(&frame) == path.last());
        let all: u64 = stacks.iter().filter(|(stack, _)| has_leaf(stack)).map(|it| it.1).sum();
        let whole = self.beneath("cpu", path);
        assert!(whole > 20 && whole * 10 >= all * 9, "{path:?} {stacks:#?}\n{}", self.stderr);
    }

    /// The messages of the notices that have this code.
    pub(crate) fn notices(&self, code: &str) -> Vec<&str> {
        let matching = self.list("notices").iter().filter(|notice| notice.field("code") == code);
        matching.map(|notice| notice.field("message").as_str().unwrap()).collect()
    }
}
