//! Finds a function in the table.
//!
//! The header has the offsets of several parts: names, each package's list of files, the files'
//! names, the [lists of values](crate::values), and an index of the functions by address. The index
//! leads to a record of 32-bit fields for each function. Only little-endian tables are read.

use std::ffi::CStr;

use crate::values::value_at;

/// What the table's section is called, in an ordinary program and in one that can be relocated.
pub const SECTION_NAMES: [&str; 2] = [".gopclntab", ".data.rel.ro.gopclntab"];

const GO_1_18: u32 = 0xffff_fff0;
const GO_1_20: u32 = 0xffff_fff1;

/// The places of a function's fields, in bytes.
const NAME: usize = 4;
const FRAME_SIZES: usize = 16;
const FILES: usize = 20;
const LINES: usize = 24;
const FIRST_FILE: usize = 32;
const FLAGS_IN_GO_1_18: usize = 37;
const FLAGS_IN_GO_1_20: usize = 41;

const TOP_FRAME: u8 = 1;
const WRITES_STACK_POINTER: u8 = 2;

/// A Go program's table of functions. Addresses are those that its file states.
#[derive(Clone, Copy, Debug)]
pub struct FunctionTable<'a> {
    text_start: u64,
    quantum: u8,
    flags_offset: usize,
    names: &'a [u8],
    packages_files: &'a [u8],
    file_names: &'a [u8],
    value_lists: &'a [u8],
    /// Each function's offset in the code and its record's in `records`, and then the code's end.
    index: &'a [[u8; 8]],
    records: &'a [u8],
}

/// One function of a [`FunctionTable`].
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    table: FunctionTable<'a>,
    record: &'a [u8],
    start: u64,
}

fn u32_at(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

fn text_at(bytes: &[u8], offset: u32) -> Option<&str> {
    CStr::from_bytes_until_nul(bytes.get(offset as usize..)?).ok()?.to_str().ok()
}

impl<'a> FunctionTable<'a> {
    /// `None` unless `bytes` are a table of a known format. `text_address` is that of the program's
    /// `.text`, which serves where the table does not say where Go's code begins.
    pub fn new(bytes: &'a [u8], text_address: u64) -> Option<Self> {
        let flags_offset = match u32_at(bytes, 0)? {
            GO_1_18 => FLAGS_IN_GO_1_18,
            GO_1_20 => FLAGS_IN_GO_1_20,
            _ => return None,
        };
        let &[quantum @ (1..), word_bytes @ (4 | 8)] = bytes.get(6..8)? else { return None };
        let word = |index: usize| match word_bytes {
            4 => u32_at(bytes, 8 + 4 * index).map(u64::from),
            _ => Some(u64::from_le_bytes(*bytes.get(8 + 8 * index..)?.first_chunk()?)),
        };
        let part = |index: usize| bytes.get(usize::try_from(word(index)?).ok()?..);
        let count = usize::try_from(word(0)?).ok()?;
        let records = part(7)?;
        Some(Self {
            text_start: Some(word(2)?).filter(|&start| start != 0).unwrap_or(text_address),
            quantum,
            flags_offset,
            names: part(3)?,
            packages_files: part(4)?,
            file_names: part(5)?,
            value_lists: part(6)?,
            index: records.as_chunks().0.get(..=count)?,
            records,
        })
    }

    /// The function that holds `address`.
    pub fn function(self, address: u64) -> Option<Function<'a>> {
        let offset = u32::try_from(address.checked_sub(self.text_start)?).ok()?;
        let later = self.index.partition_point(|entry| u32_at(entry, 0) <= Some(offset));
        let entry = self.index[..later].last().filter(|_| later < self.index.len())?;
        Some(Function {
            table: self,
            record: self.records.get(u32_at(entry, 4)? as usize..)?,
            start: self.text_start + u64::from(u32_at(entry, 0)?),
        })
    }
}

impl<'a> Function<'a> {
    /// Where it begins.
    pub fn start(&self) -> u64 {
        self.start
    }

    /// Such as `main.(*Solver).Step`.
    pub fn name(&self) -> Option<&'a str> {
        text_at(self.table.names, u32_at(self.record, NAME)?)
    }

    /// The source file of the instruction at `address`, which may have been inlined from elsewhere.
    pub fn file(&self, address: u64) -> Option<&'a str> {
        let in_package = u32::try_from(self.value(FILES, address)?).ok()?;
        let place = u32_at(self.record, FIRST_FILE)?.checked_add(in_package)?;
        text_at(self.table.file_names, u32_at(self.table.packages_files, place as usize * 4)?)
    }

    /// The line in that file.
    pub fn line(&self, address: u64) -> Option<u32> {
        self.value(LINES, address)?.try_into().ok()
    }

    /// By how much the stack pointer at `address` is below where it was as the function began.
    pub fn frame_bytes(&self, address: u64) -> Option<u32> {
        self.value(FRAME_SIZES, address)?.try_into().ok()
    }

    /// Whether it is the first function of a goroutine or of a thread.
    pub fn is_outermost(&self) -> bool {
        self.has_flag(TOP_FRAME)
    }

    /// Whether it moves to another stack, so that its frame's size says nothing of its caller.
    pub fn switches_stacks(&self) -> bool {
        self.has_flag(WRITES_STACK_POINTER)
    }

    fn has_flag(&self, flag: u8) -> bool {
        self.record.get(self.table.flags_offset).is_some_and(|flags| flags & flag != 0)
    }

    /// An offset of 0 stands for a list that is absent.
    fn value(&self, field: usize, address: u64) -> Option<i32> {
        let offset = u32_at(self.record, field).filter(|&offset| offset != 0)?;
        let list = self.table.value_lists.get(offset as usize..)?;
        value_at(list, address.checked_sub(self.start)?, self.table.quantum)
    }
}
