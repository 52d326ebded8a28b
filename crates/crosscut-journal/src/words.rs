//! Reads a stream's words, a chunk at a time.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
};

use crate::{Error, StoredStream, layout::stream};

const CHUNK_BYTES: u64 = stream::CAPACITY as u64 * 8;

/// A cursor over the stored chunks and then the live one.
#[derive(Debug)]
pub(crate) struct Words<'a> {
    stream: &'a StoredStream,
    file: File,
    file_bytes: u64,
    /// As much of the present chunk as could be read.
    chunk: Vec<u8>,
    /// Where in the stream that chunk starts, and where it should end.
    chunk_start: u64,
    chunk_end: u64,
    /// The next word's place in `chunk`.
    offset: usize,
}

impl<'a> Words<'a> {
    pub(crate) fn new(stream: &'a StoredStream) -> Result<Self, Error> {
        let file = File::open(&stream.path)?;
        let file_bytes = file.metadata()?.len();
        Ok(Self {
            stream,
            file,
            file_bytes,
            chunk: Vec::new(),
            chunk_start: 0,
            chunk_end: 0,
            offset: 0,
        })
    }

    /// How many of the stream's bytes lie behind the cursor.
    #[inline]
    pub(crate) fn position(&self) -> u64 {
        self.chunk_start + self.offset as u64
    }

    #[inline]
    pub(crate) fn next(&mut self) -> Result<u64, Error> {
        if self.position() == self.chunk_end {
            self.next_chunk();
        }
        let bytes = self.chunk.get(self.offset..).and_then(<[u8]>::first_chunk);
        let word = u64::from_ne_bytes(*bytes.ok_or(Error::Damaged)?);
        self.offset += 8;
        Ok(word)
    }

    /// Moves to the start of the next chunk, or to the stream's end.
    #[cold]
    pub(crate) fn next_chunk(&mut self) {
        let stored_bytes = self.stream.stored_bytes;
        self.chunk.clear();
        self.offset = 0;
        self.chunk_start = self.chunk_end;
        let place_in_file = stream::STORED as u64 * 8 + self.chunk_start;
        if self.chunk_start > stored_bytes {
            self.chunk_end = self.chunk_start;
        } else if self.chunk_start == stored_bytes {
            self.chunk.extend(&self.stream.live);
            self.chunk_end = self.stream.bytes();
        } else if place_in_file >= self.file_bytes {
            // All the stored chunks that the file lacks count as one.
            self.chunk_end = stored_bytes;
        } else {
            self.chunk_end = stored_bytes.min(self.chunk_start + CHUNK_BYTES);
            let length = self.chunk_end - self.chunk_start;
            // After an error, such as a bad sector, the chunk is short, and so reads as damaged.
            let _ = (self.file.seek(SeekFrom::Start(place_in_file)))
                .and_then(|_| (&self.file).take(length).read_to_end(&mut self.chunk));
        }
    }
}
