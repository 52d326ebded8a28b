//! A file's bytes, copied a section at a time as they are needed.
//!
//! Mapping the file would be simpler, but reading a mapping raises SIGBUS once someone shortens the
//! file, as `cp` and many build tools do. Copying all of it would cost more than all its look-ups.
//! So the file is cut at the edges of its sections, and each part is copied when it is first read.
//! A part that is read after the file has changed is missing, never wrong.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    sync::{Mutex, OnceLock, PoisonError},
    time::SystemTime,
};

use object::{Object, ObjectSection, ReadCache, ReadRef};

use crate::OpenError;

pub(crate) struct Contents {
    /// In order, and with no gaps between them.
    parts: Vec<Part>,
    source: Mutex<Option<Source>>,
}

struct Part {
    range: Range<u64>,
    bytes: OnceLock<Option<Vec<u8>>>,
}

struct Source {
    file: File,
    /// Its length and time of change when it was opened.
    stamp: (u64, Option<SystemTime>),
}

impl Contents {
    pub(crate) fn of_bytes(bytes: Vec<u8>) -> Self {
        let part = Part { range: 0..bytes.len() as u64, bytes: Some(bytes).into() };
        Self { parts: vec![part], source: Mutex::new(None) }
    }

    pub(crate) fn of_file(file: &File) -> Result<Self, OpenError> {
        let source = Source { file: file.try_clone()?, stamp: stamp_of(file)? };
        let length = source.stamp.0;
        let mut edges = keeping_position(file, || section_edges(file))??;
        edges.extend([0, length]);
        edges.retain(|&edge| edge <= length);
        edges.sort_unstable();
        edges.dedup();
        let part = |two: &[u64]| Part { range: two[0]..two[1], bytes: OnceLock::new() };
        Ok(Self { parts: edges.windows(2).map(part).collect(), source: Mutex::new(Some(source)) })
    }

    /// Closes the file. Parts that have not been read by now are missing from then on.
    pub(crate) fn close(&self) {
        *self.source.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    pub(crate) fn copied_bytes(&self) -> u64 {
        let copied = self.parts.iter().filter_map(|part| part.bytes.get()?.as_ref());
        copied.map(|bytes| bytes.len() as u64).sum()
    }

    /// The bytes from `offset` to the end of its part.
    fn rest_of_part(&self, offset: u64) -> Option<&[u8]> {
        let part = self.parts.get(self.parts.partition_point(|part| part.range.end <= offset))?;
        let bytes = part.bytes.get_or_init(|| {
            let source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
            source.as_ref()?.copy(&part.range)
        });
        bytes.as_ref()?.get(usize::try_from(offset - part.range.start).ok()?..)
    }
}

impl<'a> ReadRef<'a> for &'a Contents {
    fn len(self) -> Result<u64, ()> {
        Ok(self.parts.last().map_or(0, |part| part.range.end))
    }

    fn read_bytes_at(self, offset: u64, size: u64) -> Result<&'a [u8], ()> {
        if size == 0 {
            return Ok(&[]);
        }
        self.rest_of_part(offset).ok_or(())?.read_bytes_at(0, size)
    }

    fn read_bytes_at_until(self, range: Range<u64>, delimiter: u8) -> Result<&'a [u8], ()> {
        let size = range.end.checked_sub(range.start).ok_or(())?;
        self.read_bytes_at(range.start, size)?.read_bytes_at_until(0..size, delimiter)
    }
}

impl Source {
    fn copy(&self, range: &Range<u64>) -> Option<Vec<u8>> {
        let length = usize::try_from(range.end - range.start).ok()?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length).ok()?;
        let mut file = &self.file;
        let read = || {
            file.seek(SeekFrom::Start(range.start))?;
            file.take(length as u64).read_to_end(&mut bytes)
        };
        let copied = keeping_position(&self.file, read).ok()?.ok()?;
        (copied == length && stamp_of(&self.file).ok()? == self.stamp).then_some(bytes)
    }
}

fn section_edges(file: &File) -> Result<Vec<u64>, OpenError> {
    let cache = ReadCache::new(file);
    let object = object::File::parse(&cache).map_err(OpenError::not_elf)?;
    let ranges = object.sections().filter_map(|section| section.file_range());
    Ok(ranges.flat_map(|(start, size)| [start, start.saturating_add(size)]).collect())
}

fn stamp_of(file: &File) -> io::Result<(u64, Option<SystemTime>)> {
    let about = file.metadata()?;
    Ok((about.len(), about.modified().ok()))
}

/// The position is shared with the caller's own handle on the file.
fn keeping_position<T>(mut file: &File, work: impl FnOnce() -> T) -> io::Result<T> {
    let position = file.stream_position()?;
    let result = work();
    file.seek(SeekFrom::Start(position))?;
    Ok(result)
}
