//! Rows addressed by typed handles.

use std::{cmp, fmt, hash, marker::PhantomData, ops};

use serde::{Deserialize, Serialize};

/// The position of a `T` in its [`Table`].
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Id<T>(u32, #[serde(skip)] PhantomData<fn() -> T>);

impl<T> Id<T> {
    /// The handle of the row at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is 2^32 or more.
    pub fn at(index: usize) -> Self {
        Self(u32::try_from(index).expect("a table holds fewer than 2^32 rows"), PhantomData)
    }

    /// The position, for indexing a parallel array.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

// Derives would ask the same of `T`.
impl<T> Copy for Id<T> {}
impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Eq for Id<T> {}
impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
impl<T> Ord for Id<T> {
    fn cmp(&self, other: &Self) -> cmp::Ordering {
        self.0.cmp(&other.0)
    }
}
impl<T> PartialOrd for Id<T> {
    fn partial_cmp(&self, other: &Self) -> Option<cmp::Ordering> {
        Some(self.cmp(other))
    }
}
impl<T> hash::Hash for Id<T> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}
impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// Rows that only grow, indexed by [`Id`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table<T>(Vec<T>);

impl<T> Table<T> {
    /// Adds a row.
    pub fn push(&mut self, row: T) -> Id<T> {
        self.0.push(row);
        Id::at(self.0.len() - 1)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Every row with its handle.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Id<T>, &T)> {
        self.0.iter().enumerate().map(|(index, row)| (Id::at(index), row))
    }

    /// The rows, in the order of their handles.
    pub fn rows(&self) -> &[T] {
        &self.0
    }

    /// The rows, for changing in place.
    pub fn rows_mut(&mut self) -> &mut [T] {
        &mut self.0
    }

    pub(crate) fn into_rows(self) -> Vec<T> {
        self.0
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ops::Index<Id<T>> for Table<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.0[id.index()]
    }
}

impl<T> ops::IndexMut<Id<T>> for Table<T> {
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.0[id.index()]
    }
}
