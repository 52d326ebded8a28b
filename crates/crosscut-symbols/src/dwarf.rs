//! Inlined calls, files and lines, from DWARF.

use std::{convert::Infallible, ops::Range, path::Path, sync::Arc};

use addr2line::gimli::{DwarfSections, EndianSlice, RunTimeEndian, SectionId};
use object::{CompressionFormat, Object, ObjectSection, ReadRef};

use crate::{Frame, declaration, elf::Elf, frame::source_name, split_dwarf::SplitUnits};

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

pub(crate) enum Section {
    InFile(Arc<Elf>, Range<u64>),
    Inflated(Vec<u8>),
}

impl Section {
    /// Empty if it is absent, or if there is no name.
    pub(crate) fn named(elf: &Arc<Elf>, name: Option<&str>) -> Self {
        name.and_then(|name| Self::load(elf, name)).unwrap_or(Self::Inflated(Vec::new()))
    }

    fn load(elf: &Arc<Elf>, name: &str) -> Option<Self> {
        let object = elf.object();
        let legacy = || object.section_by_name(&name.replace(".debug", ".zdebug"));
        let section = object.section_by_name(name).or_else(legacy)?;
        let range = section.compressed_file_range().ok()?;
        let data = range.data(elf.contents()).ok()?;
        Some(if range.format == CompressionFormat::None {
            Self::InFile(Arc::clone(elf), range.offset..range.offset + range.compressed_size)
        } else {
            Self::Inflated(data.decompress().ok()?.into_owned())
        })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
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
    let name = |id: SectionId| (!UNUSED.contains(&id)).then(|| id.name());
    let Ok(sections) = DwarfSections::load(|id| Ok::<_, Infallible>(Section::named(elf, name(id))));
    sections
}

pub(crate) type Bytes<'a> = EndianSlice<'a, RunTimeEndian>;
type Context<'a> = addr2line::Context<Bytes<'a>>;

/// All the files that one program's debug information is in.
pub(crate) struct Sources {
    own: DwarfSections<Section>,
    supplement: Option<DwarfSections<Section>>,
    split: SplitUnits,
}

self_cell::self_cell! {
    pub(crate) struct Dwarf {
        owner: Sources,
        #[not_covariant]
        dependent: Context,
    }
}

impl Dwarf {
    /// `None` if the debug information is too damaged to index. `program` is where the code's file is.
    pub(crate) fn load(elf: &Arc<Elf>, supplement: Option<Elf>, program: &Path) -> Option<Self> {
        let sources = Sources {
            own: sections(elf),
            supplement: supplement.map(|file| sections(&Arc::new(file))),
            split: SplitUnits::new(program, elf.endian()),
        };
        Self::try_new(sources, |Sources { own, supplement, .. }| {
            Context::from_dwarf(own.borrow_with_sup(supplement.as_ref(), |section| {
                EndianSlice::new(section.bytes(), elf.endian())
            }))
        })
        .ok()
    }

    /// The frames at `address`, outermost first. A name is empty where DWARF gives none.
    pub(crate) fn frames(&self, address: u64) -> Option<Vec<Frame>> {
        // addr2line adds 1 to the address, unchecked.
        address.checked_add(1)?;
        self.with_dependent(|sources, context| {
            let mut found = sources.split.complete(context.find_frames(address)).ok()?;
            let mut frames = Vec::new();
            let unit = sources.split.complete(context.find_dwarf_and_unit(address));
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
