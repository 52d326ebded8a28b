//! Where a trace is saved.
//!
//! Saving to `FILE` moves an earlier trace to `FILE.old`, and so destroys what was there. A recording
//! may do that only to the `FILE.old` that it found when it began. If another recording has put a
//! trace there since, this one takes the name `FILE-2`, or the next that is free. The same happens
//! if the program itself has made `FILE` something other than a trace.
//!
//! A recording may save a *draft* before its last trace. The draft is replaced without moving
//! anything to `FILE.old`, provided that it is still as it was left.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

use crosscut_trace::check_replaceable;
use rustix::fs::FlockOperation;

use crate::{
    Error,
    assembly::{Assembly, MadeTrace},
};

/// A place that was found fit for a trace.
pub(crate) struct Output {
    pub(crate) path: PathBuf,
    old_at_start: Option<Identity>,
}

/// A trace that a later one of the same recording is to replace.
pub(crate) struct Draft {
    pub(crate) path: PathBuf,
    identity: Option<Identity>,
}

/// A file's inode, and when it was last changed.
type Identity = (u64, SystemTime);

impl Draft {
    /// Says whether it was still there to be replaced.
    fn replace(&self, trace: &MadeTrace) -> io::Result<bool> {
        let target = resolved(&self.path);
        let _lock = SaveLock::take(&target);
        if self.identity.is_none() || identity(&target) != self.identity {
            return Ok(false);
        }
        // An empty file is not kept as `.old`.
        let mut builder = tempfile::Builder::new();
        let fresh = builder.prefix(".crosscut-").tempfile_in(folder_of(&target))?.into_temp_path();
        trace.save(&fresh)?;
        fresh.persist(&target)?;
        Ok(true)
    }
}

impl Output {
    /// Fails now if saving would fail later.
    pub(crate) fn check(path: PathBuf) -> Result<Self, Error> {
        let check = || match &path {
            _ if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") => {
                Err(rustix::io::Errno::ISDIR.into())
            }
            _ if is_special(&path) => Ok(rustix::fs::access(&path, rustix::fs::Access::WRITE_OK)?),
            _ => {
                check_replaceable(&path)?;
                tempfile::tempfile_in(folder_of(&resolved(&path))).map(drop)
            }
        };
        match check() {
            Ok(()) => Ok(Self { old_at_start: identity_of_old(&path), path }),
            Err(error) => Err(Error::Output(path, error)),
        }
    }

    /// How to make a trace that is to be saved here.
    pub(crate) fn assembly(&self, keeps_events: bool) -> Assembly<'_> {
        let spare_folder = (!is_special(&self.path)).then(|| folder_of(&self.path));
        Assembly { spare_folder, keeps_events }
    }

    /// Gives the path that it used.
    pub(crate) fn save(&self, trace: &MadeTrace, draft: Option<&Draft>) -> io::Result<PathBuf> {
        if let Some(draft) = draft
            && draft.replace(trace)?
        {
            return Ok(draft.path.clone());
        }
        let _lock = (!is_special(&self.path)).then(|| SaveLock::take(&resolved(&self.path)));
        let path = if self.is_still_free() { self.path.clone() } else { unused_name(&self.path) };
        trace.save(&path)?;
        Ok(path)
    }

    pub(crate) fn save_draft(&self, trace: &MadeTrace) -> io::Result<Draft> {
        let path = self.save(trace, None)?;
        Ok(Draft { identity: identity(&resolved(&path)), path })
    }

    fn is_still_free(&self) -> bool {
        let old = identity_of_old(&self.path);
        let moves_nothing = !fs::metadata(&self.path).is_ok_and(|it| it.is_file() && it.len() > 0);
        check_replaceable(&self.path).is_ok()
            && (moves_nothing || old.is_none() || old == self.old_at_start)
    }
}

/// The right to save under one name, which recordings take in turn.
struct SaveLock {
    path: PathBuf,
    _locked: File,
}

impl SaveLock {
    /// `None` where the file system has no locks.
    fn take(output: &Path) -> Option<Self> {
        let name = [OsStr::new("."), output.file_name()?, OsStr::new(".lock")];
        let path = output.with_file_name(OsString::from_iter(name));
        loop {
            let file = File::options().append(true).create(true).open(&path).ok()?;
            if rustix::fs::flock(&file, FlockOperation::LockExclusive).is_err() {
                let _ = fs::remove_file(&path);
                return None;
            }
            // The recording before this one removes the file, which then locks nothing.
            if file.metadata().ok()?.nlink() > 0 {
                return Some(Self { path, _locked: file });
            }
        }
    }
}

impl Drop for SaveLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

fn identity_of_old(path: &Path) -> Option<Identity> {
    let mut old = resolved(path).into_os_string();
    old.push(".old");
    identity(old.as_ref())
}

fn identity(path: &Path) -> Option<Identity> {
    let about = fs::symlink_metadata(path).ok()?;
    Some((about.ino(), about.modified().ok()?))
}

/// `run.crosscut` becomes `run-2.crosscut`. A dot in place of the dash would look like a rank's.
fn unused_name(path: &Path) -> PathBuf {
    let with_number = |number: u32| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        name.extend(path.extension().into_iter().flat_map(|it| [OsStr::new("."), it]));
        path.with_file_name(name)
    };
    let mut names = (2..).map(with_number);
    names.find(|name| fs::symlink_metadata(name).is_err()).unwrap_or_default()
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

/// Whether it is a device, a pipe or a socket.
pub(crate) fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
