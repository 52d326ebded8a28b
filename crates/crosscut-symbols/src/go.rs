//! The names and lines of a Go program, which it keeps even when it is stripped.

use crosscut_go::{Function, FunctionTable, SECTION_NAMES};
use object::{Object, ObjectSection};

use crate::{Frame, elf::Elf};

pub(crate) fn function(elf: &Elf, address: u64) -> Option<Function<'_>> {
    let object = elf.object();
    let table = SECTION_NAMES.iter().find_map(|name| object.section_by_name(name))?;
    let text_address = object.section_by_name(".text")?.address();
    FunctionTable::new(table.data().ok()?, text_address)?.function(address)
}

/// Inlined calls are not told apart, so the file and line can be those of one.
pub(crate) fn frame(elf: &Elf, address: u64) -> Option<Frame> {
    let function = function(elf, address)?;
    Some(Frame {
        name: function.name()?.into(),
        file: function.file(address).map(String::from),
        line: function.line(address),
        function_file: function.file(function.start()).map(String::from),
    })
}
