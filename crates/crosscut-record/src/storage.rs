//! Looks after a journal's folder, from its making until its trace is saved.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use crosscut_assemble::launch_of;
use crosscut_journal::{Journal, Settings};
use crosscut_trace::Trace;
use rustix::fs::{FallocateFlags, FlockOperation};

use crate::{
    Error,
    assembly::MadeTrace,
    host,
    output::{Draft, Output, folder_of, is_special, numbered},
};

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
    /// If the events were not asked for and are very many, `trace` has none, and may lack their
    /// details. This is then the whole
    /// trace, in a file without a name, for a [`Reader`](crosscut_trace::Reader).
    pub copy: Option<File>,
    /// What the user should be told about the files, such as why `path` is not the one asked for.
    pub remarks: Vec<String>,
    /// Whether the caller was sent SIGINT, and the program did not deal with it. A command-line tool
    /// should then die of that signal itself, so that a shell stops its loop or script.
    pub was_interrupted: bool,
}

/// A journal that this process is in charge of.
pub(crate) struct OwnedJournal {
    pub(crate) journal: Journal,
    /// Locked, which is how `recover` knows that a recorder is at work.
    _lock: Option<File>,
    /// An earlier journal that is where this one would have been.
    pub(crate) leftover: Option<PathBuf>,
}

impl OwnedJournal {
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
        let journal = Journal::open_to_read(folder).map_err(|error| failed(error.to_string()))?;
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
    pub(crate) fn save(
        &self,
        made: MadeTrace,
        output: &Output,
        draft: Option<&Draft>,
    ) -> Result<Saved, Error> {
        let journal = self.journal.folder();
        let _ = fs::remove_file(journal.join(BALLAST_FILE));
        let path = output.save(&made, draft).map_err(|cause| Error::Unsaved {
            output: output.path.clone(),
            journal: journal.into(),
            cause,
        })?;
        let mut remarks = Vec::new();
        if path != output.path {
            let taken = output.path.display();
            remarks.push(format!(
                "{taken} was written by something else meanwhile, and is left alone"
            ));
        }
        if made.is_damaged {
            remarks.push(format!("part of the journal was lost, so {} is kept", journal.display()));
        }
        Ok(Saved { path, trace: made.trace, copy: made.file, remarks, was_interrupted: false })
    }

    /// Removes the journal, and says whether it could.
    pub(crate) fn discard(&self) -> bool {
        // A process that outlives the program may add a stream while the folder is being emptied.
        (0..3).any(|_| fs::remove_dir_all(self.journal.folder()).is_ok())
    }
}

fn lock(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    rustix::fs::flock(&file, FlockOperation::NonBlockingLockExclusive)?;
    Ok(file)
}

/// A recorder takes the lock before it notes the launch, so one that is just starting is left alone.
fn is_abandoned(folder: &Path) -> bool {
    Journal::open_to_read(folder).is_ok_and(|journal| launch_of(&journal).is_ok())
        && lock(folder).is_ok()
}

fn reserve_ballast(folder: &Path) -> Option<()> {
    let file = File::create_new(folder.join(BALLAST_FILE)).ok()?;
    let disk = rustix::fs::fstatvfs(&file).ok()?;
    let bytes = BALLAST_BYTES.min(disk.f_bavail.saturating_mul(disk.f_frsize) / 4);
    rustix::fs::fallocate(&file, FallocateFlags::empty(), 0, bytes).ok()
}
