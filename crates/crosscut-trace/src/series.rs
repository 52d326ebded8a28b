//! Events packed in memory as they are in the file.

use std::{fmt, marker::PhantomData};

use serde::{Serialize, de::DeserializeOwned};

/// A block is closed once it holds this many bytes.
pub(crate) const BLOCK_BYTES: usize = 1 << 20;

/// Gives access to an event's times. It is not exported, which seals [`Event`].
pub trait Timed: Serialize + DeserializeOwned {
    /// Visits every time, in an order that never changes.
    fn times(&mut self, visit: impl FnMut(&mut u64));
}

/// An element of a [`Series`].
pub trait Event: Timed {
    /// The same event, `by_ns` later.
    #[must_use]
    fn delayed(mut self, by_ns: u64) -> Self {
        self.times(|time| *time = time.saturating_add(by_ns));
        self
    }
}

impl<T: Timed> Event for T {}

/// A sequence of events that takes 10 to 20 bytes for each, and unpacks them as it is iterated.
#[derive(Clone)]
pub struct Series<T> {
    blocks: Vec<Vec<u8>>,
    len: usize,
    /// The last time in the last block. Each time is stored as its distance from the one before.
    last_ns: u64,
    event: PhantomData<fn() -> T>,
}

impl<T: Event> Series<T> {
    /// Appends an event.
    pub fn push(&mut self, mut event: T) {
        let mut block = self.blocks.pop_if(|block| block.len() < BLOCK_BYTES).unwrap_or_default();
        if block.is_empty() {
            self.last_ns = 0;
        }
        event.times(|time| {
            let step = time.wrapping_sub(self.last_ns).cast_signed();
            self.last_ns = *time;
            *time = ((step << 1) ^ (step >> 63)).cast_unsigned();
        });
        block = postcard::to_extend(&event, block).expect("events serialise into a growing buffer");
        if block.len() >= BLOCK_BYTES {
            block.shrink_to_fit();
        }
        self.blocks.push(block);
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
        self.blocks.iter().flat_map(|block| {
            let (mut rest, mut last_ns) = (block.as_slice(), 0);
            std::iter::from_fn(move || unpack(&mut rest, &mut last_ns))
        })
    }

    pub(crate) fn blocks(&self) -> &[Vec<u8>] {
        &self.blocks
    }

    /// Appends a block from a file; `None` unless it unpacks whole.
    pub(crate) fn push_block(&mut self, block: Vec<u8>) -> Option<()> {
        let mut rest = block.as_slice();
        self.last_ns = 0;
        while !rest.is_empty() {
            unpack::<T>(&mut rest, &mut self.last_ns)?;
            self.len += 1;
        }
        self.blocks.push(block);
        Some(())
    }
}

fn unpack<T: Event>(bytes: &mut &[u8], last_ns: &mut u64) -> Option<T> {
    let (mut event, rest) = postcard::take_from_bytes::<T>(bytes).ok()?;
    *bytes = rest;
    event.times(|time| {
        *last_ns = last_ns.wrapping_add((*time >> 1) ^ (*time & 1).wrapping_neg());
        *time = *last_ns;
    });
    Some(event)
}

impl<T> Default for Series<T> {
    fn default() -> Self {
        Self { blocks: Vec::new(), len: 0, last_ns: 0, event: PhantomData }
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
