//! Sets of moments, packed so that ten million intervals take some 40 MB.

use std::iter::Peekable;

use itertools::Itertools;

/// From a start up to, but without, an end.
pub(crate) type Interval = (u64, u64);

/// Disjoint intervals in order, each stored as its distance from the last and its length, seven
/// bits to a byte.
#[derive(Clone, Debug, Default)]
pub(crate) struct Intervals {
    packed: Vec<u8>,
    end_ns: u64,
    total_ns: u64,
}

impl Intervals {
    pub(crate) fn between(start_ns: u64, end_ns: u64) -> Self {
        let mut set = Self::default();
        set.append((start_ns, end_ns));
        set
    }

    pub(crate) fn union<'a>(sets: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::from_sorted(sets.into_iter().map(Self::iter).kmerge())
    }

    fn from_sorted(intervals: impl Iterator<Item = Interval>) -> Self {
        let mut set = Self::default();
        intervals
            .coalesce(|a, b| if b.0 <= a.1 { Ok((a.0, a.1.max(b.1))) } else { Err((a, b)) })
            .for_each(|interval| set.append(interval));
        set
    }

    fn append(&mut self, (start, end): Interval) {
        if start < end {
            for mut number in [start - self.end_ns, end - start] {
                while number >= 0x80 {
                    self.packed.push(number as u8 | 0x80);
                    number >>= 7;
                }
                self.packed.push(number as u8);
            }
            self.end_ns = end;
            self.total_ns += end - start;
        }
    }

    pub(crate) fn total_ns(&self) -> u64 {
        self.total_ns
    }

    /// From the first moment to the last.
    pub(crate) fn extent(&self) -> Interval {
        (self.iter().next().map_or(0, |(start, _)| start), self.end_ns)
    }

    fn iter(&self) -> Iter<'_> {
        Iter { bytes: self.packed.iter(), time_ns: 0 }
    }

    pub(crate) fn cursor(&self) -> Cursor<'_> {
        Cursor(self.iter().peekable())
    }

    /// The moments that are also in `other`.
    pub(crate) fn within(&self, other: &Self) -> Self {
        let (mut shared, mut other) = (Self::default(), other.cursor());
        self.iter().for_each(|interval| other.overlaps(interval, |part| shared.append(part)));
        shared
    }

    /// The moments that are not in `other`.
    pub(crate) fn without(&self, other: &Self) -> Self {
        let (mut rest, mut other) = (Self::default(), other.cursor());
        for (mut start, end) in self.iter() {
            other.overlaps((start, end), |shared| {
                rest.append((start, shared.0));
                start = shared.1;
            });
            rest.append((start, end));
        }
        rest
    }
}

struct Iter<'a> {
    bytes: std::slice::Iter<'a, u8>,
    time_ns: u64,
}

impl Iter<'_> {
    fn next_time(&mut self) -> Option<u64> {
        for (shift, byte) in (0..).step_by(7).zip(&mut self.bytes) {
            self.time_ns += u64::from(byte & 0x7f) << shift;
            if byte & 0x80 == 0 {
                return Some(self.time_ns);
            }
        }
        None
    }
}

impl Iterator for Iter<'_> {
    type Item = Interval;

    fn next(&mut self) -> Option<Interval> {
        self.next_time().zip(self.next_time())
    }
}

/// Answers questions about a set, which must be asked in order of time.
pub(crate) struct Cursor<'a>(Peekable<Iter<'a>>);

impl Cursor<'_> {
    pub(crate) fn contains(&mut self, time_ns: u64) -> bool {
        while self.0.next_if(|&(_, end)| end <= time_ns).is_some() {}
        self.0.peek().is_some_and(|&(start, _)| start <= time_ns)
    }

    /// Visits each part of an interval that is in the set.
    pub(crate) fn overlaps(&mut self, (from, to): Interval, mut visit: impl FnMut(Interval)) {
        while let Some(&(start, end)) = self.0.peek().filter(|&&(start, _)| start < to) {
            if end > from {
                visit((start.max(from), end.min(to)));
            }
            if end > to {
                break;
            }
            self.0.next();
        }
    }
}

/// Takes intervals that may overlap, in any order.
#[derive(Clone, Default)]
pub(crate) struct Collector {
    runs: Vec<Intervals>,
    loose: Vec<Interval>,
}

impl Collector {
    const RUN: usize = 4096;

    pub(crate) fn push(&mut self, interval: Interval) {
        self.loose.push(interval);
        if self.loose.len() == Self::RUN {
            self.pack();
        }
    }

    fn pack(&mut self) {
        self.loose.sort_unstable();
        self.runs.push(Intervals::from_sorted(self.loose.drain(..)));
    }

    pub(crate) fn finish(mut self) -> Intervals {
        self.pack();
        Intervals::union(&self.runs)
    }
}

impl FromIterator<Interval> for Intervals {
    fn from_iter<I: IntoIterator<Item = Interval>>(intervals: I) -> Self {
        let mut collector = Collector::default();
        intervals.into_iter().for_each(|interval| collector.push(interval));
        collector.finish()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::{collection::vec, prelude::*};

    use super::*;

    fn moments(intervals: impl IntoIterator<Item = Interval>) -> BTreeSet<u64> {
        intervals.into_iter().flat_map(|(start, end)| start..end).collect()
    }

    fn intervals() -> impl Strategy<Value = Vec<Interval>> {
        vec((0..900u64, 0..200u64).prop_map(|(start, length)| (start, start + length)), 0..8)
    }

    proptest! {
        #![proptest_config(crosscut_testkit::seeded(200))]

        #[test]
        fn intersection_and_difference_agree_with_sets_of_single_moments(a in intervals(), b in intervals()) {
            let [x, y] = [&a, &b].map(|set| Intervals::from_iter(set.clone()));
            let (inside, outside) = (x.within(&y), x.without(&y));
            let (a, b) = (moments(a), moments(b));
            prop_assert_eq!(moments(inside.iter()), &a & &b);
            prop_assert_eq!(moments(outside.iter()), &a - &b);
            prop_assert_eq!(inside.total_ns() + outside.total_ns(), a.len() as u64);
        }
    }

    #[test]
    fn overlaps_between_runs_count_once() {
        let twice = (0..10_000).chain((0..10_000).rev()).map(|i| (10 * i, 10 * i + 3));
        assert_eq!(Intervals::from_iter(twice).total_ns(), 30_000);
    }
}
