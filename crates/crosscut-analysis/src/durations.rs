//! Keeps any number of durations, exactly, in little memory.
//!
//! Exact percentiles need every value, but not their order. So this is a histogram with one bucket
//! for each distinct number of nanoseconds, kept sorted, with each value stored as its distance from
//! the one before. Ten million launches of one kernel have some tens of thousands of distinct
//! durations, and even if all differed they would lie close together and take two or three bytes each.
//!
//! New values wait in a buffer, which is sorted and merged in when it is as large as the histogram.
//! That keeps the cost of merging constant for each value.

use itertools::Itertools;

use crate::packed::Packed;

/// The buffer is never merged in with fewer values than this.
const LEAST_BATCH: usize = 1024;

#[derive(Clone, Default)]
pub(crate) struct Durations {
    /// For each distinct value, its distance from the one before and how often it came.
    histogram: Packed,
    buffer: Vec<u64>,
    count: u64,
}

impl Durations {
    #[inline]
    pub(crate) fn push(&mut self, ns: u64) {
        self.buffer.push(ns);
        self.count += 1;
        if self.buffer.len() >= LEAST_BATCH.max(self.histogram.bytes() / size_of::<u64>()) {
            self.merge_buffer();
        }
    }

    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    /// Each distinct value, shortest first, with how often it came.
    pub(crate) fn sorted(&mut self) -> impl Iterator<Item = (u64, u64)> {
        self.merge_buffer();
        buckets(&self.histogram)
    }

    fn merge_buffer(&mut self) {
        if self.buffer.is_empty() {
            return;
        }
        self.buffer.sort_unstable();
        let mut new =
            self.buffer.chunk_by(u64::eq).map(|run| (run[0], run.len() as u64)).peekable();
        let mut merged = Packed::default();
        let mut previous_ns = 0;
        let mut write = |ns: u64, count: u64| {
            merged.push(ns - previous_ns);
            merged.push(count);
            previous_ns = ns;
        };
        for (ns, count) in buckets(&self.histogram) {
            while let Some((shorter_ns, count)) = new.next_if(|&(new_ns, _)| new_ns < ns) {
                write(shorter_ns, count);
            }
            let more = new.next_if(|&(new_ns, _)| new_ns == ns).map_or(0, |(_, count)| count);
            write(ns, count + more);
        }
        new.for_each(|(ns, count)| write(ns, count));
        self.histogram = merged;
        self.buffer.clear();
    }
}

fn buckets(histogram: &Packed) -> impl Iterator<Item = (u64, u64)> {
    let mut ns = 0;
    histogram.iter().tuples().map(move |(distance, count)| {
        ns += distance;
        (ns, count)
    })
}
