//! Why a journal cannot be used.

use std::io;

/// Why a journal cannot be opened or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The folder holds something else.
    #[error("it is not a Crosscut journal")]
    NotAJournal,
    /// A later Crosscut wrote it.
    #[error("it is in journal format {0}, which is newer than this Crosscut; upgrade Crosscut")]
    Newer(u64),
    /// Its contents cannot be what a writer left.
    #[error("it is damaged or cut short")]
    Damaged,
}
