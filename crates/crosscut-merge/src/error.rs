//! Why traces cannot be merged.

use std::{io, path::PathBuf};

use crosscut_trace::ReadError;

/// Why traces cannot be merged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MergeError {
    /// No file was given.
    #[error("there is no trace to merge")]
    NoInput,
    /// A file is missing, or is not a whole trace.
    #[error("cannot read {}: {}", .0.display(), .1)]
    Read(PathBuf, ReadError),
    /// A trace was itself merged, or holds a benchmark's totals, as one from TensorRT does.
    #[error("{} was merged or imported from TensorRT; give only the traces of single ranks", .0.display())]
    NotRecorded(PathBuf),
    /// A trace began more than a year after another.
    #[error(
        "{} began over a year after the others; leave it out, or set its host's clock and record again",
        .0.display()
    )]
    FarApart(PathBuf),
    /// A file was different when it was read for the second time.
    #[error("{} changed during the merge; wait for the job to end, and merge again", .0.display())]
    Changed(PathBuf),
    /// The output would displace a rank's trace.
    #[error("refusing to replace {}, which is a rank's trace; choose another output", .0.display())]
    WouldReplace(PathBuf),
    /// The output could not be written.
    #[error("cannot write the merged trace: {0}")]
    Write(io::Error),
}

// Not derived, which would also make the cause a `source` and so print it twice.
impl From<io::Error> for MergeError {
    fn from(error: io::Error) -> Self {
        Self::Write(error)
    }
}
