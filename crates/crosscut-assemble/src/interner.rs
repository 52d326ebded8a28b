//! A table of this crate's own that holds each row once.

use std::{
    hash::{BuildHasher, Hash},
    ops::Index,
};

use crosscut_trace::{Id, Table};
use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Gives equal rows one handle. The trace's own rows go to its builder instead.
///
/// An `IndexSet` would take 20 bytes more for each row, and there can be millions.
pub(crate) struct Interner<T> {
    rows: Table<T>,
    handles: HashTable<Id<T>>,
    hasher: RandomState,
}

impl<T: Hash + Eq> Interner<T> {
    #[inline]
    pub(crate) fn intern(&mut self, row: T) -> Id<T> {
        let Self { rows, handles, hasher } = self;
        let hash = hasher.hash_one(&row);
        if let Some(&known) = handles.find(hash, |&known| rows[known] == row) {
            return known;
        }
        let id = rows.push(row);
        handles.insert_unique(hash, id, |&other| hasher.hash_one(&rows[other]));
        id
    }
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { rows: Table::default(), handles: HashTable::new(), hasher: RandomState::default() }
    }
}

impl<T> Index<Id<T>> for Interner<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.rows[id]
    }
}
