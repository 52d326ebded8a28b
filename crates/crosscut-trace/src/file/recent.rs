//! Keeps the decoded chunks that the next range of times is likely to need again.
//!
//! A caller that walks through a trace in short ranges meets each chunk several times. One of a sparse
//! series, or with a single late event, can reach into every range.

use std::{
    any::Any,
    collections::BTreeMap,
    ops::Range,
    sync::{Mutex, PoisonError},
};

use super::section::Section;
use crate::Event;

/// The most that is kept of one series.
const MOST_BYTES: usize = 24 << 20;

/// The events of some sections, by each section's position in the file.
pub(super) type Decoded<T> = BTreeMap<usize, Vec<T>>;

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
    let all_rows = rows + kept.values().map(Vec::len).sum::<usize>();
    reaches_beyond && rows > 0 && all_rows <= MOST_BYTES / size_of::<T>()
}
