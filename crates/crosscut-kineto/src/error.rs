//! Why a file cannot be imported.

use std::io;

/// The most JSON that [`read`](crate::read) takes, after unpacking.
pub const LARGEST_FILE_BYTES: u64 = 32 << 30;

/// The most that one event, or one value outside the events, may take.
pub(crate) const LARGEST_VALUE_BYTES: usize = 64 << 20;

/// Why a file cannot be imported. Its message follows the file's name, and gives the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// It could not be read or unpacked.
    #[error("{}", crosscut_import::describe_read_error(.0))]
    Io(io::Error),
    /// It is larger than [`LARGEST_FILE_BYTES`].
    #[error("it is past the limit of 32 GiB of JSON in one file; profile fewer steps")]
    TooLarge,
    /// One of its events or values is too large.
    #[error("line {0} begins a value that is past the limit of 64 MiB")]
    ValueTooLarge(u64),
    /// It ends in the middle.
    #[error(
        "it is cut short at line {0}; check that the program finished exporting it and that the disk \
         had room, or copy it again"
    )]
    CutShort(u64),
    /// What surrounds the events is not JSON.
    #[error("line {0} is not JSON; give the file as PyTorch wrote it")]
    NotJson(u64),
    /// Something follows its end.
    #[error("line {0} goes on after the trace has ended; keep one trace in each file")]
    Trailing(u64),
    /// It is some other JSON.
    #[error(
        "it is JSON, but has neither a PyTorch trace's \"traceEvents\" nor a TensorRT engine's \
         \"Layers\"; give what torch.profiler's export_chrome_trace writes"
    )]
    NoEventList,
    /// It has no event of PyTorch's. The text says what it has instead.
    #[error(
        "it has no operator, call or kernel of PyTorch's profiler{0}; check that torch.profiler wrote \
         it, and that its schedule reached an active step"
    )]
    NoEvents(String),
}

// Not derived, which would also make the cause a `source` and so print it twice.
impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
