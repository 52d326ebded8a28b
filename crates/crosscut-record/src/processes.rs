//! What `/proc` says of other processes.

use std::{ffi::OsStr, fs, io, os::unix::ffi::OsStrExt, path::Path};

use crosscut_journal::JOURNAL_VARIABLE;
use foldhash::HashMap;

/// The text of a process's `status` file.
pub(crate) struct Status(String);

impl Status {
    pub(crate) fn read(pid: u32) -> Option<Self> {
        let bytes = fs::read(format!("/proc/{pid}/status")).ok()?;
        Some(Self(String::from_utf8_lossy(&bytes).into()))
    }

    pub(crate) fn field(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim()))
    }

    fn is_in_state(&self, letters: &[char]) -> bool {
        self.field("State").is_some_and(|state| state.starts_with(letters))
    }
}

/// A process that has ended but has not been waited for does not count.
pub(crate) fn is_running(pid: u32) -> bool {
    Status::read(pid)
        .is_some_and(|it| !(it.is_in_state(&['Z']) && it.field("Threads") == Some("1")))
}

pub(crate) fn is_stopped(pid: u32) -> bool {
    Status::read(pid).is_some_and(|status| status.is_in_state(&['T', 't']))
}

/// The running processes whose environment leads to `journal`.
pub(crate) fn writers_of(journal: &Path) -> Vec<u32> {
    let Ok(journal) = fs::canonicalize(journal) else { return Vec::new() };
    let leads_there = |pid: &u32| {
        let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        let named = environment.split(|&byte| byte == 0).find_map(|variable| {
            variable.strip_prefix(JOURNAL_VARIABLE.as_bytes())?.strip_prefix(b"=")
        });
        named
            .is_some_and(|it| fs::canonicalize(OsStr::from_bytes(it)).is_ok_and(|it| it == journal))
    };
    all_pids().filter(leads_there).collect()
}

fn all_pids() -> impl Iterator<Item = u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// A running process and those beneath it.
pub(crate) struct ProcessTree {
    /// The root comes first.
    pub(crate) watchable: Vec<u32>,
    /// How many descendants the caller has no right to watch.
    pub(crate) foreign: usize,
}

/// The caller is left out, with its own children, since it may have been started by `root`.
pub(crate) fn with_descendants(root: u32) -> ProcessTree {
    let mut children = HashMap::<u32, Vec<u32>>::default();
    for pid in all_pids().filter(|&pid| pid != std::process::id() && is_running(pid)) {
        if let Some(parent) = Status::read(pid).and_then(|it| it.field("PPid")?.parse().ok()) {
            children.entry(parent).or_default().push(pid);
        }
    }
    let mut tree = ProcessTree { watchable: vec![root], foreign: 0 };
    let mut unvisited = children.remove(&root).unwrap_or_default();
    while let Some(pid) = unvisited.pop() {
        // This link asks for the same right as perf_event does.
        match fs::read_link(format!("/proc/{pid}/exe")) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => tree.foreign += 1,
            _ => tree.watchable.push(pid),
        }
        unvisited.extend(children.remove(&pid).unwrap_or_default());
    }
    tree
}
