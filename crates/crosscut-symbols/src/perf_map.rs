//! The names that a language runtime gives to the code that it generates.

use std::{collections::BTreeMap, io::Read, ops::Range};

use linux_perf_data::jitdump::{JitDumpReader, JitDumpRecord};

use crate::Frame;

/// The content of a `/tmp/perf-PID.map` or a jitdump, looked up by address in the process.
#[derive(Clone, Debug, Default)]
pub struct PerfMap {
    /// Pieces that never overlap: from each start, its end and its place in `names`.
    pieces: BTreeMap<u64, (u64, usize)>,
    names: Vec<String>,
}

impl PerfMap {
    /// Adds lines of `START SIZE NAME`. Where entries overlap the later wins, so add a forked
    /// process's map after its parent's.
    ///
    /// A line of any other form is left out, and so is an unfinished last one, whose name may be cut.
    pub fn add(&mut self, text: &[u8]) {
        for (range, name) in String::from_utf8_lossy(text).split_inclusive('\n').filter_map(entry) {
            self.insert(range, name.into());
        }
    }

    /// Adds the code that a jitdump file names, as far as that can be read. The later wins here too.
    pub fn add_jitdump(&mut self, file: impl Read) {
        let Ok(mut reader) = JitDumpReader::new(file) else { return };
        while let Ok(Some(record)) = reader.next_record() {
            match record.parse() {
                Ok(JitDumpRecord::CodeLoad(load)) => {
                    let name = String::from_utf8_lossy(&load.function_name.as_slice()).into();
                    let end = load.code_addr.saturating_add(load.code_bytes.len() as u64);
                    self.insert(load.code_addr..end, name);
                }
                Ok(JitDumpRecord::CodeMove(moved)) => {
                    if let Some(name) = self.name(moved.old_code_addr) {
                        let end = moved.new_code_addr.saturating_add(moved.code_size);
                        self.insert(moved.new_code_addr..end, name.into());
                    }
                }
                _ => {}
            }
        }
    }

    fn insert(&mut self, range: Range<u64>, name: String) {
        if range.is_empty() {
            return;
        }
        self.cut_at(range.start);
        self.cut_at(range.end);
        while let Some((&covered, _)) = self.pieces.range(range.clone()).next() {
            self.pieces.remove(&covered);
        }
        self.pieces.insert(range.start, (range.end, self.names.len()));
        self.names.push(name);
    }

    fn name(&self, address: u64) -> Option<&str> {
        let (_, &(end, name)) = self.pieces.range(..=address).next_back()?;
        (address < end).then(|| self.names[name].as_str())
    }

    /// Whether it names nothing.
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// The function at `address`. Python's `py::FUNCTION:FILE` is split into its name and file.
    pub fn frame(&self, address: u64) -> Option<Frame> {
        let name = self.name(address)?;
        Some(match name.strip_prefix("py::").and_then(|rest| rest.split_once(':')) {
            Some((function, file)) => Frame { file: Some(file.into()), ..Frame::named(function) },
            None => Frame::named(name),
        })
    }

    /// Makes two pieces of the one that runs across `address`.
    fn cut_at(&mut self, address: u64) {
        if let Some((_, piece)) = self.pieces.range_mut(..address).next_back()
            && piece.0 > address
        {
            let rest = std::mem::replace(piece, (address, piece.1));
            self.pieces.insert(address, rest);
        }
    }
}

fn entry(line: &str) -> Option<(Range<u64>, &str)> {
    let mut fields = line.strip_suffix('\n')?.trim().splitn(3, ' ');
    let mut number = || u64::from_str_radix(fields.next()?.trim_start_matches("0x"), 16).ok();
    let (start, size) = (number()?, number()?);
    (size > 0).then_some((start..start.checked_add(size)?, fields.next()?))
}
