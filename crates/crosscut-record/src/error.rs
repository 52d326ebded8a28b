//! Why a recording could not be made.

use std::{io, path::PathBuf};

/// Why a recording could not be made. What merely goes unmeasured is a warning in the trace instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option makes no sense on any machine.
    #[error("{0}")]
    #[non_exhaustive]
    InvalidOption(String),
    /// There is no such program.
    #[error("cannot run {0:?}: no such program; check its name, or give its path")]
    #[non_exhaustive]
    ProgramNotFound(String),
    /// The program is there, but cannot be run.
    #[error("cannot run {0:?}: {1}")]
    #[non_exhaustive]
    ProgramRefused(String, io::Error),
    /// The process cannot be watched.
    #[error("cannot attach to process {0}: {1}")]
    #[non_exhaustive]
    Attach(u32, String),
    /// The trace could not be written where it was asked for.
    #[error("cannot write {}: {}; choose another place with -o", .0.display(), .1)]
    #[non_exhaustive]
    Output(PathBuf, io::Error),
    /// The journal could not be made.
    #[error("cannot make a journal in {}: {}; choose another place with --journal-dir", .0.display(), .1)]
    #[non_exhaustive]
    NewJournal(PathBuf, String),
    /// The journal could not be read.
    #[error("cannot read the journal {}: {}", .0.display(), .1)]
    #[non_exhaustive]
    BadJournal(PathBuf, String),
    /// The recording is over and its journal is whole, but the trace could not be saved.
    #[error(
        "cannot write {}: {cause}; nothing is lost: run \"crosscut recover {} -o FILE\"",
        .output.display(),
        .journal.display()
    )]
    #[non_exhaustive]
    Unsaved {
        /// Where it was to go.
        output: PathBuf,
        /// The journal, which is kept.
        journal: PathBuf,
        /// Why it could not.
        cause: io::Error,
    },
    /// This process has a [`Recording`](crate::Recording) already.
    #[error("cannot start a second recording in this process; finish the first")]
    AlreadyRecording,
    /// The system refused something that any program may need.
    #[error("cannot {0}: {1}")]
    #[non_exhaustive]
    System(&'static str, io::Error),
}
