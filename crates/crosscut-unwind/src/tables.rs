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

use crosscut_go::FunctionTable;
use gimli::{BaseAddresses, DebugFrame, EhFrame, EhFrameHdr, NativeEndian, UnwindSection};
use object::{Object, ObjectSection, ReadCache};
use once_cell::race::OnceBox;

use crate::{
    cfi::{self, Bytes, Index, Numbering},
    rule::Rule,
    signed_returns,
};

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

/// Where an image's tables lie.
#[derive(Default)]
pub(crate) struct Places {
    pub(crate) eh_frame: Option<SectionPlace>,
    pub(crate) eh_frame_hdr: Option<SectionPlace>,
    pub(crate) debug_frame: Option<SectionPlace>,
    /// Go's table, with the address of the code.
    pub(crate) go: Option<(SectionPlace, u64)>,
}

pub(crate) struct Tables {
    pub(crate) places: Places,
    pub(crate) is_32_bit: bool,
    pub(crate) stamp: FileStamp,
    pub(crate) reopen: Reopen,
    /// No thread waits for another to fill these, so a fork cannot leave them stuck.
    copy: OnceBox<Copied>,
    eh_frame_index: OnceBox<Index>,
    debug_frame_index: OnceBox<Index>,
}

/// Empty if the file could not be read.
#[derive(Default)]
struct Copied {
    eh_frame: Vec<u8>,
    eh_frame_hdr: Vec<u8>,
    debug_frame: Vec<u8>,
    go: Vec<u8>,
}

impl Tables {
    pub(crate) fn new(places: Places, is_32_bit: bool, stamp: FileStamp, reopen: Reopen) -> Self {
        Self {
            places,
            is_32_bit,
            stamp,
            reopen,
            copy: OnceBox::new(),
            eh_frame_index: OnceBox::new(),
            debug_frame_index: OnceBox::new(),
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        let Places { eh_frame, eh_frame_hdr, debug_frame, go } = &self.places;
        let dwarf = [eh_frame, eh_frame_hdr, debug_frame].into_iter().flatten();
        dwarf.chain(go.as_ref().map(|(place, _)| place)).map(SectionPlace::bytes).sum()
    }

    /// Whether there is an `.eh_frame`, as far as is known yet.
    pub(crate) fn exist(&self) -> bool {
        self.places.eh_frame.is_some()
            && self.copy.get().is_none_or(|copy| !copy.eh_frame.is_empty())
    }

    /// Whether there may be rules that framehop does not read.
    #[inline]
    pub(crate) fn has_others(&self) -> bool {
        self.is_32_bit || self.places.debug_frame.is_some() || self.places.go.is_some()
    }

    /// The rule for `address` from Go's table, from a 32-bit `.eh_frame`, or from `.debug_frame`.
    pub(crate) fn other_rule(&self, address: u64) -> Option<Rule> {
        let copy = self.copied();
        if let Some((_, text_address)) = self.places.go
            && cfg!(target_arch = "x86_64")
            && !self.is_32_bit
            && let Some(table) = FunctionTable::new(&copy.go, text_address)
            && let Some(function) = table.function(address)
        {
            return Some(Rule::of_go(&function, address));
        }
        let bases = self.bases();
        let numbering = self.numbering();
        if let Some(offset) = self.eh_frame_entry(address) {
            let read = || cfi::rule(&self.eh_frame(), &bases, offset, address, numbering);
            return self.is_32_bit.then(read);
        }
        let mut section = DebugFrame::new(&copy.debug_frame, NativeEndian);
        section.set_address_size(self.address_size());
        let index = self.debug_frame_index.get_or_init(|| Index::new(&section, &bases).into());
        Some(cfi::rule(&section, &bases, index.find(address)?, address, numbering))
    }

    /// The rule for `address` from `.eh_frame`.
    pub(crate) fn eh_frame_rule(&self, address: u64) -> Option<Rule> {
        let offset = self.eh_frame_entry(address)?;
        Some(cfi::rule(&self.eh_frame(), &self.bases(), offset, address, self.numbering()))
    }

    fn numbering(&self) -> Numbering {
        if self.is_32_bit { Numbering::X86 } else { Numbering::NATIVE }
    }

    /// The offset of the entry for `address`. A static program has no header to find it by.
    fn eh_frame_entry(&self, address: u64) -> Option<usize> {
        let section = self.eh_frame();
        let bases = self.bases();
        let header = EhFrameHdr::new(&self.copied().eh_frame_hdr, NativeEndian);
        let header = header.parse(&bases, self.address_size()).ok();
        match header.as_ref().and_then(|header| header.table()) {
            Some(table) => {
                let found =
                    table.fde_for_address(&section, &bases, address, EhFrame::cie_from_offset);
                found.ok().map(|entry| entry.offset())
            }
            None => self
                .eh_frame_index
                .get_or_init(|| Index::new(&section, &bases).into())
                .find(address),
        }
    }

    fn eh_frame(&self) -> EhFrame<Bytes<'_>> {
        let mut section = EhFrame::new(&self.copied().eh_frame, NativeEndian);
        section.set_address_size(self.address_size());
        section
    }

    fn address_size(&self) -> u8 {
        if self.is_32_bit { 4 } else { 8 }
    }

    fn bases(&self) -> BaseAddresses {
        let start =
            |place: &Option<SectionPlace>| place.as_ref().map_or(0, |it| it.addresses.start);
        BaseAddresses::default()
            .set_eh_frame(start(&self.places.eh_frame))
            .set_eh_frame_hdr(start(&self.places.eh_frame_hdr))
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
        let places = &self.places;
        let read =
            |place: Option<&SectionPlace>| place.map_or(Some(Vec::new()), |it| it.read(file));
        let mut copy = Copied {
            eh_frame: read(places.eh_frame.as_ref())?,
            eh_frame_hdr: read(places.eh_frame_hdr.as_ref())?,
            debug_frame: places
                .debug_frame
                .as_ref()
                .and_then(|_| debug_frame(file))
                .unwrap_or_default(),
            go: read(places.go.as_ref().map(|(place, _)| place))?,
        };
        self.stamp.matches(file).then_some(())?;
        if !self.is_32_bit {
            signed_returns::erase(&mut copy.eh_frame);
        }
        Some(copy)
    }
}

/// Unlike the other tables, it may be compressed.
fn debug_frame(file: &File) -> Option<Vec<u8>> {
    let cache = ReadCache::new(file);
    let object = object::File::parse(&cache).ok()?;
    Some(object.section_by_name(".debug_frame")?.uncompressed_data().ok()?.into_owned())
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
