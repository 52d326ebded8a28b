//! Asks the Firefox Profiler's own code about a profile.

use std::{
    ffi::OsStr,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;

use crate::{
    scripted::{find, parse},
    support::stdout_of,
};

/// A daemon that has loaded one profile, until it is dropped.
pub(crate) struct ProfilerCli(TempDir);

impl ProfilerCli {
    /// Loads a file or an address.
    pub(crate) fn load(profile: impl AsRef<OsStr>) -> Self {
        let viewer = Self(TempDir::new().unwrap());
        // `load` gives up on a daemon that takes half a second to start, but the daemon goes on.
        let load = viewer.command(&["load"]).arg(profile).output().unwrap();
        let deadline = Instant::now() + Duration::from_secs(120);
        while !viewer.command(&["thread", "list"]).output().unwrap().status.success() {
            let complaint = String::from_utf8_lossy(&load.stderr);
            assert!(Instant::now() < deadline && !complaint.contains("load failed"), "{complaint}");
            thread::sleep(Duration::from_millis(200));
        }
        viewer
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command =
            Command::new(crosscut_testkit::tool("node/node_modules/.bin/profiler-cli"));
        command.args(args).args(["--session", "test"]);
        command
            .env("PROFILER_CLI_SESSION_DIR", self.0.path())
            .env("PROFILER_CLI_NO_SYMBOLICATE", "1");
        command
    }

    /// The answer to `profiler-cli ARGS --json`.
    pub(crate) fn ask(&self, args: &[&str]) -> Value {
        parse(&stdout_of(self.command(args).arg("--json")))
    }

    pub(crate) fn threads(&self) -> Vec<Value> {
        self.ask(&["thread", "list"])["threads"].as_array().unwrap().clone()
    }

    /// Makes later questions be about the first track whose name starts with `name`.
    pub(crate) fn select(&self, name: &str) {
        let threads = self.threads();
        let thread =
            threads.iter().find(|thread| thread["name"].as_str().unwrap().starts_with(name));
        let thread = thread.unwrap_or_else(|| panic!("no track is {name}: {threads:?}"));
        self.ask(&["thread", "select", thread["threadHandle"].as_str().unwrap()]);
    }

    /// A function's total weight on the selected track: samples, or milliseconds on a queue.
    pub(crate) fn total(&self, function: &str) -> f64 {
        let functions = self.ask(&["thread", "functions", "--limit", "0"]);
        find(&functions["functions"], "name", function)["totalSamples"].as_f64().unwrap()
    }

    /// How many markers of each name the selected track has.
    pub(crate) fn marker_counts<const N: usize>(&self, names: [&str; N]) -> [u64; N] {
        let markers = self.ask(&["thread", "markers"]);
        names.map(|name| find(&markers["byType"], "markerName", name)["count"].as_u64().unwrap())
    }
}

impl Drop for ProfilerCli {
    fn drop(&mut self) {
        let _ = self.command(&["stop"]).output();
    }
}
