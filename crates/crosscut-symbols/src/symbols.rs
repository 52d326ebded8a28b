//! One executable or library, asked through whichever of its sources knows an address.

use std::{
    cell::OnceCell,
    fmt,
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

use object::{Object, ObjectSegment, ObjectSymbol};

use crate::{
    Frame, OpenError, debug_file,
    dwarf::Dwarf,
    eh_frame::FunctionBounds,
    elf::Elf,
    frame::source_name,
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
    dwarf: OnceCell<Option<Dwarf>>,
    bounds: FunctionBounds,
    stubs: Stubs,
}

impl Symbols {
    /// Maps `file`. `path` only says where to look for its debug file, so it need not still exist.
    ///
    /// The file must not be rewritten in place while this value lives. Deleting or replacing it is
    /// harmless.
    pub fn open(file: &File, path: &Path) -> Result<Self, OpenError> {
        Elf::map(file).map(|elf| Self::new(elf, path))
    }

    /// Reads an image that has no file, such as the vDSO.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, OpenError> {
        Elf::parse(Box::new(bytes)).map(|elf| Self::new(elf, Path::new("")))
    }

    fn new(elf: Elf, path: &Path) -> Self {
        Self {
            elf: Arc::new(elf),
            path: path.to_owned(),
            debug_folder: "/usr/lib/debug".into(),
            debug_file: OnceCell::new(),
            table: OnceCell::new(),
            dwarf: OnceCell::new(),
            bounds: FunctionBounds::default(),
            stubs: Stubs::default(),
        }
    }

    /// Looks for installed debug files beneath `folder` instead of `/usr/lib/debug`.
    #[must_use]
    pub fn with_debug_folder(self, folder: impl Into<PathBuf>) -> Self {
        let (debug_file, table, dwarf) = Default::default();
        Self { debug_folder: folder.into(), debug_file, table, dwarf, ..self }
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
        if let Some(start) = table.start(address) {
            return table.name(start).map(source_name);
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
        self.table().start(address).or_else(|| self.bounds.start(&self.elf, address))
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
            Dwarf::load(elf, debug_file::supplement(elf, path, &self.debug_folder))
        };
        self.dwarf.get_or_init(load).as_ref()
    }
}

impl fmt::Debug for Symbols {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Symbols").field("path", &self.path).finish_non_exhaustive()
    }
}
