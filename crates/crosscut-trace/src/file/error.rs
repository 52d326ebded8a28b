//! Why a trace cannot be read.

use super::FORMAT_VERSION;

/// Why a trace cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The file could not be opened or read.
    #[error(transparent)]
    Io(std::io::Error),
    /// It is some other kind of file.
    #[error("it is not a Crosscut trace; `crosscut record` and `crosscut import` make those")]
    NotATrace,
    /// A later release wrote it.
    #[error(
        "it is in a newer trace format (version {0}; this release reads up to {FORMAT_VERSION}); upgrade Crosscut"
    )]
    Newer(u32),
    /// It ends early.
    #[error("the trace is truncated; copy it again from where it was recorded")]
    Truncated,
    /// Its bytes are not those that were written.
    #[error("the trace is damaged: {0}; copy it again from where it was recorded")]
    Damaged(String),
    /// It claims more than any trace may hold.
    #[error("the trace is past the limit of {0}")]
    TooLarge(&'static str),
    /// It was written over while a [`Reader`](crate::Reader) had it open.
    #[error("the trace changed while it was being read; try again")]
    Changed,
}

impl From<std::io::Error> for ReadError {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::UnexpectedEof => Self::Truncated,
            _ => Self::Io(error),
        }
    }
}
