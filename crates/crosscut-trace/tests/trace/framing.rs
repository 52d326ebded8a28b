//! A second implementation of the file's framing, written from `docs/trace-format.md`.

use crosscut_trace::Trace;

/// A section, decompressed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Section {
    pub(crate) tag: [u8; 4],
    /// What follows the two lengths in its header. That is nothing in format 1.
    pub(crate) description: Vec<u8>,
    pub(crate) payload: Vec<u8>,
}

impl Section {
    /// A section of one row, which has the first column alone.
    pub(crate) fn new(version: u32, tag: &[u8; 4], row: &[u8]) -> Self {
        let mut section = Self { tag: *tag, description: Vec::new(), payload: Vec::new() };
        if version == 1 {
            section.payload.extend(row);
        } else {
            section.description = [&1u32.to_le_bytes()[..], &[0; 24]].concat();
            section.add_column(0, row);
        }
        section
    }

    /// Adds a column after the others.
    pub(crate) fn add_column(&mut self, number: usize, values: &[u8]) {
        self.description[4 + number / 8] |= 1 << (number % 8);
        self.payload.extend((values.len() as u32).to_le_bytes());
        self.payload.extend(values);
    }
}

pub(crate) fn written(trace: &Trace) -> Vec<u8> {
    let mut file = Vec::new();
    trace.write(&mut file).unwrap();
    file
}

fn number_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap())
}

pub(crate) fn version(file: &[u8]) -> u32 {
    number_at(file, 8)
}

pub(crate) fn header_len(version: u32) -> usize {
    if version == 1 { 12 } else { 40 }
}

pub(crate) fn sections(file: &[u8]) -> Vec<Section> {
    let header_len = header_len(version(file));
    let (mut rest, mut sections) = (&file[16..], Vec::new());
    while let Some((&tag, _)) = rest.split_first_chunk() {
        let stored = &rest[header_len + 4..][..number_at(rest, 4) as usize];
        let description = rest[12..header_len].to_vec();
        sections.push(Section { tag, description, payload: zstd::decode_all(stored).unwrap() });
        rest = &rest[header_len + 4 + stored.len() + 4..];
    }
    sections
}

/// Makes files whose checksums are right, whatever else is wrong.
pub(crate) struct Forge {
    pub(crate) file: Vec<u8>,
    crc: crc32fast::Hasher,
}

impl Forge {
    pub(crate) fn new(version: u32) -> Self {
        let empty = Self { file: Vec::new(), crc: Default::default() };
        empty.checked(&[&b"CROSSCUT"[..], &version.to_le_bytes()].concat())
    }

    pub(crate) fn checked(mut self, bytes: &[u8]) -> Self {
        self.crc.update(bytes);
        self.file.extend(bytes);
        self.file.extend(self.crc.clone().finalize().to_le_bytes());
        self
    }

    pub(crate) fn header(self, section: &Section, stored_len: usize, len: usize) -> Self {
        let [stored_len, len] = [stored_len, len].map(|len| (len as u32).to_le_bytes());
        self.checked(&[&section.tag[..], &stored_len, &len, &section.description].concat())
    }

    pub(crate) fn file(version: u32, sections: &[Section]) -> Vec<u8> {
        let add = |forge: Self, section: &Section| {
            let stored = zstd::bulk::compress(&section.payload, 1).unwrap();
            forge.header(section, stored.len(), section.payload.len()).checked(&stored)
        };
        sections.iter().fold(Self::new(version), add).file
    }
}
