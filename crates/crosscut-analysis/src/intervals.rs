//! Sets of moments, packed so that ten million intervals take some 40 MB.

use std::{borrow::Cow, collections::BTreeMap, iter::Peekable};

use crosscut_trace::{Id, Thread};
use itertools::Itertools;

use crate::packed::{Numbers, Packed};

/// From a start up to, but without, an end.
pub(crate) type Interval = (u64, u64);

/// Some times of each of some threads.
pub(crate) type ThreadTimes = BTreeMap<Id<Thread>, Intervals>;

/// Intervals in order, which may touch but do not overlap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Intervals {
    /// For each, its distance from the one before and its length.
    packed: Packed,
    /// The set holds every moment from here to `end_ns`.
    last_start_ns: u64,
    end_ns: u64,
    total_ns: u64,
}

impl Intervals {
    pub(crate) fn between(start_ns: u64, end_ns: u64) -> Self {
        let mut set = Self::default();
        set.append((start_ns, end_ns));
        set
    }

    /// The moments that are in any of `sets`. Where only one has any, it is not copied.
    pub(crate) fn union<'a>(sets: impl IntoIterator<Item = &'a Self>) -> Cow<'a, Self> {
        let sets: Vec<_> = sets.into_iter().filter(|set| set.total_ns > 0).collect();
        if let [only] = sets[..] {
            return Cow::Borrowed(only);
        }
        let mut union = Self::default();
        union.append_sorted(sets.into_iter().map(Self::iter).kmerge());
        Cow::Owned(union)
    }

    /// Adds intervals that may overlap, none of which starts before `last_start_ns`.
    fn append_sorted(&mut self, mut intervals: impl Iterator<Item = Interval>) {
        let Some((mut start, mut end)) = intervals.next() else { return };
        for (next_start, next_end) in intervals {
            if next_start > end {
                self.append((start, end));
                start = next_start;
            }
            end = end.max(next_end);
        }
        self.append((start, end));
    }

    /// Adds the part of an interval that lies after the set's end.
    #[inline]
    fn append(&mut self, (start, end): Interval) {
        let start = start.max(self.end_ns);
        if start >= end {
            return;
        }
        self.packed.push(start - self.end_ns);
        self.packed.push(end - start);
        if start > self.end_ns {
            self.last_start_ns = start;
        }
        self.end_ns = end;
        self.total_ns += end - start;
    }

    pub(crate) fn total_ns(&self) -> u64 {
        self.total_ns
    }

    /// From the first moment to the last.
    pub(crate) fn extent(&self) -> Interval {
        (self.iter().next().map_or(0, |(start, _)| start), self.end_ns)
    }

    pub(crate) fn iter(&self) -> Iter<'_> {
        Iter { numbers: self.packed.iter(), time_ns: 0 }
    }

    pub(crate) fn cursor(&self) -> Cursor<Iter<'_>> {
        Cursor::new(self.iter())
    }

    /// The moments that are also in `other`.
    pub(crate) fn within(&self, other: &Self) -> Self {
        let mut shared = Self::default();
        let mut other = other.cursor();
        for interval in self.iter() {
            other.overlaps(interval, |part| shared.append(part));
        }
        shared
    }

    /// The moments that are not in the set.
    pub(crate) fn complement(&self) -> Self {
        let mut rest = Self::default();
        let mut gap_start = 0;
        for (start, end) in self.iter() {
            rest.append((gap_start, start));
            gap_start = end;
        }
        rest.append((gap_start, u64::MAX));
        rest
    }
}

impl FromIterator<Interval> for Intervals {
    /// The intervals may overlap, and come in any order.
    fn from_iter<I: IntoIterator<Item = Interval>>(intervals: I) -> Self {
        let mut collector = Collector::default();
        intervals.into_iter().for_each(|interval| collector.push(interval));
        collector.finish()
    }
}

pub(crate) struct Iter<'a> {
    numbers: Numbers<'a>,
    time_ns: u64,
}

impl Iterator for Iter<'_> {
    type Item = Interval;

    #[inline]
    fn next(&mut self) -> Option<Interval> {
        let start = self.time_ns + self.numbers.next()?;
        self.time_ns = start + self.numbers.next()?;
        Some((start, self.time_ns))
    }
}

/// Answers questions about sorted intervals, which must be asked in order of time.
pub(crate) struct Cursor<I: Iterator<Item = Interval>>(Peekable<I>);

impl<I: Iterator<Item = Interval>> Cursor<I> {
    pub(crate) fn new(intervals: I) -> Self {
        Self(intervals.peekable())
    }

    /// The interval that holds `time_ns` or, if none does, the next.
    #[inline]
    pub(crate) fn seek(&mut self, time_ns: u64) -> Option<Interval> {
        loop {
            let &(start, end) = self.0.peek()?;
            if end > time_ns {
                return Some((start, end));
            }
            self.0.next();
        }
    }

    /// Visits each part of an interval that is in the set.
    pub(crate) fn overlaps(&mut self, (mut from, to): Interval, mut visit: impl FnMut(Interval)) {
        while from < to
            && let Some((start, end)) = self.seek(from).filter(|&(start, _)| start < to)
        {
            visit((start.max(from), end.min(to)));
            from = end;
        }
    }

    /// How much of an interval is in the set.
    #[inline]
    pub(crate) fn overlap_ns(&mut self, interval: Interval) -> u64 {
        let mut overlap_ns = 0;
        self.overlaps(interval, |(start, end)| overlap_ns += end - start);
        overlap_ns
    }

    pub(crate) fn contains(&mut self, time_ns: u64) -> bool {
        self.seek(time_ns).is_some_and(|(start, _)| start <= time_ns)
    }
}

/// Takes intervals that may overlap, in any order.
///
/// They usually come nearly in order. So they wait in a buffer, of which the earlier half is sorted
/// into the latest *run* whenever it fills. Only an interval that is too late even for that starts
/// a new run. With one run, finishing copies nothing.
#[derive(Clone, Default)]
pub(crate) struct Collector {
    runs: Vec<Intervals>,
    buffer: Vec<Interval>,
}

impl Collector {
    const BUFFERED: usize = 8192;

    #[inline]
    pub(crate) fn push(&mut self, interval: Interval) {
        self.buffer.push(interval);
        if self.buffer.len() == Self::BUFFERED {
            self.pack_earliest(Self::BUFFERED / 2);
        }
    }

    fn pack_earliest(&mut self, count: usize) {
        self.buffer.sort_unstable();
        let Some(&(first_ns, _)) = self.buffer.first() else { return };
        let mut run = self.runs.pop_if(|run| run.last_start_ns <= first_ns).unwrap_or_default();
        run.append_sorted(self.buffer.drain(..count));
        self.runs.push(run);
    }

    pub(crate) fn finish(mut self) -> Intervals {
        self.pack_earliest(self.buffer.len());
        match self.runs.len() {
            1 => self.runs.remove(0),
            _ => Intervals::union(&self.runs).into_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::{collection::vec, prelude::*};

    use super::*;

    fn collected(intervals: impl IntoIterator<Item = Interval>) -> Intervals {
        intervals.into_iter().collect()
    }

    fn moments(intervals: impl IntoIterator<Item = Interval>) -> BTreeSet<u64> {
        intervals.into_iter().flat_map(|(start, end)| start..end).collect()
    }

    fn intervals() -> impl Strategy<Value = Vec<Interval>> {
        vec((0..900u64, 0..200u64).prop_map(|(start, length)| (start, start + length)), 0..8)
    }

    proptest! {
        #![proptest_config(crosscut_testkit::seeded(200))]

        #[test]
        fn set_operations_agree_with_sets_of_single_moments(a in intervals(), b in intervals()) {
            let [x, y] = [&a, &b].map(|set| collected(set.clone()));
            let (inside, outside) = (x.within(&y), x.within(&y.complement()));
            let (a, b) = (moments(a), moments(b));
            prop_assert_eq!(moments(inside.iter()), &a & &b);
            prop_assert_eq!(moments(outside.iter()), &a - &b);
            prop_assert_eq!(moments(Intervals::union([&x, &y]).iter()), &a | &b);
            prop_assert_eq!(inside.total_ns() + outside.total_ns(), a.len() as u64);
        }
    }

    #[test]
    fn overlaps_between_runs_count_once() {
        let twice = (0..30_000).chain((0..30_000).rev()).map(|i| (10 * i, 10 * i + 3));
        assert_eq!(collected(twice).total_ns(), 90_000);
    }

    #[test]
    fn intervals_that_overlap_across_batches_stay_in_one_run() {
        let mut collector = Collector::default();
        (0..30_000).for_each(|i| collector.push((10 * (i ^ 5), 10 * (i ^ 5) + 25)));
        assert_eq!(collector.runs.len(), 1);
        assert_eq!(collector.finish().total_ns(), 10 * 29_999 + 25);
    }
}
