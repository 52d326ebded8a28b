//! Finishes the work of a recorder that was killed.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crosscut_assemble::{Sources, launch_of};
use crosscut_journal::Launch;

use crate::{Error, Saved, notices, output::Output, perf_maps, processes, storage::OwnedJournal};

const USUAL_NAME: &str = "run.crosscut";

/// Makes the trace of the journal in `folder` and saves it: at `output`, or else under the name that
/// its recorder would have used. That is beside the journal or, if it cannot be, in the working folder.
///
/// Of a damaged journal it saves all that can be read, and the trace's warnings say what could not.
/// The journal is then removed, unless it is damaged or the program is still writing it.
///
/// # Errors
///
/// If `folder` holds no journal, its recorder is still running, or the trace cannot be saved.
pub fn recover(folder: &Path, output: Option<&Path>) -> Result<Saved, Error> {
    run(folder, output, true)
}

/// The same, but a very large trace is not held in memory, and comes as [`Saved::copy`].
///
/// # Errors
///
/// As [`recover`].
pub fn recover_without_events(folder: &Path, output: Option<&Path>) -> Result<Saved, Error> {
    run(folder, output, false)
}

fn run(folder: &Path, output: Option<&Path>, keeps_events: bool) -> Result<Saved, Error> {
    let owned = OwnedJournal::take_over(folder)?;
    let launch = launch_of(&owned.journal).unwrap_or_default();
    let output = match output {
        Some(path) => Output::check(path.into())?,
        None => usual_output(folder, &launch)?,
    };

    let is_in_use = !processes::writers_of(folder).is_empty();
    let notice = is_in_use.then(notices::still_running);
    let made = output.assembly(keeps_events).run(Sources::new(&owned.journal), notice)?;
    let is_needed = is_in_use || made.is_damaged;
    let mut saved = owned.save(made, &output, None)?;
    if !is_needed {
        perf_maps::remove(&launch, &saved.trace, owned.journal.folder());
        if !owned.discard() {
            saved.remarks.push(format!("the journal {} cannot be removed", folder.display()));
        }
    }
    Ok(saved)
}

/// A journal may come from someone else, so it chooses the file's name but not its folder.
fn usual_output(folder: &Path, launch: &Launch) -> Result<Output, Error> {
    let intended = Path::new(OsStr::from_bytes(&launch.output)).file_name();
    let is_beside = |name: &&OsStr| {
        folder.file_name().is_some_and(|own| own.as_bytes().starts_with(name.as_bytes()))
    };
    let name = intended.filter(is_beside).unwrap_or(USUAL_NAME.as_ref());
    let beside = folder.with_file_name(name);
    let is_writable =
        rustix::fs::access(crate::output::folder_of(&beside), rustix::fs::Access::WRITE_OK);
    Output::check(if is_writable.is_ok() { beside } else { PathBuf::from(name) })
}
