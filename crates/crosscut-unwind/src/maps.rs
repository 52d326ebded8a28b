//! Which code a process has mapped.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, Write},
    ops::Range,
    os::unix::{ffi::OsStrExt, fs::FileExt},
    path::{Path, PathBuf},
};

const VDSO: &str = "[vdso]";

/// A range of executable memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// Its addresses.
    pub range: Range<u64>,
    /// Where in its file it starts.
    pub offset: u64,
    /// Its file, or the kernel's name for it.
    pub path: PathBuf,
}

impl Mapping {
    /// The executable mappings of a running process.
    pub fn of_process(pid: u32) -> io::Result<Vec<Self>> {
        Self::read(format!("/proc/{pid}/maps"))
    }

    /// This process's. Its ID would be the wrong one in `/proc` within some containers.
    pub(crate) fn own() -> io::Result<Vec<Self>> {
        Self::read("/proc/thread-self/maps")
    }

    fn read(path: impl AsRef<Path>) -> io::Result<Vec<Self>> {
        Self::read_with(path.as_ref(), 'x')
    }

    /// The mappings in a `maps` file that have this permission.
    pub(crate) fn read_with(path: &Path, permission: char) -> io::Result<Vec<Self>> {
        let parse = |line| Self::parse(line, permission);
        Ok(fs::read(path)?.split(|&byte| byte == b'\n').filter_map(parse).collect())
    }

    fn parse(line: &[u8], permission: char) -> Option<Self> {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let mut text = || str::from_utf8(fields.next()?).ok();
        let ((start, end), permissions, offset) = (text()?.split_once('-')?, text()?, text()?);
        let hex = |digits| u64::from_str_radix(digits, 16).ok();
        let path = fields.nth(2).unwrap_or_default().trim_ascii_start();
        permissions.contains(permission).then_some(Self {
            range: hex(start)?..hex(end)?,
            offset: hex(offset)?,
            path: OsStr::from_bytes(path).into(),
        })
    }

    /// Whether it came from a file, or is the kernel's vDSO.
    pub fn has_file(&self) -> bool {
        let path = self.path.as_os_str().as_bytes();
        path == VDSO.as_bytes() || path.starts_with(b"/") && !path.starts_with(b"//anon")
    }

    /// Whether its file is a memfd, which no path leads to but a link in `/proc`.
    pub fn is_in_memory(&self) -> bool {
        self.path.as_os_str().as_bytes().starts_with(b"/memfd:")
    }

    /// Opens the first of `links` that leads to its file.
    pub fn open_by_link(&self, links: impl IntoIterator<Item = PathBuf>) -> Option<File> {
        let leads_here =
            |link: &PathBuf| link.read_link().is_ok_and(|target| is_same_file(&target, &self.path));
        Self::open(&links.into_iter().find(leads_here)?).ok()
    }

    /// Opens the file at a mapping's `path`. For the vDSO it is a copy of this process's.
    pub fn open(path: &Path) -> io::Result<File> {
        if path != Path::new(VDSO) {
            // Opening a device that a driver mapped could have effects.
            return if path.is_file() {
                File::open(path)
            } else {
                Err(io::ErrorKind::NotFound.into())
            };
        }
        let vdso = Self::own()?.into_iter().find(|mapping| mapping.path == path);
        let range = vdso.ok_or(io::ErrorKind::NotFound)?.range;
        let mut bytes = vec![0; (range.end - range.start) as usize];
        File::open("/proc/self/mem")?.read_exact_at(&mut bytes, range.start)?;
        let mut copy =
            File::from(rustix::fs::memfd_create("vdso", rustix::fs::MemfdFlags::CLOEXEC)?);
        copy.write_all(&bytes)?;
        Ok(copy)
    }
}

/// The kernel adds a suffix to a file's path from the moment that the file is deleted.
pub(crate) fn is_same_file(first: &Path, second: &Path) -> bool {
    fn stem(path: &Path) -> &[u8] {
        let bytes = path.as_os_str().as_bytes();
        bytes.strip_suffix(b" (deleted)").unwrap_or(bytes)
    }
    stem(first) == stem(second)
}
