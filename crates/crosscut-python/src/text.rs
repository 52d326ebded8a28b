//! Reads Python's strings and bytes.

use crate::{Memory, layout::ObjectLayout, memory};

const LONGEST_STRING: u64 = 4096;
const LONGEST_BYTES: u64 = 16 << 20;

/// A string's characters all take 1, 2 or 4 bytes. A *compact* string has them right after its
/// structure, which is shorter if they are ASCII. Any other points to them from there.
pub(crate) fn string(memory: &impl Memory, layout: &ObjectLayout, object: u64) -> Option<String> {
    let state = memory.int(object, layout.string_state())?.cast_unsigned() >> layout.kind_bit;
    let width = Some(state as usize & 7).filter(|width| [1, 2, 4].contains(width))?;
    let is_compact = state & 8 != 0;
    let is_ascii = state & 16 != 0;
    let start = match (is_compact, is_ascii) {
        (true, true) => object.checked_add(layout.ascii_size)?,
        (true, false) => object.checked_add(layout.compact_size)?,
        (false, _) => memory.word(object, layout.compact_size)?,
    };
    let length = memory.word(object, layout.length())?.min(LONGEST_STRING);
    let bytes = memory::bytes(memory, start, length * width as u64, u64::MAX)?;
    let character = |bytes: &[u8]| {
        let number = bytes.iter().rfold(0, |number, &byte| number << 8 | u32::from(byte));
        char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER)
    };
    Some(bytes.chunks(width).map(character).collect())
}

pub(crate) fn bytes(memory: &impl Memory, layout: &ObjectLayout, object: u64) -> Option<Vec<u8>> {
    let length = memory.word(object, layout.length())?;
    memory::bytes(memory, object.checked_add(layout.bytes_data())?, length, LONGEST_BYTES)
}
