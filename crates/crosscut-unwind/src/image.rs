//! What unwinding needs from an ELF file.

use std::{
    fs::File,
    ops::{Deref, Range},
    path::{Path, PathBuf},
    sync::Arc,
};

use framehop::{ExplicitModuleSectionInfo, Module};
use memmap2::{Mmap, MmapOptions};
use object::{
    NativeEndian, ReadCache, elf,
    read::elf::{FileHeader, ProgramHeader, SectionHeader},
};

use crate::Mapping;

/// An executable or library. It stays usable after its file is deleted.
#[derive(Debug)]
pub struct Image {
    path: PathBuf,
    build_id: Vec<u8>,
    /// Each executable segment's place in the file, with its address.
    segments: Vec<(Range<u64>, u64)>,
    tables: ExplicitModuleSectionInfo<Section>,
    pub(crate) entry: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Section(Option<Arc<Mmap>>);

impl Deref for Section {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.as_deref().map_or(&[], |bytes| bytes)
    }
}

impl Image {
    /// `None` unless `file` is 64-bit ELF. Only its unwind tables are mapped.
    pub fn read(file: &File, path: &Path) -> Option<Self> {
        let (data, endian) = (&ReadCache::new(file), NativeEndian);
        let header = elf::FileHeader64::<NativeEndian>::parse(data).ok()?;
        let mut image = Self {
            path: path.into(),
            build_id: Vec::new(),
            segments: Vec::new(),
            tables: ExplicitModuleSectionInfo::default(),
            entry: header.e_entry(endian),
        };
        for segment in header.program_headers(endian, data).ok()? {
            let (offset, size) = segment.file_range(endian);
            if segment.p_type(endian) == elf::PT_LOAD && segment.p_flags(endian).contains(elf::PF_X)
            {
                image.segments.push((offset..offset.checked_add(size)?, segment.p_vaddr(endian)));
            }
            let notes = segment.notes(endian, data).ok().flatten();
            for note in notes.into_iter().flatten().map_while(Result::ok) {
                if note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID {
                    image.build_id = note.desc().into();
                }
            }
        }
        let (sections, length) = (header.sections(endian, data).ok(), file.metadata().ok()?.len());
        let section = |name: &[u8]| {
            let (_, section) = sections.as_ref()?.section_by_name(endian, name)?;
            let ((offset, size), address) = (section.file_range(endian)?, section.sh_addr(endian));
            // A table of 4 bytes is only its terminator.
            (size > 4 && offset.checked_add(size)? <= length).then_some(())?;
            // SAFETY: the program has this file mapped too, so it is not expected to change.
            let bytes = unsafe { MmapOptions::new().offset(offset).len(size as usize).map(file) };
            Some((address..address.checked_add(size)?, Section(Some(bytes.ok()?.into()))))
        };
        (image.tables.eh_frame_svma, image.tables.eh_frame) = section(b".eh_frame").unzip();
        (image.tables.eh_frame_hdr_svma, image.tables.eh_frame_hdr) =
            section(b".eh_frame_hdr").unzip();
        Some(image)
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
        self.tables.eh_frame.is_some()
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
        let tables = ExplicitModuleSectionInfo { base_svma: address, ..self.tables.clone() };
        Module::new(String::new(), range.clone(), range.start, tables)
    }
}
