//! Runs the binary in a folder of its own.

use std::{
    path::PathBuf,
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

/// A temporary folder that is the working directory of each command.
pub(crate) struct Sandbox(TempDir);

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `crosscut ARGS`, not yet started.
    pub(crate) fn crosscut(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_crosscut"));
        command.args(args).current_dir(self.path("."));
        command
    }

    /// What `crosscut ARGS` prints; it must succeed.
    pub(crate) fn stdout(&self, args: &[&str]) -> String {
        stdout_of(&mut self.crosscut(args))
    }

    /// What `crosscut ARGS` says on standard error; it must succeed.
    pub(crate) fn stderr(&self, args: &[&str]) -> String {
        self.message(args, 0)
    }

    /// The message with which `crosscut ARGS` fails; it must exit 2.
    pub(crate) fn error(&self, args: &[&str]) -> String {
        self.message(args, 2)
    }

    fn message(&self, args: &[&str], code: i32) -> String {
        let Output { status, stderr, .. } = self.crosscut(args).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert_eq!(status.code(), Some(code), "{message}");
        message
    }
}

/// What `command` prints; it must succeed.
pub(crate) fn stdout_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let stdout = String::from_utf8(stdout).unwrap();
    assert!(
        status.success(),
        "{command:?}: {status}\n{stdout}{}",
        String::from_utf8_lossy(&stderr)
    );
    stdout
}

/// Reads JSON objects strictly. Indexing gives `null` for a missing field, which would pass for
/// "not measured".
pub(crate) trait Fields {
    /// The field of this name, which must be there.
    fn field(&self, name: &str) -> &Value;
}

impl Fields for Value {
    #[track_caller]
    fn field(&self, name: &str) -> &Value {
        self.get(name).unwrap_or_else(|| panic!("no field {name:?} in {self}"))
    }
}
