//! A list of rows that moves to disk, a page at a time, when memory is short.
//!
//! Assembly joins each event with later entries, which can come at any distance and from any stream.
//! So it needs every row at hand, and a hundred million of them take 5 GB. But it nearly always
//! works at a few places that move forward: the newest rows while it reads a stream, and then one
//! pass after another.
//!
//! Rows are therefore kept in *pages*. While the [`Scratch`] allowance lasts, every page stays in
//! memory, and the list is little more than a vector. After that, a list that needs another page
//! gives up the one that it has had longest. That is written to the scratch file, unless it is there
//! unchanged, with each time as its distance from the row before.
//!
//! Each page's first row always stays in memory, so a binary search reads only one page.
//!
//! Mapping a file would spare all this, but would write four times as much, and a full disk would
//! kill the recorder.

use std::{cell::RefCell, collections::VecDeque, mem, ops::Range};

use serde::{Serialize, de::DeserializeOwned};

use crate::scratch::{Extent, Scratch};

const PAGE_ROWS: usize = 1024;
/// A list may keep this many pages however short memory is.
const LEAST_PAGES: usize = 8;
/// The most times that a row has.
const MOST_TIMES: usize = 4;

/// A row of a [`Paged`] list.
pub(crate) trait PagedRow: Clone + Serialize + DeserializeOwned {
    /// Visits its times, and any other large numbers that are close to those of the row before.
    fn visit_times(&mut self, visit: impl FnMut(&mut u64));
}

/// A list whose rows are read as copies.
pub(crate) struct Paged<T> {
    len: usize,
    pages: RefCell<Pages<T>>,
}

struct Pages<T> {
    scratch: Scratch,
    /// All but the last are full.
    all: Vec<Page<T>>,
    /// The numbers of those that are in memory, in the order that they came there.
    resident: VecDeque<usize>,
}

struct Page<T> {
    first: T,
    /// Empty while it is only on disk.
    rows: Vec<T>,
    /// `None` unless the scratch file has it as it is now.
    stored: Option<Extent>,
}

impl<T: PagedRow> Paged<T> {
    pub(crate) fn new(scratch: &Scratch) -> Self {
        let pages = Pages { scratch: scratch.clone(), all: Vec::new(), resident: VecDeque::new() };
        Self { len: 0, pages: RefCell::new(pages) }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn push(&mut self, row: T) {
        let pages = self.pages.get_mut();
        if self.len.is_multiple_of(PAGE_ROWS) {
            pages.add(row);
        } else {
            let page = pages.in_memory(self.len / PAGE_ROWS, self.len);
            page.stored = None;
            page.rows.push(row);
        }
        self.len += 1;
    }

    /// Removes the last row, which must be there.
    pub(crate) fn pop(&mut self) {
        let pages = self.pages.get_mut();
        let page = pages.in_memory((self.len - 1) / PAGE_ROWS, self.len);
        page.stored = None;
        page.rows.pop();
        if page.rows.is_empty() {
            pages.remove_last();
        }
        self.len -= 1;
    }

    #[inline]
    pub(crate) fn last(&self) -> Option<T> {
        self.get(self.len.checked_sub(1)?)
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<T> {
        (index < self.len).then(|| self.at(index))
    }

    /// As [`get`](Self::get), for an index that is known to be in the list.
    #[inline]
    pub(crate) fn at(&self, index: usize) -> T {
        let mut pages = self.pages.borrow_mut();
        pages.in_memory(index / PAGE_ROWS, self.len).rows[index % PAGE_ROWS].clone()
    }

    /// Gives what `change` does, or `None` if there is no such row.
    #[inline]
    pub(crate) fn update<R>(
        &mut self,
        index: usize,
        change: impl FnOnce(&mut T) -> R,
    ) -> Option<R> {
        if index >= self.len {
            return None;
        }
        let page = self.pages.get_mut().in_memory(index / PAGE_ROWS, self.len);
        let result = change(&mut page.rows[index % PAGE_ROWS]);
        page.stored = None;
        if index.is_multiple_of(PAGE_ROWS) {
            page.first = page.rows[0].clone();
        }
        Some(result)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = T> {
        self.range(0..self.len)
    }

    /// The rows at `indices`, which must be in the list.
    pub(crate) fn range(&self, indices: Range<usize>) -> impl Iterator<Item = T> {
        indices.map(|index| self.at(index))
    }

    /// As for a slice: the index of the first row that is not `is_before`.
    #[inline]
    pub(crate) fn partition_point(&self, is_before: impl Fn(&T) -> bool) -> usize {
        let mut pages = self.pages.borrow_mut();
        let later_page = pages.all.partition_point(|page| is_before(&page.first));
        let Some(number) = later_page.checked_sub(1) else { return 0 };
        number * PAGE_ROWS + pages.in_memory(number, self.len).rows.partition_point(is_before)
    }

    /// The last row that `is_before`, in a list that has those rows first.
    #[inline]
    pub(crate) fn last_before(&self, is_before: impl Fn(&T) -> bool) -> Option<T> {
        self.get(self.partition_point(is_before).checked_sub(1)?)
    }

    /// Ties keep their order. Only a list that is out of order has to fit in memory.
    pub(crate) fn sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        if self.iter().is_sorted_by_key(|row| key(&row)) {
            return;
        }
        let mut rows: Vec<_> = self.iter().collect();
        rows.sort_by_key(key);
        self.take();
        rows.into_iter().for_each(|row| self.push(row));
    }

    /// Gives all the rows, and leaves the list empty.
    pub(crate) fn take(&mut self) -> Self {
        let empty = Self::new(&self.pages.get_mut().scratch);
        mem::replace(self, empty)
    }
}

impl<T> Pages<T> {
    const PAGE_BYTES: i64 = (PAGE_ROWS * size_of::<T>()) as i64;
}

impl<T: PagedRow> Pages<T> {
    /// `len` is that of the whole list.
    #[inline]
    fn in_memory(&mut self, number: usize, len: usize) -> &mut Page<T> {
        if self.all[number].rows.is_empty() {
            self.load(number, PAGE_ROWS.min(len - number * PAGE_ROWS));
        }
        &mut self.all[number]
    }

    #[cold]
    fn add(&mut self, first: T) {
        self.admit(self.all.len());
        // Most lists have only a few rows.
        let mut rows = Vec::with_capacity(if self.all.is_empty() { 1 } else { PAGE_ROWS });
        rows.push(first.clone());
        self.all.push(Page { first, rows, stored: None });
    }

    fn remove_last(&mut self) {
        self.all.pop();
        self.resident.retain(|&number| number < self.all.len());
        self.scratch.count_memory(-Self::PAGE_BYTES);
    }

    #[cold]
    fn load(&mut self, number: usize, count: usize) {
        self.admit(number);
        let page = &mut self.all[number];
        let read = |extent| self.scratch.read(extent, |bytes| decode(bytes, count));
        // After a failure, which ends assembly, any rows will do.
        page.rows = page.stored.and_then(read).unwrap_or_else(|| vec![page.first.clone(); count]);
    }

    /// Counts a page that is about to be in memory, in place of another if need be.
    fn admit(&mut self, number: usize) {
        if self.resident.len() >= LEAST_PAGES && self.scratch.is_memory_short() {
            self.evict_oldest();
        }
        self.resident.push_back(number);
        self.scratch.count_memory(Self::PAGE_BYTES);
    }

    fn evict_oldest(&mut self) {
        let page = &mut self.all[self.resident[0]];
        page.stored = page.stored.or_else(|| self.scratch.write(&encode(&page.rows)?));
        if page.stored.is_some() {
            page.rows = Vec::new();
            self.resident.pop_front();
            self.scratch.count_memory(-Self::PAGE_BYTES);
        }
    }
}

impl<T> Drop for Pages<T> {
    fn drop(&mut self) {
        self.scratch.count_memory(-Self::PAGE_BYTES * self.resident.len() as i64);
    }
}

fn encode<T: PagedRow>(rows: &[T]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size_of_val(rows) / 2);
    let mut previous = [0u64; MOST_TIMES];
    for mut row in rows.iter().cloned() {
        let mut place = 0;
        row.visit_times(|time| {
            let step = time.wrapping_sub(previous[place]).cast_signed();
            previous[place] = *time;
            // This is zigzag encoding, which keeps a small step back as short as one forward.
            *time = (step << 1 ^ step >> 63).cast_unsigned();
            place += 1;
        });
        bytes = postcard::to_extend(&row, bytes).ok()?;
    }
    Some(bytes)
}

fn decode<T: PagedRow>(bytes: &[u8], count: usize) -> Option<Vec<T>> {
    let mut input = postcard::Deserializer::from_bytes(bytes);
    let mut rows = Vec::with_capacity(count);
    let mut previous = [0u64; MOST_TIMES];
    for _ in 0..count {
        let mut row = T::deserialize(&mut input).ok()?;
        let mut place = 0;
        row.visit_times(|time| {
            let step = *time >> 1 ^ (*time & 1).wrapping_neg();
            *time = previous[place].wrapping_add(step);
            previous[place] = *time;
            place += 1;
        });
        rows.push(row);
    }
    Some(rows)
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use proptest::{collection::vec, prelude::*};

    use super::*;

    impl PagedRow for u64 {
        fn visit_times(&mut self, mut visit: impl FnMut(&mut u64)) {
            visit(self);
        }
    }

    const MANY: u64 = (3 * LEAST_PAGES * PAGE_ROWS + 5) as u64;

    fn multiples_of_three(scratch: &Scratch) -> Paged<u64> {
        let mut list = Paged::new(scratch);
        (0..MANY).for_each(|index| list.push(3 * index));
        list
    }

    fn without_memory() -> Scratch {
        Scratch::new(tempfile::tempfile().unwrap(), 0)
    }

    proptest! {
        #![proptest_config(crosscut_testkit::seeded(10))]

        #[test]
        fn a_list_on_disk_behaves_as_a_vector(changes in vec((0..MANY as usize, any::<u64>()), 40)) {
            let scratch = without_memory();
            let mut list = multiples_of_three(&scratch);
            let mut expected: Vec<_> = (0..MANY).map(|index| 3 * index).collect();
            for (index, value) in changes {
                list.update(index, |row| *row = value);
                expected[index] = value;
                list.push(value);
                expected.push(value);
            }
            for _ in 0..PAGE_ROWS {
                list.pop();
                expected.pop();
            }
            prop_assert!(list.iter().eq(expected.iter().copied()));
            prop_assert_eq!(list.pages.borrow().resident.len(), LEAST_PAGES);

            list.sort_by_key(|&row| row);
            expected.sort_unstable();
            for limit in [0, 1, 3 * PAGE_ROWS as u64, 40_000, u64::MAX] {
                let is_below = |&row: &u64| row < limit;
                prop_assert_eq!(list.partition_point(is_below), expected.partition_point(is_below));
            }
            prop_assert!(scratch.check().is_ok());
        }
    }

    #[test]
    fn rows_stay_in_memory_if_the_disk_is_full() {
        let scratch = Scratch::new(File::options().write(true).open("/dev/full").unwrap(), 0);
        assert!(multiples_of_three(&scratch).iter().eq((0..MANY).map(|index| 3 * index)));
        assert!(scratch.check().is_ok());
    }

    #[test]
    fn a_page_that_cannot_be_read_back_is_an_error() {
        let scratch = Scratch::new(File::options().write(true).open("/dev/null").unwrap(), 0);
        let list = multiples_of_three(&scratch);
        list.at(1);
        assert!(scratch.check().is_err());
    }
}
