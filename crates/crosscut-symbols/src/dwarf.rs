//! Inlined calls, files and lines, from DWARF.

use std::{convert::Infallible, ops::Range, sync::Arc};

use addr2line::gimli::{DwarfSections, EndianSlice, RunTimeEndian, SectionId};
use object::{CompressionFormat, Object, ObjectSection, ReadRef};

use crate::{Frame, declaration, elf::Elf, frame::source_name};

/// Large sections that say nothing about functions or lines, and so are not worth inflating.
const UNUSED: [SectionId; 6] = [
    SectionId::DebugLoc,
    SectionId::DebugLocLists,
    SectionId::DebugMacinfo,
    SectionId::DebugMacro,
    SectionId::DebugNames,
    SectionId::DebugTypes,
];

/// Whether the section of this name holds debug information that look-ups read.
pub(crate) fn is_used(name: &str) -> bool {
    let name = name.replace(".zdebug", ".debug");
    name.starts_with(".debug") && UNUSED.iter().all(|unused| unused.name() != name)
}

enum Section {
    InFile(Arc<Elf>, Range<u64>),
    Inflated(Vec<u8>),
}

impl Section {
    fn load(elf: &Arc<Elf>, id: SectionId) -> Option<Self> {
        let object = elf.object();
        let legacy = || object.section_by_name(&id.name().replace(".debug", ".zdebug"));
        let section = object.section_by_name(id.name()).or_else(legacy)?;
        let range = section.compressed_file_range().ok()?;
        let data = range.data(elf.contents()).ok()?;
        Some(if range.format == CompressionFormat::None {
            Self::InFile(Arc::clone(elf), range.offset..range.offset + range.compressed_size)
        } else {
            Self::Inflated(data.decompress().ok()?.into_owned())
        })
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::InFile(elf, range) => elf
                .contents()
                .read_bytes_at(range.start, range.end - range.start)
                .unwrap_or_default(),
            Self::Inflated(bytes) => bytes,
        }
    }
}

fn sections(elf: &Arc<Elf>) -> DwarfSections<Section> {
    let Ok(sections) = DwarfSections::load(|id| {
        let section = if UNUSED.contains(&id) { None } else { Section::load(elf, id) };
        Ok::<_, Infallible>(section.unwrap_or(Section::Inflated(Vec::new())))
    });
    sections
}

type WithSupplement = (DwarfSections<Section>, Option<DwarfSections<Section>>);
type Context<'a> = addr2line::Context<EndianSlice<'a, RunTimeEndian>>;

self_cell::self_cell! {
    pub(crate) struct Dwarf {
        owner: WithSupplement,
        #[not_covariant]
        dependent: Context,
    }
}

impl Dwarf {
    /// `None` if the debug information is too damaged to index.
    pub(crate) fn load(elf: &Arc<Elf>, supplement: Option<Elf>) -> Option<Self> {
        let loaded = (sections(elf), supplement.map(|file| sections(&Arc::new(file))));
        Self::try_new(loaded, |(own, shared)| {
            Context::from_dwarf(own.borrow_with_sup(shared.as_ref(), |section| {
                EndianSlice::new(section.bytes(), elf.endian())
            }))
        })
        .ok()
    }

    /// The frames at `address`, outermost first. A name is empty where DWARF gives none.
    pub(crate) fn frames(&self, address: u64) -> Option<Vec<Frame>> {
        // addr2line adds 1 to the address, unchecked.
        address.checked_add(1)?;
        self.with_dependent(|_, context| {
            let mut found = context.find_frames(address).skip_all_loads().ok()?;
            let mut frames = Vec::new();
            let unit = context.find_dwarf_and_unit(address).skip_all_loads();
            while let Some(frame) = found.next().ok()? {
                let addr2line::Frame { function, location, dw_die_offset } = frame;
                frames.push(Frame {
                    function_file: unit
                        .zip(dw_die_offset)
                        .and_then(|(unit, entry)| declaration::file(unit, entry)),
                    name: function.map(|found| source_name(&found.name)).unwrap_or_default(),
                    file: location.as_ref().and_then(|at| at.file).map(str::to_owned),
                    line: location.and_then(|at| at.line),
                });
            }
            frames.reverse();
            Some(frames)
        })
    }
}
