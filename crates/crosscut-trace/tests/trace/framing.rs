//! A second implementation of the file's framing, written from `docs/trace-format.md`.

use crosscut_trace::Trace;

pub(crate) type Section = ([u8; 4], Vec<u8>);

pub(crate) fn written(trace: &Trace) -> Vec<u8> {
    let mut file = Vec::new();
    trace.write(&mut file).unwrap();
    file
}

/// The file's sections, decompressed.
pub(crate) fn sections(file: &[u8]) -> Vec<Section> {
    let (mut rest, mut sections) = (&file[16..], Vec::new());
    while let Some((&tag, _)) = rest.split_first_chunk() {
        let stored_len = u32::from_le_bytes(rest[4..8].try_into().unwrap()) as usize;
        sections.push((tag, zstd::decode_all(&rest[16..][..stored_len]).unwrap()));
        rest = &rest[16 + stored_len + 4..];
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

    pub(crate) fn header(self, tag: &[u8; 4], stored_len: usize, len: usize) -> Self {
        let [stored_len, len] = [stored_len, len].map(|len| (len as u32).to_le_bytes());
        self.checked([*tag, stored_len, len].as_flattened())
    }

    pub(crate) fn file(sections: &[Section]) -> Vec<u8> {
        let add = |forge: Self, (tag, payload): &Section| {
            let stored = zstd::bulk::compress(payload, 1).unwrap();
            forge.header(tag, stored.len(), payload.len()).checked(&stored)
        };
        sections.iter().fold(Self::new(1), add).file
    }
}
