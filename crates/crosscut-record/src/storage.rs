//! Where a recording's files go.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use crosscut_assemble::launch_of;
use crosscut_journal::{Journal, Settings};
use crosscut_trace::Trace;
use rustix::fs::{FallocateFlags, FlockOperation};

use crate::{Error, host};

/// Room that is held while the program runs, so that a trace fits even if the program fills the disk.
const BALLAST_FILE: &str = "ballast";
const BALLAST_BYTES: u64 = 4 << 20;

/// A trace that has been written.
#[derive(Debug)]
#[non_exhaustive]
pub struct Saved {
    /// Where it is.
    pub path: PathBuf,
    /// What it holds.
    pub trace: Trace,
}

/// `run.crosscut` becomes `run.3.crosscut`. A device, such as `/dev/null`, stays what it is.
pub(crate) fn numbered(path: &Path, number: u32) -> PathBuf {
    if is_special(path) {
        return path.into();
    }
    let mut extension = OsStr::new(&number.to_string()).to_owned();
    path.extension().into_iter().for_each(|old| extension.extend([OsStr::new("."), old]));
    path.with_extension(extension)
}

fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Fails now if saving would fail later.
pub(crate) fn check_output(path: &Path) -> Result<(), Error> {
    let check = || match path {
        _ if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") => {
            Err(rustix::io::Errno::ISDIR.into())
        }
        _ if is_special(path) => Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?),
        _ => tempfile::tempfile_in(folder_of(path)).map(drop),
    };
    check().map_err(|error| Error::Output(path.into(), error))
}

/// A journal that this process is in charge of.
pub(crate) struct Held {
    pub(crate) journal: Journal,
    /// Locked, which is how `recover` knows that a recorder is at work.
    _lock: Option<File>,
    /// An earlier journal that is where this one would have been.
    pub(crate) leftover: Option<PathBuf>,
}

impl Held {
    /// Makes a journal for `output`: in `folder`, or else beside it.
    pub(crate) fn create(
        output: &Path,
        folder: Option<&Path>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let beside =
            if is_special(output) { std::env::temp_dir() } else { folder_of(output).into() };
        let folder = folder.unwrap_or(&beside);
        let failed = |why: String| Error::NewJournal(folder.into(), why);
        fs::create_dir_all(folder).map_err(|error| failed(error.to_string()))?;
        let mut first = folder.join(output.file_name().unwrap_or_default());
        first.as_mut_os_string().push(".journal");
        let (mut path, mut leftover) = (first.clone(), None);
        for attempt in 2.. {
            match Journal::create(&path, settings) {
                Ok(journal) => {
                    let _lock = lock(journal.folder()).ok();
                    reserve_ballast(journal.folder());
                    return Ok(Self { journal, _lock, leftover });
                }
                Err(crosscut_journal::Error::Io(error))
                    if error.kind() == io::ErrorKind::AlreadyExists =>
                {
                    leftover = leftover.or_else(|| is_abandoned(&path).then(|| path.clone()));
                    path = numbered(&first, attempt);
                }
                Err(error) => return Err(failed(error.to_string())),
            }
        }
        unreachable!("a folder cannot hold that many journals")
    }

    pub(crate) fn take_over(folder: &Path) -> Result<Self, Error> {
        let failed = |why: String| Error::BadJournal(folder.into(), why);
        let journal = Journal::open(folder).map_err(|error| failed(error.to_string()))?;
        match lock(folder) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                Err(failed("its recorder is still running".into()))
            }
            // Some shared file systems have no locks.
            lock => Ok(Self { journal, _lock: lock.ok(), leftover: None }),
        }
    }

    /// A path to the journal that will not lead to a later one of the same name, into which a
    /// process that outlives this recording would otherwise write.
    pub(crate) fn unique_path(&self) -> PathBuf {
        let detour = self.journal.folder().join(host::unix_ns().to_string());
        fs::create_dir(&detour)
            .map_or_else(|_| self.journal.folder().into(), |()| detour.join(".."))
    }

    /// Writes the trace. The journal is kept until [`discard`](Self::discard).
    pub(crate) fn save(&self, trace: Trace, path: PathBuf) -> Result<Saved, Error> {
        let _ = fs::remove_file(self.journal.folder().join(BALLAST_FILE));
        match trace.save(&path) {
            Ok(()) => Ok(Saved { path, trace }),
            Err(cause) => {
                Err(Error::Unsaved { output: path, journal: self.journal.folder().into(), cause })
            }
        }
    }

    pub(crate) fn discard(&self) {
        // A process that outlives the program may add a stream while the folder is being emptied.
        (0..3).any(|_| fs::remove_dir_all(self.journal.folder()).is_ok());
    }
}

fn lock(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    rustix::fs::flock(&file, FlockOperation::NonBlockingLockExclusive)?;
    Ok(file)
}

/// A recorder takes the lock before it notes the launch, so one that is just starting is left alone.
fn is_abandoned(folder: &Path) -> bool {
    Journal::open(folder).is_ok_and(|journal| launch_of(&journal).is_ok()) && lock(folder).is_ok()
}

fn reserve_ballast(folder: &Path) -> Option<()> {
    let file = File::create_new(folder.join(BALLAST_FILE)).ok()?;
    let disk = rustix::fs::fstatvfs(&file).ok()?;
    let bytes = BALLAST_BYTES.min(disk.f_bavail.saturating_mul(disk.f_frsize) / 4);
    rustix::fs::fallocate(&file, FallocateFlags::empty(), 0, bytes).ok()
}
