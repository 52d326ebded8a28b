//! Why tables could not be written.

use std::{io, path::PathBuf};

use parquet::errors::ParquetError;

/// Why tables could not be written. `E` is the error of the trace's source.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error<E> {
    /// The trace's events could not be read.
    #[error(transparent)]
    Read(E),
    /// A file could not be written.
    #[error(transparent)]
    Write(#[from] io::Error),
    /// The folder has a file that Crosscut did not write, under a table's name.
    #[error("{} is not one of Crosscut's tables, and would be lost; name another folder", .0.display())]
    ForeignFile(PathBuf),
    /// The folder has the tables of other ranks.
    #[error("{} is another rank's, and would be lost; give each rank a folder of its own, such as job/3", .0.display())]
    OtherRank(PathBuf),
}

impl<E> From<ParquetError> for Error<E> {
    fn from(error: ParquetError) -> Self {
        Self::Write(error.into())
    }
}
