//! Holds only as much of a file as the value that is being scanned.
//!
//! A scan is tried on the bytes at hand. If they run out, more are read and it is tried again from
//! its start. The buffer doubles when one value fills it, so the retries take linear time in all.

use std::io::Read;

use crate::{
    ReadError,
    error::{LARGEST_FILE_BYTES, LARGEST_VALUE_BYTES},
    json::{Rules, Scanner, Stop},
};

const FIRST_BUFFER_BYTES: usize = 256 << 10;

pub(crate) struct Stream<R> {
    input: R,
    buffer: Vec<u8>,
    /// How much of the buffer has been consumed.
    position: usize,
    has_ended: bool,
    bytes_read: u64,
    /// The number of the line on which the buffer begins.
    first_line: u64,
}

impl<R: Read> Stream<R> {
    pub(crate) fn new(input: R) -> Self {
        let buffer = Vec::new();
        Self { input, buffer, position: 0, has_ended: false, bytes_read: 0, first_line: 1 }
    }

    /// Consumes what `scan` does, by the strict rules or else by the lenient ones. It may be called
    /// several times, so it must have no effect unless it succeeds.
    ///
    /// Gives `None`, and consumes nothing, if the bytes are malformed by both.
    pub(crate) fn try_scan<T>(
        &mut self,
        mut scan: impl FnMut(&mut Scanner<'_>, Rules) -> Result<T, Stop>,
    ) -> Result<Option<T>, ReadError> {
        let mut rules = Rules::Strict;
        loop {
            let mut scanner = Scanner::new(&self.buffer[self.position..], self.has_ended, rules);
            match (scan(&mut scanner, rules), rules) {
                (Ok(value), _) => {
                    self.position += scanner.position();
                    return Ok(Some(value));
                }
                (Err(Stop::Incomplete), _) if !self.has_ended => self.read_more()?,
                // A stray quote can also make a string seem to run to the end of the file.
                (Err(_), Rules::Strict) => rules = Rules::Lenient,
                (Err(Stop::Incomplete), Rules::Lenient) => return Err(self.cut_short()),
                (Err(Stop::Malformed), Rules::Lenient) => return Ok(None),
            }
        }
    }

    /// As [`try_scan`](Self::try_scan), for what the file cannot do without.
    pub(crate) fn scan<T>(
        &mut self,
        mut scan: impl FnMut(&mut Scanner<'_>) -> Result<T, Stop>,
    ) -> Result<T, ReadError> {
        let value = self.try_scan(|scanner, _| scan(scanner))?;
        value.ok_or_else(|| ReadError::NotJson(self.line()))
    }

    /// Skips as many bytes as `measure` finds.
    pub(crate) fn skip(
        &mut self,
        measure: impl Fn(&[u8]) -> Result<usize, Stop>,
    ) -> Result<(), ReadError> {
        loop {
            match measure(&self.buffer[self.position..]) {
                Ok(length) => {
                    self.position += length;
                    return Ok(());
                }
                Err(_) if self.has_ended => return Err(self.cut_short()),
                Err(_) => self.read_more()?,
            }
        }
    }

    /// Reads to the end, which also checks a compressed file's checksum.
    pub(crate) fn expect_end(&mut self) -> Result<(), ReadError> {
        match self.scan(|scanner| scanner.peek()) {
            Ok(_) => Err(ReadError::Trailing(self.line())),
            Err(ReadError::CutShort(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn read_more(&mut self) -> Result<(), ReadError> {
        self.first_line += count_lines(&self.buffer[..self.position]);
        self.buffer.drain(..self.position);
        self.position = 0;
        if self.buffer.len() >= LARGEST_VALUE_BYTES {
            return Err(ReadError::ValueTooLarge(self.line()));
        }

        let room = LARGEST_VALUE_BYTES - self.buffer.len();
        let wanted = self.buffer.len().max(FIRST_BUFFER_BYTES).min(room);
        self.buffer.reserve(wanted);
        let length = self.input.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)?;
        self.has_ended = length < wanted;
        self.bytes_read += length as u64;
        if self.bytes_read > LARGEST_FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        Ok(())
    }

    /// The line of the next token.
    fn line(&self) -> u64 {
        let rest = &self.buffer[self.position..];
        let token = self.buffer.len() - rest.trim_ascii_start().len();
        self.first_line + count_lines(&self.buffer[..token])
    }

    fn cut_short(&self) -> ReadError {
        ReadError::CutShort(self.first_line + count_lines(self.buffer.trim_ascii_end()))
    }
}

fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}
