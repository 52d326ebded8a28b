//! The names that a language runtime gives to the code that it generates.

use std::{collections::BTreeMap, ops::Range};

use crate::Frame;

/// The content of a `/tmp/perf-PID.map`, looked up by address in the process.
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
            self.cut_at(range.start);
            self.cut_at(range.end);
            while let Some((&covered, _)) = self.pieces.range(range.clone()).next() {
                self.pieces.remove(&covered);
            }
            self.pieces.insert(range.start, (range.end, self.names.len()));
            self.names.push(name.to_owned());
        }
    }

    /// Whether it names nothing.
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// The function at `address`. Python's `py::FUNCTION:FILE` is split into its name and file.
    pub fn frame(&self, address: u64) -> Option<Frame> {
        let (_, &(end, name)) = self.pieces.range(..=address).next_back()?;
        let name = (address < end).then(|| &self.names[name])?;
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
