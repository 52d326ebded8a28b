//! Removes the files in which runtimes named their frames only because they were told to.

use std::{
    env,
    fs::{self, File},
    io::{BufRead, BufReader, Read},
    path::Path,
    time::SystemTime,
};

use crosscut_assemble::perf_map_path;
use crosscut_journal::Launch;
use crosscut_trace::Trace;

use crate::environment::PYTHON_VARIABLE;

/// A map stays if it is older than the `journal`, if another runtime wrote it, or if the user asked
/// Python for it too.
pub(crate) fn remove(launch: &Launch, trace: &Trace, journal: &Path) {
    let start = fs::metadata(journal).and_then(|folder| folder.created());
    let start = start.unwrap_or(SystemTime::UNIX_EPOCH);
    for process in trace.processes.rows().iter().filter(|_| launch.runtime_stacks) {
        let path = perf_map_path(process.pid);
        if is_ours(&path, start) == Some(true) {
            let _ = fs::remove_file(path);
        }
    }
}

fn is_ours(map: &Path, start: SystemTime) -> Option<bool> {
    let about = fs::symlink_metadata(map).ok()?;
    (about.is_file() && about.modified().ok()? >= start).then_some(())?;
    let mut first = Vec::new();
    BufReader::new(File::open(map).ok()?.take(4096)).read_until(b'\n', &mut first).ok()?;
    let first = String::from_utf8_lossy(&first);
    let is_pythons = first.is_empty() || first.contains(" py::");
    let is_javas = first.starts_with("0x");
    Some(is_javas || is_pythons && env::var_os(PYTHON_VARIABLE).is_none_or(|wish| wish == "0"))
}
