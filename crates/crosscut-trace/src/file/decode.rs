//! Turns one section of a series into checked events.

use std::mem;

use super::{ReadError, format1, section::Section};
use crate::{
    Event, Origin,
    validate::Bounds,
    wire::{Chunk, Extent},
};

/// What must be known of a file to decode its events.
#[derive(Debug)]
pub(super) struct Decoder {
    pub(super) version: u32,
    pub(super) origin: Origin,
    pub(super) bounds: Bounds,
}

impl Decoder {
    /// Checks and visits each event of `section`, and then gives the chunks that hold them.
    pub(super) fn decode<T: Event>(
        &self,
        section: &Section,
        stored: &[u8],
        mut visit: impl FnMut(T),
    ) -> Result<Vec<Chunk>, ReadError> {
        let chunks = self.chunks::<T>(section, &section.decompress(stored)?);
        let chunks = chunks.ok_or_else(|| section.senseless())?;
        for chunk in &chunks {
            let mut events = chunk.decode::<T>();
            let mut extent = Extent::EMPTY;
            for mut event in &mut events {
                self.bounds.check(&mut event)?;
                event.walk(&mut extent);
                visit(event);
            }
            // A chunk that understated its times would be skipped when it is wanted.
            let is_as_stated =
                chunk.extent.first_ns <= extent.first_ns && extent.last_ns <= chunk.extent.last_ns;
            if !events.is_used_up() || !is_as_stated {
                return Err(section.senseless());
            }
        }
        Ok(chunks)
    }

    fn chunks<T: Event>(&self, section: &Section, payload: &[u8]) -> Option<Vec<Chunk>> {
        let contents = section.contents;
        if self.version == 1 {
            let mut events = format1::events(contents.tag, payload, self.origin)?;
            return Some(mem::take(T::series_mut(&mut events)).into_chunks());
        }
        let mut chunk =
            Chunk::from_payload::<T>(contents.rows as usize, contents.columns, payload)?;
        chunk.extent = contents.extent;
        Some(vec![chunk])
    }
}
