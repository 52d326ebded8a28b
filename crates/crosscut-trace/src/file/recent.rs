//! Keeps the decoded chunks that the next range of times is likely to need again.
//!
//! A caller that walks through a trace in short ranges meets each chunk several times. One of a sparse
//! series, or with a single late event, can reach into every range. So a kept chunk is cut into
//! blocks, and each range visits only the blocks that reach into it.

use std::{
    any::Any,
    collections::BTreeMap,
    ops::Range,
    sync::{Mutex, PoisonError},
};

use super::section::Section;
use crate::{Event, wire::Extent};

/// The most that is kept of one series.
const MOST_BYTES: usize = 24 << 20;

const BLOCK_EVENTS: usize = 1024;

/// The events of some sections, by each section's position in the file.
pub(super) type Decoded<T> = BTreeMap<usize, Blocks<T>>;

/// The events of one section, with the times that each block of them covers.
pub(super) struct Blocks<T> {
    events: Vec<T>,
    extents: Vec<Extent>,
}

impl<T: Event> Blocks<T> {
    pub(super) fn new(mut events: Vec<T>) -> Self {
        let extent_of = |block: &mut [T]| {
            let mut extent = Extent::EMPTY;
            block.iter_mut().for_each(|event| _ = event.walk(&mut extent));
            extent
        };
        Self { extents: events.chunks_mut(BLOCK_EVENTS).map(extent_of).collect(), events }
    }

    /// The events of the blocks that overlap `range_ns`.
    pub(super) fn near(&self, range_ns: &Range<u64>) -> impl Iterator<Item = &T> {
        let blocks = self.events.chunks(BLOCK_EVENTS).zip(&self.extents);
        blocks.filter(|(_, extent)| extent.overlaps(range_ns)).flat_map(|(block, _)| block)
    }
}

/// For each series, the chunks that reached beyond the range that was last read.
#[derive(Debug, Default)]
pub(super) struct Recent(Mutex<Vec<Box<dyn Any + Send>>>);

impl Recent {
    /// Takes out what is kept of one series.
    pub(super) fn take<T: Event>(&self) -> Decoded<T> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = all.iter().position(|kept| kept.is::<Decoded<T>>());
        let kept = found.and_then(|index| all.swap_remove(index).downcast().ok());
        kept.map(|kept| *kept).unwrap_or_default()
    }

    pub(super) fn keep<T: Event>(&self, decoded: Decoded<T>) {
        if !decoded.is_empty() {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(decoded));
        }
    }
}

/// Whether a section reaches beyond `range_ns`, and fits beside those that are kept.
pub(super) fn is_worth_keeping<T>(
    section: &Section,
    range_ns: &Range<u64>,
    kept: &Decoded<T>,
) -> bool {
    let extent = section.contents.extent;
    let reaches_beyond = extent.first_ns < range_ns.start || extent.last_ns > range_ns.end;
    // Format 1 does not say how many rows a section has.
    let rows = section.contents.rows as usize;
    let all_rows = rows + kept.values().map(|blocks| blocks.events.len()).sum::<usize>();
    reaches_beyond && rows > 0 && all_rows <= MOST_BYTES / size_of::<T>()
}
