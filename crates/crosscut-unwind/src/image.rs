//! What unwinding needs from an ELF file.

use std::{
    fs::File,
    ops::Range,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use framehop::{ExplicitModuleSectionInfo, Module};
use object::{
    FileKind, NativeEndian, ReadCache, elf,
    read::elf::{FileHeader, ProgramHeader, SectionHeader},
};

use crate::{
    FileStamp, Mapping,
    rule::Surroundings,
    tables::{Places, Reopen, Section, SectionPlace, Tables},
};

/// How far past its entry point a program can be while it has no caller.
const START_UP_BYTES: u64 = 128;

/// An executable or library. It keeps its file neither open nor mapped.
#[derive(Debug)]
pub struct Image {
    path: PathBuf,
    build_id: Vec<u8>,
    /// Each executable segment's place in the file, with its address.
    segments: Vec<(Range<u64>, u64)>,
    pub(crate) tables: Arc<Tables>,
    entry: u64,
}

impl Image {
    /// `None` unless `file` is ELF. `reopen` is asked for the file again when a walk first
    /// needs its unwind tables, unless [`copy_tables`](Self::copy_tables) has copied them.
    pub fn read(
        file: &File,
        path: &Path,
        reopen: impl Fn() -> Option<File> + Send + Sync + 'static,
    ) -> Option<Self> {
        let reopen = Box::new(reopen);
        match FileKind::parse(&ReadCache::new(file)).ok()? {
            FileKind::Elf32 => Self::read_as::<elf::FileHeader32<NativeEndian>>(file, path, reopen),
            _ => Self::read_as::<elf::FileHeader64<NativeEndian>>(file, path, reopen),
        }
    }

    fn read_as<Header: FileHeader<Endian = NativeEndian>>(
        file: &File,
        path: &Path,
        reopen: Reopen,
    ) -> Option<Self> {
        let about = file.metadata().ok()?;
        let (data, endian) = (&ReadCache::new(file), NativeEndian);
        let header = Header::parse(data).ok()?;
        let mut build_id = Vec::new();
        let mut segments = Vec::new();
        for segment in header.program_headers(endian, data).ok()? {
            let (offset, size) = segment.file_range(endian);
            if segment.p_type(endian) == elf::PT_LOAD && segment.p_flags(endian).contains(elf::PF_X)
            {
                segments.push((offset..offset.checked_add(size)?, segment.p_vaddr(endian).into()));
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
            let (offset, size) = section.file_range(endian)?;
            let address: u64 = section.sh_addr(endian).into();
            // A table of 4 bytes is only its terminator.
            (size > 4 && offset.checked_add(size)? <= about.len()).then_some(())?;
            Some(SectionPlace { offset, addresses: address..address.checked_add(size)? })
        };
        let go_table = crosscut_go::SECTION_NAMES.iter().find_map(|name| place(name.as_bytes()));
        let places = Places {
            eh_frame: place(b".eh_frame"),
            eh_frame_hdr: place(b".eh_frame_hdr"),
            debug_frame: place(b".debug_frame"),
            go: go_table.and_then(|table| Some((table, place(b".text")?.addresses.start))),
        };
        let tables = Tables::new(places, !header.is_type_64(), FileStamp::of(&about), reopen);
        let entry = header.e_entry(endian).into();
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

    pub(crate) fn is_at_entry(&self, address: u64) -> bool {
        self.entry != 0 && address.wrapping_sub(self.entry) < START_UP_BYTES
    }

    /// The code around `address`, from its file.
    pub(crate) fn surroundings(&self, address: u64) -> Option<Surroundings> {
        let offset = self.segments.iter().find_map(|(place, start)| {
            place.start.checked_add(address.checked_sub(*start)?).filter(|it| place.contains(it))
        })?;
        let file = self.reopen()?;
        let mut code = Surroundings { before: [0; 8], after: [0; 16] };
        file.read_exact_at(&mut code.before, offset.checked_sub(8)?).ok()?;
        file.read_exact_at(&mut code.after, offset).ok()?;
        Some(code)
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
        if let Some(place) = &self.tables.places.eh_frame {
            tables.eh_frame_svma = Some(place.addresses.clone());
            tables.eh_frame = Some(Section::EhFrame(self.tables.clone()));
        }
        if let Some(place) = &self.tables.places.eh_frame_hdr {
            tables.eh_frame_hdr_svma = Some(place.addresses.clone());
            tables.eh_frame_hdr = Some(Section::EhFrameHdr(self.tables.clone()));
        }
        Module::new(String::new(), range.clone(), range.start, tables)
    }
}
