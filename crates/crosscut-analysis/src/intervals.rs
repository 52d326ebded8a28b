//! Sets of moments, packed so that ten million intervals take some 40 MB.

use std::{iter::Peekable, mem};

use itertools::Itertools;

/// From a start up to, but without, an end.
pub(crate) type Interval = (u64, u64);

/// Disjoint intervals in order, each stored as its distance from the last and its length.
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
            let entry = (start - self.end_ns, end - start);
            self.packed = postcard::to_extend(&entry, mem::take(&mut self.packed))
                .expect("numbers serialise into a growing buffer");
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
        Iter { rest: &self.packed, end_ns: 0 }
    }

    pub(crate) fn cursor(&self) -> Cursor<'_> {
        Cursor(self.iter().peekable())
    }

    /// The moments that are also in `other`, and those that are not.
    pub(crate) fn split(&self, other: &Self) -> (Self, Self) {
        let (mut inside, mut outside) = (Self::default(), Self::default());
        let mut other = other.cursor();
        for (mut start, end) in self.iter() {
            other.overlaps((start, end), |shared| {
                outside.append((start, shared.0));
                inside.append(shared);
                start = shared.1;
            });
            outside.append((start, end));
        }
        (inside, outside)
    }
}

struct Iter<'a> {
    rest: &'a [u8],
    end_ns: u64,
}

impl Iterator for Iter<'_> {
    type Item = Interval;

    fn next(&mut self) -> Option<Interval> {
        let ((gap, length), rest) = postcard::take_from_bytes::<(u64, u64)>(self.rest).ok()?;
        let start = self.end_ns + gap;
        (self.rest, self.end_ns) = (rest, start + length);
        Some((start, self.end_ns))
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
        vec((0..300u64, 0..30u64).prop_map(|(start, length)| (start, start + length)), 0..20)
    }

    proptest! {
        #![proptest_config(crosscut_testkit::seeded(200))]

        #[test]
        fn splitting_agrees_with_sets_of_single_moments(a in intervals(), b in intervals()) {
            let (inside, outside) = Intervals::from_iter(a.clone()).split(&Intervals::from_iter(b.clone()));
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
