//! Reads a file that may be compressed, with a look at its start.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Enough to get past the metadata that opens a PyTorch trace.
const HEAD_BYTES: u64 = 256 << 10;

/// A file's content, unpacked if it was gzipped.
pub struct Input<'a> {
    head: Cursor<Vec<u8>>,
    rest: Box<dyn Read + 'a>,
    was_gzipped: bool,
}

impl<'a> Input<'a> {
    /// Reads the start of `file`.
    ///
    /// # Errors
    ///
    /// If that cannot be read or unpacked.
    pub fn new(file: impl Read + 'a) -> io::Result<Self> {
        let packed = Self::with_head(Box::new(file), false)?;
        if !packed.head().starts_with(&GZIP_MAGIC) {
            return Ok(packed);
        }
        Self::with_head(Box::new(MultiGzDecoder::new(packed)), true)
    }

    fn with_head(mut rest: Box<dyn Read + 'a>, was_gzipped: bool) -> io::Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self { head: Cursor::new(head), rest, was_gzipped })
    }

    /// The first bytes of the content. Reading gives them again.
    pub fn head(&self) -> &[u8] {
        self.head.get_ref()
    }

    /// Whether the file differs from its content.
    pub fn was_gzipped(&self) -> bool {
        self.was_gzipped
    }

    /// The content as UTF-8, going by its byte order mark. Bytes that are invalid stay as they are.
    pub fn into_text(self) -> impl Read + 'a {
        as_text(self)
    }
}

pub(crate) fn as_text(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 => self.rest.read(buffer),
            length => Ok(length),
        }
    }
}

/// Says why an [`Input`] could not be read, in words that follow the file's name.
pub fn describe_read_error(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => {
            "it is cut short in the middle of its compressed data; copy or export it again".into()
        }
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            format!("its compressed data is damaged ({error}); copy or export it again")
        }
        _ => error.to_string(),
    }
}
