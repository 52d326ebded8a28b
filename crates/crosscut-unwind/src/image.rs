//! What unwinding needs from an ELF file.

use std::{
    fs::File,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use framehop::{ExplicitModuleSectionInfo, Module};
use object::{
    NativeEndian, ReadCache, elf,
    read::elf::{FileHeader, ProgramHeader, SectionHeader},
};

use crate::{
    FileStamp, Mapping,
    tables::{Section, SectionPlace, Tables},
};

/// An executable or library. It keeps its file neither open nor mapped.
#[derive(Debug)]
pub struct Image {
    path: PathBuf,
    build_id: Vec<u8>,
    /// Each executable segment's place in the file, with its address.
    segments: Vec<(Range<u64>, u64)>,
    tables: Arc<Tables>,
    pub(crate) entry: u64,
}

impl Image {
    /// `None` unless `file` is 64-bit ELF. `reopen` is asked for the file again when a walk first
    /// needs its unwind tables, unless [`copy_tables`](Self::copy_tables) has copied them.
    pub fn read(
        file: &File,
        path: &Path,
        reopen: impl Fn() -> Option<File> + Send + Sync + 'static,
    ) -> Option<Self> {
        let about = file.metadata().ok()?;
        let (data, endian) = (&ReadCache::new(file), NativeEndian);
        let header = elf::FileHeader64::<NativeEndian>::parse(data).ok()?;
        let mut build_id = Vec::new();
        let mut segments = Vec::new();
        for segment in header.program_headers(endian, data).ok()? {
            let (offset, size) = segment.file_range(endian);
            if segment.p_type(endian) == elf::PT_LOAD && segment.p_flags(endian).contains(elf::PF_X)
            {
                segments.push((offset..offset.checked_add(size)?, segment.p_vaddr(endian)));
            }
            let notes = segment.notes(endian, data).ok().flatten();
            for note in notes.into_iter().flatten().map_while(Result::ok) {
                if note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID {
                    build_id = note.desc().into();
                }
            }
        }
        let sections = header.sections(endian, data).ok();
        let place = |name: &[u8]| {
            let (_, section) = sections.as_ref()?.section_by_name(endian, name)?;
            let ((offset, size), address) = (section.file_range(endian)?, section.sh_addr(endian));
            // A table of 4 bytes is only its terminator.
            (size > 4 && offset.checked_add(size)? <= about.len()).then_some(())?;
            Some(SectionPlace { offset, addresses: address..address.checked_add(size)? })
        };
        let stamp = FileStamp::of(&about);
        let tables =
            Tables::new(place(b".eh_frame"), place(b".eh_frame_hdr"), stamp, Box::new(reopen));
        let entry = header.e_entry(endian);
        Some(Self { path: path.into(), build_id, segments, tables: tables.into(), entry })
    }

    /// Copies its unwind tables now, if they take at most `most_bytes`, in case the file goes away.
    pub fn copy_tables(&self, file: &File, most_bytes: u64) {
        if self.tables.bytes() <= most_bytes {
            self.tables.copy_from(file);
        }
    }

    /// Its file, if that can still be reached and has not changed.
    pub fn reopen(&self) -> Option<File> {
        (self.tables.reopen)().filter(|file| self.stamp().matches(file))
    }

    /// Which version of its file it was read from.
    #[inline]
    pub fn stamp(&self) -> FileStamp {
        self.tables.stamp
    }

    /// Where its file was.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its GNU build ID; empty if it has none.
    pub fn build_id(&self) -> &[u8] {
        &self.build_id
    }

    pub(crate) fn has_tables(&self) -> bool {
        self.tables.exist()
    }

    /// The address, as the file states them, at which `mapping` starts.
    pub(crate) fn address_of(&self, mapping: &Mapping) -> Option<u64> {
        let end = mapping.offset.saturating_add(mapping.range.end - mapping.range.start);
        let mut segments = self.segments.iter();
        let (place, address) =
            segments.find(|(place, _)| place.start < end && mapping.offset < place.end)?;
        Some(address.wrapping_add(mapping.offset).wrapping_sub(place.start))
    }

    pub(crate) fn module(&self, range: Range<u64>, address: u64) -> Module<Section> {
        let mut tables = ExplicitModuleSectionInfo { base_svma: address, ..Default::default() };
        if let Some(place) = &self.tables.eh_frame {
            tables.eh_frame_svma = Some(place.addresses.clone());
            tables.eh_frame = Some(Section::EhFrame(self.tables.clone()));
        }
        if let Some(place) = &self.tables.eh_frame_hdr {
            tables.eh_frame_hdr_svma = Some(place.addresses.clone());
            tables.eh_frame_hdr = Some(Section::EhFrameHdr(self.tables.clone()));
        }
        Module::new(String::new(), range.clone(), range.start, tables)
    }
}
