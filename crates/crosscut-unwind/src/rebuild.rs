//! Makes an ELF file from a library in a process's memory, when the library's own file is gone.
//!
//! Only root can open a deleted file through `/proc`. But all that the dynamic linker needs is
//! loaded, and that includes the unwind tables and the names of exported functions. So the read-only
//! segments are copied to their places in a new file. Section headers are never loaded, so new ones
//! are written for those parts, whose addresses the program headers and the dynamic section give.
//!
//! The vDSO is a whole file in memory, and is simply copied.

use std::{fs::File, io::Write, ops::Range, os::unix::fs::FileExt, path::Path};

use object::{
    NativeEndian as Native, U16, U32, U64, bytes_of, bytes_of_slice,
    elf::{self, Dyn64, FileHeader64, ProgramHeader64, SectionHeader64},
    read::elf::{FileHeader, ProgramHeader},
};

use crate::{Mapping, maps::is_same_file};

/// A larger library is left alone.
const MOST_BYTES: u64 = 256 << 20;
/// The ELF header and the program headers lie within this.
const HEADER_BYTES: usize = 4096;
/// In `.eh_frame_hdr`: version 1, and a pointer to `.eh_frame` that is a signed 32-bit distance.
const USUAL_EH_FRAME_HEADER: [u8; 2] = [1, 0x1b];

/// A copy, in memory, of what `mapping` is part of. `process` is that process's folder in `/proc`.
pub fn rebuild_file(process: &Path, mapping: &Mapping) -> Option<File> {
    // Reading a device's memory could have effects.
    if mapping.path.starts_with("/dev") && !mapping.path.starts_with("/dev/shm") {
        return None;
    }
    let memory = File::open(process.join("mem")).ok()?;
    let bytes = if mapping.path.is_relative() {
        read(&memory, mapping.range.clone())?
    } else {
        let readable = Mapping::read_with(&process.join("maps"), 'r').ok()?;
        let is_start = |other: &&Mapping| {
            other.offset == 0
                && other.range.start <= mapping.range.start
                && is_same_file(&other.path, &mapping.path)
        };
        rebuild(&memory, readable.iter().rfind(is_start)?.range.start)?
    };
    let flags = rustix::fs::MemfdFlags::CLOEXEC;
    let mut file = File::from(rustix::fs::memfd_create("rebuilt", flags).ok()?);
    file.write_all(&bytes).ok()?;
    Some(file)
}

fn read(memory: &File, range: Range<u64>) -> Option<Vec<u8>> {
    let length = range.end.checked_sub(range.start).filter(|&length| length <= MOST_BYTES)?;
    let mut bytes = vec![0; length as usize];
    memory.read_exact_at(&mut bytes, range.start).ok()?;
    Some(bytes)
}

/// A part of the library that gets a section header. Addresses are as its file states them.
struct Part {
    name: &'static str,
    kind: elf::SectionType,
    addresses: Range<u64>,
}

/// A library that is loaded `bias` above the addresses that it states.
struct Library<'a> {
    memory: &'a File,
    segments: &'a [ProgramHeader64<Native>],
    bias: u64,
}

fn addresses(segment: &ProgramHeader64<Native>) -> Range<u64> {
    let start = segment.p_vaddr(Native);
    start..start.saturating_add(segment.p_filesz(Native))
}

fn rebuild(memory: &File, start: u64) -> Option<Vec<u8>> {
    let head = read(memory, start..start.checked_add(HEADER_BYTES as u64)?)?;
    let header = FileHeader64::<Native>::parse(&head[..]).ok()?;
    let segments = header.program_headers(Native, &head[..]).ok()?;
    let first = segments.iter().find(|it| it.p_type(Native) == elf::PT_LOAD)?;
    let library = Library { memory, segments, bias: start.wrapping_sub(first.p_vaddr(Native)) };

    let mut bytes = head.clone();
    for segment in library.of_kind(elf::PT_LOAD) {
        let (offset, length) = segment.file_range(Native);
        let end = offset.checked_add(length).filter(|&end| end <= MOST_BYTES)? as usize;
        bytes.resize(bytes.len().max(end), 0);
        if !segment.p_flags(Native).contains(elf::PF_W) {
            bytes[offset as usize..end].copy_from_slice(&library.read(addresses(segment))?);
        }
    }
    let mut parts = library.symbol_parts().unwrap_or_default();
    parts.extend(library.unwind_parts().unwrap_or_default());
    // The build ID is among the notes that are aligned to 4 bytes.
    let notes = library.of_kind(elf::PT_NOTE).filter(|it| it.p_align(Native) == 4);
    parts.extend(notes.map(|it| Part {
        name: ".note",
        kind: elf::SHT_NOTE,
        addresses: addresses(it),
    }));
    library.add_section_headers(*header, &parts, &mut bytes)?;
    Some(bytes)
}

impl Library<'_> {
    fn of_kind(&self, kind: elf::ProgramType) -> impl Iterator<Item = &ProgramHeader64<Native>> {
        self.segments.iter().filter(move |segment| segment.p_type(Native) == kind)
    }

    fn read(&self, own: Range<u64>) -> Option<Vec<u8>> {
        read(self.memory, own.start.wrapping_add(self.bias)..own.end.wrapping_add(self.bias))
    }

    fn segment_at(&self, address: u64) -> Option<&ProgramHeader64<Native>> {
        self.of_kind(elf::PT_LOAD).find(|segment| addresses(segment).contains(&address))
    }

    /// `.dynstr` and then `.dynsym`. The latter ends where the next of the linker's tables begins.
    fn symbol_parts(&self) -> Option<Vec<Part>> {
        let dynamic = self.read(addresses(self.of_kind(elf::PT_DYNAMIC).next()?))?;
        let entries = object::slice_from_all_bytes::<Dyn64<Native>>(&dynamic).ok()?;
        let value =
            |tag| Some(entries.iter().find(|it| it.d_tag.get(Native) == tag)?.d_val.get(Native));
        // glibc relocates some of these in place, and musl none.
        let address = |tag| value(tag).map(|it| it.checked_sub(self.bias).unwrap_or(it));

        let strings = address(elf::DT_STRTAB)?;
        let symbols = address(elf::DT_SYMTAB)?;
        let others = [elf::DT_STRTAB, elf::DT_HASH, elf::DT_GNU_HASH, elf::DT_VERSYM];
        let next = others.into_iter().filter_map(address).filter(|&it| it > symbols).min()?;
        let symbol_bytes = size_of::<elf::Sym64<Native>>() as u64;
        let symbols_end = next - (next - symbols) % symbol_bytes;
        let strings_end = strings.checked_add(value(elf::DT_STRSZ)?)?;
        Some(vec![
            Part { name: ".dynstr", kind: elf::SHT_STRTAB, addresses: strings..strings_end },
            Part { name: ".dynsym", kind: elf::SHT_DYNSYM, addresses: symbols..symbols_end },
        ])
    }

    /// `.eh_frame` marks its own end, so it is given all the rest of its segment.
    fn unwind_parts(&self) -> Option<Vec<Part>> {
        let header = addresses(self.of_kind(elf::PT_GNU_EH_FRAME).next()?);
        let bytes = self.read(header.start..header.start.checked_add(8)?)?;
        bytes.starts_with(&USUAL_EH_FRAME_HEADER).then_some(())?;
        let distance = i32::from_ne_bytes(*bytes.last_chunk()?);
        let start = (header.start + 4).wrapping_add_signed(distance.into());
        let end = addresses(self.segment_at(start)?).end;
        Some(vec![
            Part { name: ".eh_frame_hdr", kind: elf::SHT_PROGBITS, addresses: header },
            Part { name: ".eh_frame", kind: elf::SHT_PROGBITS, addresses: start..end },
        ])
    }

    /// Appends the sections' names and headers to `bytes`, and points the ELF header at them.
    fn add_section_headers(
        &self,
        mut header: FileHeader64<Native>,
        parts: &[Part],
        bytes: &mut Vec<u8>,
    ) -> Option<()> {
        let mut names = b"\0.shstrtab\0".to_vec();
        let mut sections = vec![section_header(0, elf::SHT_NULL, 0, 0..0)];
        for Part { name, kind, addresses } in parts {
            let segment = self.segment_at(addresses.start)?;
            let offset = segment.p_offset(Native) + (addresses.start - segment.p_vaddr(Native));
            let place = offset..offset.checked_add(addresses.end - addresses.start)?;
            let mut section = section_header(names.len(), *kind, addresses.start, place);
            if *kind == elf::SHT_DYNSYM {
                section.sh_link.set(Native, sections.len() as u32 - 1);
            }
            sections.push(section);
            names.extend(name.bytes().chain([0]));
        }
        let names_start = bytes.len() as u64;
        bytes.extend(names);
        sections.push(section_header(1, elf::SHT_STRTAB, 0, names_start..bytes.len() as u64));
        bytes.resize(bytes.len().next_multiple_of(8), 0);

        header.e_shoff = U64::new(Native, bytes.len() as u64);
        header.e_shentsize = U16::new(Native, size_of::<SectionHeader64<Native>>() as u16);
        header.e_shnum = U16::new(Native, sections.len() as u16);
        header.e_shstrndx = U16::new(Native, elf::SymbolSection(sections.len() as u16 - 1));
        bytes.extend(bytes_of_slice(&sections));
        bytes[..size_of_val(&header)].copy_from_slice(bytes_of(&header));
        Some(())
    }
}

fn section_header(
    name_offset: usize,
    kind: elf::SectionType,
    address: u64,
    place: Range<u64>,
) -> SectionHeader64<Native> {
    SectionHeader64 {
        sh_name: U32::new(Native, name_offset as u32),
        sh_type: U32::new(Native, kind),
        sh_flags: Default::default(),
        sh_addr: U64::new(Native, address),
        sh_offset: U64::new(Native, place.start),
        sh_size: U64::new(Native, place.end - place.start),
        sh_link: Default::default(),
        sh_info: Default::default(),
        sh_addralign: U64::new(Native, 4),
        sh_entsize: Default::default(),
    }
}
