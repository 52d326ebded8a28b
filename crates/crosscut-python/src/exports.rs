//! Finds the interpreter's state and its version among what its file exports.

use std::{fmt, fs::File};

use foldhash::HashMap;
use object::{Object, ObjectSymbol, ReadCache};

use crate::Memory;

/// A release of CPython 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    pub(crate) minor: u8,
    /// Layouts still change before a release is final.
    pub(crate) is_final: bool,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stage = if self.is_final { "" } else { "a pre-release of " };
        write!(f, "{stage}Python 3.{}", self.minor)
    }
}

/// The addresses, in the process, of the exports whose names begin with `Py` or `_Py`.
pub(crate) struct Exports(HashMap<String, u64>);

impl Exports {
    /// `None` unless `file` is an interpreter. A small `python` that links `libpython` is not.
    pub(crate) fn read(file: &File, bias: u64) -> Option<Self> {
        let cache = ReadCache::new(file);
        let object = object::File::parse(&cache).ok()?;
        let mut exports = HashMap::default();
        for symbol in object.dynamic_symbols().filter(|symbol| !symbol.is_undefined()) {
            if let Ok(name) = symbol.name()
                && name.trim_start_matches('_').starts_with("Py")
            {
                exports.insert(name.into(), symbol.address().wrapping_add(bias));
            }
        }
        exports.contains_key("Py_Initialize").then_some(Self(exports))
    }

    pub(crate) fn get(&self, name: &str) -> Option<u64> {
        self.0.get(name).copied()
    }

    /// `None` if the memory cannot be read. Before 3.11 there is no constant that says, so a function
    /// that was new in each release tells. Anything older than 3.9 is given as 3.8.
    pub(crate) fn version(&self, memory: &impl Memory) -> Option<Version> {
        const FINAL_RELEASE: u64 = 0xf0;
        if let Some(address) = self.get("Py_Version") {
            let number = memory.word(address, 0)?;
            let is_final = number & 0xff == FINAL_RELEASE;
            return Some(Version { minor: (number >> 16) as u8, is_final });
        }
        let first_exports = [("Py_NewRef", 10), ("PyCMethod_New", 9)];
        let newest = first_exports.into_iter().find(|(name, _)| self.get(name).is_some());
        Some(Version { minor: newest.map_or(8, |(_, minor)| minor), is_final: true })
    }
}
