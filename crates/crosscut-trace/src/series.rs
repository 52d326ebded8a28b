//! Events packed in memory as they are in the file.

use std::{fmt, marker::PhantomData};

use crate::{Event, walk::Visitor, wire::Chunk};

/// A sequence of events that takes 10 to 20 bytes for each, and unpacks them as it is iterated.
#[derive(Clone)]
pub struct Series<T> {
    /// Only the last can be open.
    chunks: Vec<Chunk>,
    len: usize,
    event: PhantomData<fn() -> T>,
}

impl<T: Event> Series<T> {
    /// Appends an event.
    #[inline]
    pub fn push(&mut self, mut event: T) {
        if self.chunks.last().is_none_or(Chunk::is_closed) {
            self.chunks.push(Chunk::new::<T>());
        }
        let last = self.chunks.len() - 1;
        let chunk = &mut self.chunks[last];
        event.walk(&mut chunk.extent);
        chunk.push(&event);
        self.len += 1;
    }

    /// The number of events.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no event.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The events, in the order that they were pushed.
    pub fn iter(&self) -> impl Iterator<Item = T> + '_ {
        self.chunks.iter().flat_map(Chunk::decode)
    }

    pub(crate) fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    pub(crate) fn into_chunks(self) -> Vec<Chunk> {
        self.chunks
    }

    /// Appends a chunk whose rows are known to decode.
    pub(crate) fn push_chunk(&mut self, mut chunk: Chunk) {
        if let Some(last) = self.chunks.last_mut() {
            last.close();
        }
        chunk.close();
        self.len += chunk.rows();
        self.chunks.push(chunk);
    }

    /// Moves in the events of `other`, as `visitor` leaves them. Each chunk is freed once it is read.
    pub(crate) fn append(&mut self, other: Self, visitor: &mut impl Visitor) {
        for chunk in other.chunks {
            for mut event in chunk.decode::<T>() {
                if event.walk(visitor).is_some() {
                    self.push(event);
                }
            }
        }
    }

    /// Lets `visitor` change or remove each event.
    pub(crate) fn rewrite(&mut self, visitor: &mut impl Visitor) {
        let old = std::mem::take(self);
        self.append(old, visitor);
    }
}

impl<T> Default for Series<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), len: 0, event: PhantomData }
    }
}

impl<T: Event> Extend<T> for Series<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, events: I) {
        events.into_iter().for_each(|event| self.push(event));
    }
}

impl<T: Event> FromIterator<T> for Series<T> {
    fn from_iter<I: IntoIterator<Item = T>>(events: I) -> Self {
        let mut series = Self::default();
        series.extend(events);
        series
    }
}

impl<T: Event + PartialEq> PartialEq for Series<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<T: Event + Eq> Eq for Series<T> {}

impl<T: Event + fmt::Debug> fmt::Debug for Series<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
