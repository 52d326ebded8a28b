//! Why a file cannot be imported.

use std::io;

pub(crate) const LARGEST_FILE_BYTES: u64 = 32 << 30;

/// Why a file cannot be imported. Its message follows the file's name, and gives the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// It could not be read or unpacked.
    #[error("{}", crosscut_import::describe_read_error(.0))]
    Io(io::Error),
    /// It is larger than 32 GiB.
    #[error("it is past the limit of 32 GiB in one file; export a shorter time range")]
    TooLarge,
    /// SQLite could not read it, or a value is not what Nsight Systems writes. The text says why.
    #[error(
        "it is damaged or cut short ({0}); copy it again, or run `nsys export --type sqlite` again"
    )]
    Damaged(String),
    /// It is some other database.
    #[error("it is an SQLite database, but not one that `nsys export --type sqlite` wrote")]
    NotNsys,
    /// It holds nothing that is imported.
    #[error(
        "it has no CUDA work, NVTX ranges or CPU samples; profile again with `nsys profile --trace \
         cuda,nvtx`"
    )]
    NoEvents,
}

// Not derived, which would also make the cause a `source` and so print it twice.
impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
