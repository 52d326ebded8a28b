//! The framing of sections, in both formats.
//!
//! A section is a header and a compressed payload, each followed by a checksum. Each checksum is the
//! CRC-32 of everything before it other than checksums, so a section that is missing or out of
//! place is detected just as a changed byte is.
//!
//! In format 2 the header also describes the chunk in the payload. A reader can so tell, without
//! decompressing it, whether the chunk is wanted and whether it has columns from a later release.

use std::io::{self, Read, Seek, SeekFrom, Write};

use super::{FORMAT_VERSION, ReadError};
use crate::wire::{Extent, Tag};

pub(super) const MAGIC: &[u8; 8] = b"CROSSCUT";
const SECTION_LIMIT: usize = 64 << 20;
const FILE_LIMIT: u64 = 16 << 30;
/// zstd alone would let half a megabyte of file claim all of [`FILE_LIMIT`].
const EXPANSION_LIMIT: usize = 100;
/// Begins a zstd frame that decompresses to nothing.
const SKIPPABLE_FRAME: u32 = 0x184d_2a50;

const FORMAT_1_HEADER_BYTES: usize = 12;
const HEADER_BYTES: usize = 40;

/// What a section holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contents {
    pub(super) tag: Tag,
    pub(super) rows: u32,
    /// A bit for each column that is stored.
    pub(super) columns: u64,
    pub(super) extent: Extent,
}

/// A section that has been read and checked, and where to find it again.
#[derive(Clone, Copy, Debug)]
pub(super) struct Section {
    pub(super) contents: Contents,
    /// Where its stored bytes are in the file.
    offset: u64,
    stored_len: usize,
    payload_len: usize,
    /// The running checksum before and after those bytes.
    crc_before: u32,
    crc_after: u32,
}

impl Section {
    /// Reads its stored bytes for a second time.
    pub(super) fn read_again(&self, file: &mut (impl Read + Seek)) -> Result<Vec<u8>, ReadError> {
        let mut stored = Vec::with_capacity(self.stored_len);
        file.seek(SeekFrom::Start(self.offset))?;
        file.take(self.stored_len as u64).read_to_end(&mut stored)?;
        let mut crc = crc32fast::Hasher::new_with_initial(self.crc_before);
        crc.update(&stored);
        if crc.finalize() == self.crc_after { Ok(stored) } else { Err(ReadError::Changed) }
    }

    pub(super) fn decompress(&self, stored: &[u8]) -> Result<Vec<u8>, ReadError> {
        match zstd::bulk::decompress(stored, self.payload_len) {
            Ok(payload) if payload.len() == self.payload_len => Ok(payload),
            _ => Err(ReadError::Damaged("a section does not decompress".into())),
        }
    }

    /// The error for a payload that does not hold what the header says.
    pub(super) fn senseless(&self) -> ReadError {
        ReadError::Damaged(format!("{} makes no sense", self.name()))
    }

    pub(super) fn name(&self) -> String {
        format!("section {}", self.contents.tag.trim_ascii().escape_ascii())
    }
}

pub(super) struct SectionWriter<W> {
    out: W,
    crc: crc32fast::Hasher,
    compressor: zstd::bulk::Compressor<'static>,
    payload_bytes: u64,
}

impl<W: Write> SectionWriter<W> {
    pub(super) fn new(out: W) -> io::Result<Self> {
        let compressor = zstd::bulk::Compressor::new(1)?;
        let mut writer = Self { out, crc: Default::default(), compressor, payload_bytes: 0 };
        writer.checked(&[&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat())?;
        Ok(writer)
    }

    pub(super) fn section(&mut self, contents: Contents, payload: &[u8]) -> io::Result<()> {
        let mut stored = self.compressor.compress(payload)?;
        let padding = payload.len().div_ceil(EXPANSION_LIMIT).saturating_sub(stored.len());
        if padding > 0 {
            stored.extend([SKIPPABLE_FRAME, padding as u32].map(u32::to_le_bytes).as_flattened());
            stored.resize(stored.len() + padding, 0);
        }
        self.payload_bytes += payload.len() as u64;
        within_limits(stored.len(), payload.len(), self.payload_bytes).map_err(io::Error::other)?;

        let Contents { tag, rows, columns, extent } = contents;
        let short = [stored.len() as u32, payload.len() as u32, rows].map(u32::to_le_bytes);
        let long = [columns, extent.first_ns, extent.last_ns].map(u64::to_le_bytes);
        self.checked(&[&tag, short.as_flattened(), long.as_flattened()].concat())?;
        self.checked(&stored)
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn checked(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.crc.update(bytes);
        self.out.write_all(bytes)?;
        self.out.write_all(&self.crc.clone().finalize().to_le_bytes())
    }
}

pub(super) struct SectionReader<R> {
    input: R,
    pub(super) version: u32,
    offset: u64,
    crc: u32,
    payload_bytes: u64,
}

impl<R: Read> SectionReader<R> {
    pub(super) fn new(mut input: R) -> Result<Self, ReadError> {
        let mut magic = Vec::new();
        input.by_ref().take(MAGIC.len() as u64).read_to_end(&mut magic)?;
        if magic.is_empty() || !MAGIC.starts_with(&magic) {
            return Err(ReadError::NotATrace);
        }
        let offset = magic.len() as u64;
        let crc = crc32fast::hash(&magic);
        let mut reader = Self { input, version: 0, offset, crc, payload_bytes: 0 };
        let mut version = [0; 4];
        reader.checked(&mut version)?;
        match u32::from_le_bytes(version) {
            0 => Err(ReadError::Damaged("its format version is 0".into())),
            version if version > FORMAT_VERSION => Err(ReadError::Newer(version)),
            version => Ok(Self { version, ..reader }),
        }
    }

    /// The next section, with its stored bytes.
    pub(super) fn next(&mut self) -> Result<(Section, Vec<u8>), ReadError> {
        let mut header = [0; HEADER_BYTES];
        let length = if self.version == 1 { FORMAT_1_HEADER_BYTES } else { HEADER_BYTES };
        self.checked(&mut header[..length])?;
        let short = |at: usize| u32::from_le_bytes(std::array::from_fn(|i| header[at + i]));
        let long = |at: usize| u64::from_le_bytes(std::array::from_fn(|i| header[at + i]));
        let extent = match self.version {
            1 => Extent::ALL,
            _ => Extent { first_ns: long(24), last_ns: long(32) },
        };
        let tag = short(0).to_le_bytes();
        let contents = Contents { tag, rows: short(12), columns: long(16), extent };

        let stored_len = short(4) as usize;
        let payload_len = short(8) as usize;
        self.payload_bytes += payload_len as u64;
        within_limits(stored_len, payload_len, self.payload_bytes)?;

        let offset = self.offset;
        let crc_before = self.crc;
        let mut stored = vec![0; stored_len];
        self.checked(&mut stored)?;
        let crc_after = self.crc;
        Ok((Section { contents, offset, stored_len, payload_len, crc_before, crc_after }, stored))
    }

    pub(super) fn expect_end(self) -> Result<(), ReadError> {
        match io::copy(&mut self.input.take(1), &mut io::sink())? {
            0 => Ok(()),
            _ => Err(ReadError::Damaged("there are bytes after its end".into())),
        }
    }

    fn checked(&mut self, bytes: &mut [u8]) -> Result<(), ReadError> {
        let mut expected = [0; 4];
        self.input.read_exact(bytes)?;
        self.input.read_exact(&mut expected)?;
        self.offset += (bytes.len() + expected.len()) as u64;
        let mut crc = crc32fast::Hasher::new_with_initial(self.crc);
        crc.update(bytes);
        self.crc = crc.finalize();
        if self.crc != u32::from_le_bytes(expected) {
            return Err(ReadError::Damaged("a checksum does not match".into()));
        }
        Ok(())
    }
}

fn within_limits(stored_len: usize, payload_len: usize, file_bytes: u64) -> Result<(), ReadError> {
    if stored_len.max(payload_len) > SECTION_LIMIT {
        Err(ReadError::TooLarge("64 MiB in one section"))
    } else if payload_len.div_ceil(EXPANSION_LIMIT) > stored_len {
        Err(ReadError::TooLarge("100 times its stored size when decompressed"))
    } else if file_bytes > FILE_LIMIT {
        Err(ReadError::TooLarge("16 GiB when decompressed"))
    } else {
        Ok(())
    }
}
