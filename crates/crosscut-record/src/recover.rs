//! Finishes the work of a recorder that was killed.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt, path::Path};

use crosscut_assemble::{Sources, assemble, launch_of};
use crosscut_journal::JOURNAL_VARIABLE;

use crate::{
    Error, Saved, perf_maps,
    storage::{self, Held},
};

/// Makes the trace of the journal in `folder` and saves it: at `output`, or else under the name that
/// its recorder would have used. The journal is then removed, unless the program is still writing it.
pub fn recover(folder: &Path, output: Option<&Path>) -> Result<Saved, Error> {
    let held = Held::take_over(folder)?;
    let unreadable =
        |error: crosscut_journal::Error| Error::BadJournal(folder.into(), error.to_string());
    let launch = launch_of(&held.journal).map_err(unreadable)?;
    // A journal may come from someone else, so it chooses the file's name but not its folder.
    let name =
        Path::new(OsStr::from_bytes(&launch.output)).file_name().unwrap_or("run.crosscut".as_ref());
    let is_beside =
        folder.file_name().is_some_and(|own| own.as_bytes().starts_with(name.as_bytes()));
    let usual = folder.with_file_name(if is_beside { name } else { "run.crosscut".as_ref() });
    let output = output.map_or(usual, Path::to_path_buf);
    storage::check_output(&output)?;

    let was_in_use = is_written_by(launch.pid, held.journal.folder());
    let mut trace = assemble(Sources::new(&held.journal)).map_err(unreadable)?;
    let is_in_use = was_in_use
        || trace
            .processes
            .rows()
            .iter()
            .any(|process| is_written_by(process.pid, held.journal.folder()));
    if is_in_use {
        trace.run.warnings.push(
            "the program is still running, so the journal is kept; recover it again once it ends"
                .into(),
        );
    }
    let saved = held.save(trace, output)?;
    if !is_in_use {
        perf_maps::remove(&launch, &saved.trace, held.journal.folder());
        held.discard();
    }
    Ok(saved)
}

fn is_written_by(pid: u32, journal: &Path) -> bool {
    let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    let mut variables = environment.split(|&byte| byte == 0);
    let named = variables.find_map(|variable| {
        variable.strip_prefix(JOURNAL_VARIABLE.as_bytes())?.strip_prefix(b"=")
    });
    named.is_some_and(|named| {
        fs::canonicalize(OsStr::from_bytes(named)).ok() == fs::canonicalize(journal).ok()
    })
}
