//! An ELF file that owns its bytes.

use std::{fs::File, io, path::Path};

use object::Object;

/// Why a file's symbols cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The file could not be mapped.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is some other kind of file, or a damaged one.
    #[error("it is not a whole ELF file: {0}")]
    NotElf(String),
}

type Bytes = Box<dyn AsRef<[u8]> + Send + Sync>;
type Parsed<'a> = object::File<'a>;

self_cell::self_cell! {
    pub(crate) struct Elf {
        owner: Bytes,
        #[covariant]
        dependent: Parsed,
    }
}

impl Elf {
    #[allow(unsafe_code, reason = "copying a library would cost more than all its look-ups")]
    pub(crate) fn map(file: &File) -> Result<Self, OpenError> {
        // SAFETY: the map is only read. Linkers and package managers replace a file by unlinking
        // it, which leaves the map intact; `Symbols::open` states the rest of the condition.
        Self::parse(Box::new(unsafe { memmap2::Mmap::map(file) }?))
    }

    pub(crate) fn parse(bytes: Bytes) -> Result<Self, OpenError> {
        Self::try_new(bytes, |bytes| object::File::parse((**bytes).as_ref()))
            .map_err(|error| OpenError::NotElf(error.to_string()))
    }

    /// The ELF file at `path`, if there is one.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        // Opening a pipe would block.
        let file = path.is_file().then(|| File::open(path))?.ok()?;
        Self::map(&file).ok()
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        (**self.borrow_owner()).as_ref()
    }

    pub(crate) fn object(&self) -> &object::File<'_> {
        self.borrow_dependent()
    }

    pub(crate) fn build_id(&self) -> Option<&[u8]> {
        self.object().build_id().ok().flatten()
    }

    pub(crate) fn endian(&self) -> addr2line::gimli::RunTimeEndian {
        use addr2line::gimli::RunTimeEndian::{Big, Little};
        if self.object().is_little_endian() { Little } else { Big }
    }
}
