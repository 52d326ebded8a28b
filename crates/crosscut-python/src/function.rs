//! Reads code objects, and remembers them.
//!
//! A code object can be freed, and another made at its address, as when a program calls `exec` in a
//! loop. So one that is remembered is used only while its [`Fingerprint`] is the same.

use std::{ops::Range, sync::Arc};

use foldhash::HashMap;

use crate::{Memory, layout::Layout, lines::Lines, text};

/// All are forgotten when there are this many.
const MOST_FUNCTIONS: usize = 1 << 15;

/// A function of Python's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    /// Such as `Net.forward`, or only `forward` before Python 3.11.
    pub name: String,
    /// Its file, as Python has it.
    pub file: String,
    /// The line on which it begins.
    pub first_line: u32,
}

/// Enough of a code object to tell it from another that takes its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint {
    type_of: u64,
    name: u64,
    name_hash: u64,
    file: u64,
    line_table: u64,
    first_line: i32,
}

impl Fingerprint {
    #[inline]
    pub(crate) fn read(memory: &impl Memory, layout: &Layout, code: u64) -> Option<Self> {
        let name = memory.word(code, layout.code.name)?;
        Some(Self {
            type_of: memory.word(code, layout.object.type_of)?,
            name,
            name_hash: memory.word(name, layout.object.string_hash())?,
            file: memory.word(code, layout.code.file)?,
            line_table: memory.word(code, layout.code.line_table)?,
            first_line: memory.int(code, layout.code.first_line)?,
        })
    }
}

#[derive(Debug)]
pub(crate) struct Code {
    fingerprint: Fingerprint,
    pub(crate) function: Arc<Function>,
    pub(crate) lines: Lines,
}

/// The code objects of one process, by address.
#[derive(Debug, Default)]
pub(crate) struct Codes(HashMap<u64, Code>);

impl Codes {
    /// What [`get`](Self::get) reads for a code object that is known and has not changed.
    pub(crate) fn pieces(&self, layout: &Layout, address: u64) -> impl Iterator<Item = Range<u64>> {
        let piece = |start: u64, bytes: u64| start..start.saturating_add(bytes);
        let name = self.0.get(&address).map(|known| known.fingerprint.name);
        let name_hash = name.map(|name| piece(name.saturating_add(layout.object.string_hash()), 8));
        [piece(address, layout.code.size)].into_iter().chain(name_hash)
    }

    /// `None` unless there is a code object at `address`. `type_name` is the address of the name of
    /// that type, which holds even where a program has its own copy of the type.
    pub(crate) fn get(
        &mut self,
        memory: &impl Memory,
        layout: &Layout,
        type_name: u64,
        address: u64,
    ) -> Option<&Code> {
        let fingerprint = Fingerprint::read(memory, layout, address)?;
        if self.0.get(&address).is_none_or(|known| known.fingerprint != fingerprint) {
            (memory.word(fingerprint.type_of, layout.object.type_name())? == type_name)
                .then_some(())?;
            if self.0.len() == MOST_FUNCTIONS {
                self.0.clear();
            }
            self.0.insert(address, Code::read(memory, layout, fingerprint)?);
        }
        self.0.get(&address)
    }
}

impl Code {
    fn read(memory: &impl Memory, layout: &Layout, fingerprint: Fingerprint) -> Option<Self> {
        let Fingerprint { name, file, line_table, first_line, .. } = fingerprint;
        let function = Function {
            name: text::string(memory, &layout.object, name)?,
            file: text::string(memory, &layout.object, file)?,
            first_line: first_line.try_into().ok()?,
        };
        let table = text::bytes(memory, &layout.object, line_table)?;
        let lines = Lines::decode(layout.minor, &table, first_line);
        Some(Self { fingerprint, function: function.into(), lines })
    }
}
