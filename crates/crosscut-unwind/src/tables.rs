//! An image's unwind tables, copied from its file when a walk first needs them.
//!
//! They are never mapped: reading a mapping raises SIGBUS once someone shortens the file, as a
//! program does when it copies a new plug-in over an old one. Nor is the file kept open, which
//! would hold on to its disk space and its mount. It is opened again, and used only if unchanged.

use std::{
    fmt,
    fs::{File, Metadata},
    ops::{Deref, Range},
    os::unix::fs::{FileExt, MetadataExt},
    sync::Arc,
};

use once_cell::race::OnceBox;

use crate::signed_returns;

/// What tells one version of a file from any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileStamp {
    device: u64,
    inode: u64,
    length: u64,
    modified: (i64, i64),
}

impl FileStamp {
    /// The stamp of the file that `about` describes.
    pub fn of(about: &Metadata) -> Self {
        Self {
            device: about.dev(),
            inode: about.ino(),
            length: about.len(),
            modified: (about.mtime(), about.mtime_nsec()),
        }
    }

    /// Whether `file` is this version.
    pub fn matches(self, file: &File) -> bool {
        file.metadata().is_ok_and(|about| Self::of(&about) == self)
    }
}

/// Opens an image's file again, if it can still be reached.
pub(crate) type Reopen = Box<dyn Fn() -> Option<File> + Send + Sync>;

/// Where a section lies in its file, and at what address.
#[derive(Clone, Debug)]
pub(crate) struct SectionPlace {
    pub(crate) offset: u64,
    pub(crate) addresses: Range<u64>,
}

pub(crate) struct Tables {
    pub(crate) eh_frame: Option<SectionPlace>,
    pub(crate) eh_frame_hdr: Option<SectionPlace>,
    pub(crate) stamp: FileStamp,
    pub(crate) reopen: Reopen,
    /// No thread waits for another to fill this, so a fork cannot leave it stuck.
    copy: OnceBox<Copied>,
}

/// Empty if the file could not be read.
#[derive(Default)]
struct Copied {
    eh_frame: Vec<u8>,
    eh_frame_hdr: Vec<u8>,
}

impl Tables {
    pub(crate) fn new(
        eh_frame: Option<SectionPlace>,
        eh_frame_hdr: Option<SectionPlace>,
        stamp: FileStamp,
        reopen: Reopen,
    ) -> Self {
        Self { eh_frame, eh_frame_hdr, stamp, reopen, copy: OnceBox::new() }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.eh_frame.iter().chain(&self.eh_frame_hdr).map(SectionPlace::bytes).sum()
    }

    /// Whether there are tables, as far as is known yet.
    pub(crate) fn exist(&self) -> bool {
        self.eh_frame.is_some() && self.copy.get().is_none_or(|copy| !copy.eh_frame.is_empty())
    }

    pub(crate) fn copy_from(&self, file: &File) {
        self.copy.get_or_init(|| self.read(file).unwrap_or_default().into());
    }

    #[inline]
    fn copied(&self) -> &Copied {
        self.copy.get_or_init(|| {
            crosscut_guest::on_own_stack(|| {
                (self.reopen)().and_then(|file| self.read(&file)).unwrap_or_default().into()
            })
        })
    }

    fn read(&self, file: &File) -> Option<Copied> {
        let mut eh_frame = self.eh_frame.as_ref()?.read(file)?;
        let eh_frame_hdr = match &self.eh_frame_hdr {
            Some(place) => place.read(file)?,
            None => Vec::new(),
        };
        self.stamp.matches(file).then_some(())?;
        signed_returns::erase(&mut eh_frame);
        Some(Copied { eh_frame, eh_frame_hdr })
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tables").field("bytes", &self.bytes()).finish_non_exhaustive()
    }
}

impl SectionPlace {
    fn bytes(&self) -> u64 {
        self.addresses.end - self.addresses.start
    }

    fn read(&self, file: &File) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.bytes() as usize).ok()?;
        bytes.resize(self.bytes() as usize, 0);
        file.read_exact_at(&mut bytes, self.offset).ok()?;
        Some(bytes)
    }
}

/// One of the two sections, as framehop takes it.
#[derive(Clone, Debug, Default)]
pub(crate) enum Section {
    #[default]
    Absent,
    EhFrame(Arc<Tables>),
    EhFrameHdr(Arc<Tables>),
}

impl Deref for Section {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Absent => &[],
            Self::EhFrame(tables) => &tables.copied().eh_frame,
            Self::EhFrameHdr(tables) => &tables.copied().eh_frame_hdr,
        }
    }
}
