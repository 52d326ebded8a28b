//! Puts the agent where the program can load it.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::{fd::AsRawFd, unix::fs::PermissionsExt},
    path::{Path, PathBuf},
};

use crosscut_assemble::AGENT_FILE;
use rustix::fs::{MemfdFlags, StatVfsMountFlags};
use tempfile::TempDir;

use crate::Error;

/// A copy of the agent that only this user can reach.
pub(crate) struct Unpacked {
    pub(crate) path: PathBuf,
    _folder: Option<TempDir>,
    _memory: Option<File>,
}

impl Unpacked {
    /// Tries the journal's folder, then a temporary one. Memory comes last, because a program can
    /// load from there only while the recorder lives.
    pub(crate) fn new(agent: &[u8], journal: &Path) -> Result<Self, Error> {
        Self::anywhere(agent, journal).map_err(|error| {
            let error = match error.kind() {
                io::ErrorKind::FileTooLarge => io::Error::other(format!(
                    "it is larger than the limit on files; raise \"ulimit -f\" above {} KiB",
                    agent.len().div_ceil(1024)
                )),
                _ => error,
            };
            Error::System("unpack the agent", error)
        })
    }

    fn anywhere(agent: &[u8], journal: &Path) -> io::Result<Self> {
        if let Some(path) = write_into(journal, agent) {
            return Ok(Self { path, _folder: None, _memory: None });
        }
        let private = fs::Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix("crosscut-").permissions(private).tempdir().ok();
        if let Some(path) = folder.as_ref().and_then(|folder| write_into(folder.path(), agent)) {
            return Ok(Self { path, _folder: folder, _memory: None });
        }
        let mut memory = File::from(rustix::fs::memfd_create(AGENT_FILE, MemfdFlags::CLOEXEC)?);
        memory.write_all(agent)?;
        let path = format!("/proc/{}/fd/{}", std::process::id(), memory.as_raw_fd()).into();
        Ok(Self { path, _folder: None, _memory: Some(memory) })
    }
}

fn write_into(folder: &Path, agent: &[u8]) -> Option<PathBuf> {
    let (path, disk) = (folder.join(AGENT_FILE), rustix::fs::statvfs(folder).ok()?);
    // Loaders split their lists at the first three of these, and expand the last.
    let is_plain = !path.as_os_str().as_encoded_bytes().iter().any(|byte| b": ;$".contains(byte));
    let has_room = disk.f_bavail.saturating_mul(disk.f_frsize) > 16 * agent.len() as u64;
    (is_plain && has_room && !disk.f_flag.contains(StatVfsMountFlags::NOEXEC)).then_some(())?;
    fs::write(&path, agent).inspect_err(|_| drop(fs::remove_file(&path))).ok()?;
    Some(path)
}
