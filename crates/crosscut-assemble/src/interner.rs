//! A table of this crate's own that holds each row once.

use std::{hash::Hash, ops::Index};

use crosscut_trace::Id;
use indexmap::IndexSet;

/// Gives equal rows one handle. The trace's own rows go to its builder instead.
pub(crate) struct Interner<T>(IndexSet<T, foldhash::fast::RandomState>);

impl<T: Hash + Eq> Interner<T> {
    #[inline]
    pub(crate) fn intern(&mut self, row: T) -> Id<T> {
        Id::at(self.0.insert_full(row).0)
    }
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self(IndexSet::default())
    }
}

impl<T> Index<Id<T>> for Interner<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.0[id.index()]
    }
}
