//! The framing of sections.
//!
//! Each checksum is the CRC-32 of everything before it other than checksums, so a section that is
//! missing or out of place is detected just as a changed byte is.

use std::io::{self, Read, Write};

use super::{FORMAT_VERSION, ReadError};

pub(super) const MAGIC: &[u8; 8] = b"CROSSCUT";
const SECTION_LIMIT: usize = 64 << 20;
const FILE_LIMIT: u64 = 16 << 30;
/// zstd alone would let half a megabyte of file claim all of [`FILE_LIMIT`].
const EXPANSION_LIMIT: usize = 100;
/// Begins a zstd frame that decompresses to nothing.
const SKIPPABLE_FRAME: u32 = 0x184d_2a50;

pub(super) struct SectionWriter<W> {
    out: W,
    crc: crc32fast::Hasher,
    compressor: zstd::bulk::Compressor<'static>,
    unpacked_bytes: u64,
}

impl<W: Write> SectionWriter<W> {
    pub(super) fn new(out: W) -> io::Result<Self> {
        let compressor = zstd::bulk::Compressor::new(1)?;
        let mut writer = Self { out, crc: Default::default(), compressor, unpacked_bytes: 0 };
        writer.checked(&[&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat())?;
        Ok(writer)
    }

    pub(super) fn section(&mut self, tag: &[u8; 4], payload: &[u8]) -> io::Result<()> {
        let mut stored = self.compressor.compress(payload)?;
        let padding = payload.len().div_ceil(EXPANSION_LIMIT).saturating_sub(stored.len());
        if padding > 0 {
            stored.extend([SKIPPABLE_FRAME, padding as u32].map(u32::to_le_bytes).as_flattened());
            stored.resize(stored.len() + padding, 0);
        }
        self.unpacked_bytes += payload.len() as u64;
        within_limits(stored.len(), payload.len(), self.unpacked_bytes)
            .map_err(io::Error::other)?;
        let [stored_len, len] = [stored.len(), payload.len()].map(|len| (len as u32).to_le_bytes());
        self.checked([*tag, stored_len, len].as_flattened())?;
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
    crc: crc32fast::Hasher,
    unpacked_bytes: u64,
}

impl<R: Read> SectionReader<R> {
    pub(super) fn new(mut input: R) -> Result<Self, ReadError> {
        let mut magic = Vec::new();
        input.by_ref().take(MAGIC.len() as u64).read_to_end(&mut magic)?;
        if magic.is_empty() || !MAGIC.starts_with(&magic) {
            return Err(ReadError::NotATrace);
        }
        let mut reader = Self { input, crc: Default::default(), unpacked_bytes: 0 };
        reader.crc.update(&magic);
        let mut version = [0; 4];
        reader.checked(&mut version)?;
        match u32::from_le_bytes(version) {
            0 => Err(ReadError::Damaged("its format version is 0".into())),
            version if version > FORMAT_VERSION => Err(ReadError::Newer(version)),
            _ => Ok(reader),
        }
    }

    /// The next section's tag and its unpacked payload.
    pub(super) fn section(&mut self) -> Result<([u8; 4], Vec<u8>), ReadError> {
        let mut header = [[0; 4]; 3];
        self.checked(header.as_flattened_mut())?;
        let [_, stored_len, len] = header.map(|word| u32::from_le_bytes(word) as usize);
        self.unpacked_bytes += len as u64;
        within_limits(stored_len, len, self.unpacked_bytes)?;
        let mut stored = vec![0; stored_len];
        self.checked(&mut stored)?;
        match zstd::bulk::decompress(&stored, len) {
            Ok(payload) if payload.len() == len => Ok((header[0], payload)),
            _ => Err(ReadError::Damaged("a section does not decompress".into())),
        }
    }

    pub(super) fn expect_end(self) -> Result<(), ReadError> {
        match io::copy(&mut self.input.take(1), &mut io::sink())? {
            0 => Ok(()),
            _ => Err(ReadError::Damaged("there are bytes after its end".into())),
        }
    }

    fn checked(&mut self, bytes: &mut [u8]) -> Result<(), ReadError> {
        let mut crc = [0; 4];
        self.input.read_exact(bytes)?;
        self.input.read_exact(&mut crc)?;
        self.crc.update(bytes);
        if self.crc.clone().finalize() != u32::from_le_bytes(crc) {
            return Err(ReadError::Damaged("a checksum does not match".into()));
        }
        Ok(())
    }
}

fn within_limits(stored_len: usize, len: usize, file_bytes: u64) -> Result<(), ReadError> {
    if stored_len.max(len) > SECTION_LIMIT {
        Err(ReadError::TooLarge("64 MiB in one section"))
    } else if len.div_ceil(EXPANSION_LIMIT) > stored_len {
        Err(ReadError::TooLarge("100 times its stored size when decompressed"))
    } else if file_bytes > FILE_LIMIT {
        Err(ReadError::TooLarge("16 GiB when decompressed"))
    } else {
        Ok(())
    }
}
