//! A parsed ELF file that owns its bytes.

use std::{fs::File, io, path::Path};

use object::Object;

use crate::contents::Contents;

/// Why a file's symbols cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is some other kind of file, or a damaged one.
    #[error("it is not a whole ELF file: {0}")]
    NotElf(String),
}

impl OpenError {
    pub(crate) fn not_elf(error: object::Error) -> Self {
        Self::NotElf(error.to_string())
    }
}

pub(crate) type Parsed<'a> = object::File<'a, &'a Contents>;
pub(crate) type Section<'a> = object::Section<'a, 'a, &'a Contents>;

self_cell::self_cell! {
    pub(crate) struct Elf {
        owner: Contents,
        #[covariant]
        dependent: Parsed,
    }
}

impl Elf {
    pub(crate) fn open(file: &File) -> Result<Self, OpenError> {
        Self::parse(Contents::of_file(file)?)
    }

    pub(crate) fn parse(contents: Contents) -> Result<Self, OpenError> {
        Self::try_new(contents, |contents| object::File::parse(contents))
            .map_err(OpenError::not_elf)
    }

    /// The ELF file at `path`, if there is one.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        // Opening a pipe would block.
        let file = path.is_file().then(|| File::open(path))?.ok()?;
        Self::open(&file).ok()
    }

    pub(crate) fn contents(&self) -> &Contents {
        self.borrow_owner()
    }

    pub(crate) fn object(&self) -> &Parsed<'_> {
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
