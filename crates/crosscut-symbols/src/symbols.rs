//! One executable or library, asked through whichever of its sources knows an address.

use std::{
    cell::OnceCell,
    fmt,
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol};

use crate::{
    Frame, OpenError,
    contents::Contents,
    debug_file, debuginfod,
    dwarf::{self, Dwarf},
    eh_frame::FunctionBounds,
    elf::{Elf, Section},
    frame::source_name,
    go,
    plt::{Stubs, Target},
    table::Table,
};

/// The symbols of one ELF file.
///
/// Addresses are those that the file states, as `nm` and `objdump` print them. Subtract 1 from a
/// return address before looking it up.
pub struct Symbols {
    elf: Arc<Elf>,
    path: PathBuf,
    debug_folder: PathBuf,
    /// The file that holds the debug information, which may be this one, with its path.
    debug_file: OnceCell<(Arc<Elf>, PathBuf)>,
    table: OnceCell<Table>,
    embedded_table: OnceCell<Option<Table>>,
    dwarf: OnceCell<Option<Dwarf>>,
    bounds: FunctionBounds,
    stubs: Stubs,
    is_whole: bool,
}

impl Symbols {
    /// Reads `file` as look-ups need it. `path` only says where to look for its debug file, so it
    /// need not still exist.
    ///
    /// Deleting or replacing the file is harmless. Once it is rewritten in place, look-ups that
    /// need a part of it for the first time find nothing.
    pub fn open(file: &File, path: &Path) -> Result<Self, OpenError> {
        Elf::open(file).map(|elf| Self::new(elf, path))
    }

    /// Reads an image that has no file, such as the vDSO.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, OpenError> {
        Elf::parse(Contents::of_bytes(bytes)).map(|elf| Self::new(elf, Path::new("")))
    }

    fn new(elf: Elf, path: &Path) -> Self {
        Self {
            elf: Arc::new(elf),
            path: path.to_owned(),
            debug_folder: "/usr/lib/debug".into(),
            debug_file: OnceCell::new(),
            table: OnceCell::new(),
            embedded_table: OnceCell::new(),
            dwarf: OnceCell::new(),
            bounds: FunctionBounds::default(),
            stubs: Stubs::default(),
            is_whole: true,
        }
    }

    /// Looks for installed debug files beneath `folder` instead of `/usr/lib/debug`.
    #[must_use]
    pub fn with_debug_folder(self, folder: impl Into<PathBuf>) -> Self {
        let (debug_file, table, dwarf) = Default::default();
        Self { debug_folder: folder.into(), debug_file, table, dwarf, ..self }
    }

    /// Asks debuginfod's servers for the debug file, and says whether later look-ups have a new one.
    ///
    /// Nothing is asked unless `DEBUGINFOD_URLS` is set, nor if there is debug information already.
    /// What is in debuginfod's cache is used without this call.
    ///
    /// # Errors
    ///
    /// If debuginfod's client, `debuginfod-find`, cannot be run.
    pub fn download_debug_file(&mut self) -> io::Result<bool> {
        let lacks_one = !self.debug_file().0.object().has_debug_symbols();
        let Some(build_id) = self.build_id().filter(|_| lacks_one) else { return Ok(false) };
        let has_arrived = debuginfod::download(&debug_file::hexadecimal(build_id))?;
        if has_arrived {
            self.debug_file.take();
            self.table.take();
            self.dwarf.take();
        }
        Ok(has_arrived)
    }

    /// Copies all that look-ups can need, and closes the file, so that nothing done to it matters.
    ///
    /// If that is over `most_bytes`, lines and inlined calls are left out. If it still is, the
    /// result is `None`.
    pub fn detach(mut self, most_bytes: u64) -> Option<Self> {
        let sections = |is_wanted: fn(&str) -> bool| -> Vec<_> {
            let all = self.elf.object().sections();
            all.filter(|section| section.name().is_ok_and(is_wanted)).collect()
        };
        let bytes = |sections: &[Section<'_>]| {
            sections.iter().map(ObjectSection::size).fold(0, u64::saturating_add)
        };
        let (mut wanted, for_lines) = (sections(is_for_names), sections(dwarf::is_used));
        let room = most_bytes.checked_sub(bytes(&wanted))?;
        let is_whole = bytes(&for_lines) <= room;
        if is_whole {
            wanted.extend(for_lines);
        }
        for section in wanted {
            section.data().ok()?;
        }
        self.elf.contents().close();
        self.is_whole = is_whole;
        Some(self)
    }

    /// Whether it can give lines where the file has them. Only [`detach`](Self::detach) ends that.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// How much of the file it holds in memory.
    pub fn copied_bytes(&self) -> u64 {
        self.elf.contents().copied_bytes()
    }

    /// The GNU build ID.
    pub fn build_id(&self) -> Option<&[u8]> {
        self.elf.build_id()
    }

    /// The raw name of every symbol that the file itself defines, exports first. Names can repeat.
    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        let object = self.elf.object();
        let defined = object.dynamic_symbols().chain(object.symbols());
        defined.filter(|symbol| !symbol.is_undefined()).filter_map(|symbol| symbol.name().ok())
    }

    /// The address of the byte at `offset` in the file, if a segment loads it.
    pub fn address_of_offset(&self, offset: u64) -> Option<u64> {
        self.elf.object().segments().find_map(|segment| {
            let (start, size) = segment.file_range();
            let within = offset.checked_sub(start).filter(|&within| within < size)?;
            segment.address().checked_add(within)
        })
    }

    /// The function at `address`, then each call inlined there; empty if it has no name.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let mut frames = self.dwarf().and_then(|dwarf| dwarf.frames(address)).unwrap_or_default();
        if frames.is_empty() {
            frames.extend(go::frame(&self.elf, address));
        }
        // For a static function, a lambda, or any function under `-g1`, DWARF has only the last
        // part of the name that the symbol has.
        match (self.function_name(address), frames.first_mut()) {
            (Some(name), Some(outermost)) => outermost.name = name,
            (Some(name), None) => frames.push(Frame::named(name)),
            (None, Some(outermost)) if outermost.name.is_empty() => frames.clear(),
            (None, _) => {}
        }
        frames.retain(|frame| !frame.name.is_empty());
        frames
    }

    /// The name of the function at `address`, from symbol tables alone; `NAME@plt` for a stub.
    ///
    /// Unlike [`frames`](Self::frames), this never inflates or indexes DWARF.
    pub fn function_name(&self, address: u64) -> Option<String> {
        let table = self.table();
        if let Some((table, start)) = self.symbol_at(address) {
            return table.name(start).map(source_name);
        }
        if let Some(function) = go::function(&self.elf, address) {
            return function.name().map(String::from);
        }
        let target = match self.stubs.target(&self.elf, address) {
            Some(Target::Symbol(name)) => name,
            Some(Target::Resolver(resolver)) => table.name(resolver)?,
            // Assembly often leaves out a symbol's size.
            None => return table.name(self.function_start(address)?).map(source_name),
        };
        Some(format!("{}@plt", source_name(target)))
    }

    /// Where the function around `address` begins. Unwind tables tell this even in a stripped
    /// file, so it can stand in for a missing name.
    pub fn function_start(&self, address: u64) -> Option<u64> {
        let by_symbol = self.symbol_at(address).map(|(_, start)| start);
        by_symbol.or_else(|| self.bounds.start(&self.elf, address))
    }

    /// The table that has a symbol around `address`, with that symbol's start.
    fn symbol_at(&self, address: u64) -> Option<(&Table, u64)> {
        let embedded = || {
            let load = || Some(Table::new(Arc::new(debug_file::embedded(&self.elf)?)));
            self.embedded_table.get_or_init(load).as_ref()
        };
        let mut tables = [self.table()].into_iter().chain(std::iter::once_with(embedded).flatten());
        tables.find_map(|table| Some((table, table.start(address)?)))
    }

    fn debug_file(&self) -> &(Arc<Elf>, PathBuf) {
        self.debug_file.get_or_init(|| {
            let separate = (!self.elf.object().has_debug_symbols())
                .then(|| debug_file::separate(&self.elf, &self.path, &self.debug_folder));
            match separate.flatten() {
                Some((elf, path)) => (Arc::new(elf), path),
                None => (Arc::clone(&self.elf), self.path.clone()),
            }
        })
    }

    fn table(&self) -> &Table {
        self.table.get_or_init(|| {
            let (debug, _) = self.debug_file();
            let has_table = debug.object().symbol_table().is_some();
            Table::new(Arc::clone(if has_table { debug } else { &self.elf }))
        })
    }

    fn dwarf(&self) -> Option<&Dwarf> {
        let load = || {
            let (elf, path) = self.debug_file();
            Dwarf::load(elf, debug_file::supplement(elf, path, &self.debug_folder), &self.path)
        };
        self.dwarf.get_or_init(load).as_ref()
    }
}

/// Whether look-ups read the section of this name, other than for lines.
fn is_for_names(section: &str) -> bool {
    const PREFIXES: [&str; 10] = [
        ".symtab",
        ".strtab",
        ".shstrtab",
        ".dynsym",
        ".dynstr",
        ".eh_frame",
        ".plt",
        ".rel",
        ".note",
        ".gnu_debug",
    ];
    PREFIXES.iter().any(|prefix| section.starts_with(prefix))
        || crosscut_go::SECTION_NAMES.contains(&section)
}

impl fmt::Debug for Symbols {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Symbols").field("path", &self.path).finish_non_exhaustive()
    }
}
