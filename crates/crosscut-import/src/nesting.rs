//! Follows which of a thread's intervals are open as time advances.
//!
//! The open ones form a path in a tree of stacks, outermost first. Usually the innermost ends first,
//! and the path only gets shorter. But intervals in real files also cross: one ends while later ones
//! stay open. Those *survivors* are then hung from what lies beneath it, which makes new nodes.
//!
//! With thousands of overlapping ranges, that would take time and memory in proportion to their
//! square. So once it has made [`GENEROUS_NODES`] nodes, only the latest [`FEW_SURVIVORS`] survive.

use crosscut_trace::StackId;

use crate::Interval;

const GENEROUS_NODES: usize = 100_000;
const FEW_SURVIVORS: usize = 32;

/// The intervals of one thread, and the tree in which they nest.
pub(crate) trait Intervals {
    /// The times of the interval at `index`, if there is one. They are sorted, outer ones first.
    fn time(&self, index: usize) -> Option<Interval>;

    /// The node for the interval at `index`, when it is open inside `parent`.
    fn node(&mut self, parent: Option<StackId>, index: usize) -> StackId;

    /// Called once for each interval, in order, when it begins.
    fn begin(&mut self, _index: usize, _node: StackId) {}
}

#[derive(Clone, Copy)]
struct Open {
    index: usize,
    node: StackId,
    end_ns: i64,
    /// The earliest end of this interval and of all those beneath it.
    earliest_end_ns: i64,
}

/// The intervals that are open, outermost first.
#[derive(Default)]
pub(crate) struct Nesting {
    open: Vec<Open>,
    /// The first interval that has not begun, and its start if there is one.
    next: usize,
    next_start_ns: Option<i64>,
    nodes_for_survivors: usize,
    /// How many intervals were closed early, to bound the work.
    pub(crate) abandoned: u64,
}

impl Nesting {
    pub(crate) fn new(first: Option<Interval>) -> Self {
        Self { next_start_ns: first.map(|time| time.start_ns), ..Self::default() }
    }

    /// The path of the open intervals.
    pub(crate) fn node(&self) -> Option<StackId> {
        self.open.last().map(|open| open.node)
    }

    /// The indexes of the open intervals, innermost first.
    pub(crate) fn innermost_first(&self) -> impl Iterator<Item = usize> {
        self.open.iter().rev().map(|open| open.index)
    }

    /// When an interval next begins or ends.
    pub(crate) fn next_change_ns(&self) -> Option<i64> {
        let next_end_ns = self.open.last().map(|open| open.earliest_end_ns);
        self.next_start_ns.into_iter().chain(next_end_ns).min()
    }

    /// Moves to `now_ns`, which must not lie past the next change.
    pub(crate) fn advance(&mut self, now_ns: i64, intervals: &mut impl Intervals) {
        self.close_ended(now_ns, intervals);
        while let Some(time) = intervals.time(self.next).filter(|time| time.start_ns <= now_ns) {
            let node = self.push(self.next, time.end_ns, intervals);
            intervals.begin(self.next, node);
            self.next += 1;
            // It may have no length.
            self.close_ended(now_ns, intervals);
        }
        self.next_start_ns = intervals.time(self.next).map(|time| time.start_ns);
    }

    fn push(&mut self, index: usize, end_ns: i64, intervals: &mut impl Intervals) -> StackId {
        let node = intervals.node(self.node(), index);
        let earliest_end_ns = self.open.last().map_or(end_ns, |it| it.earliest_end_ns.min(end_ns));
        self.open.push(Open { index, node, end_ns, earliest_end_ns });
        node
    }

    fn close_ended(&mut self, now_ns: i64, intervals: &mut impl Intervals) {
        let mut survivors = Vec::new();
        while let Some(open) = self.open.pop_if(|open| open.earliest_end_ns <= now_ns) {
            if open.end_ns > now_ns {
                survivors.push(open);
            }
        }
        if self.nodes_for_survivors > GENEROUS_NODES && survivors.len() > FEW_SURVIVORS {
            self.abandoned += (survivors.len() - FEW_SURVIVORS) as u64;
            survivors.truncate(FEW_SURVIVORS);
        }
        self.nodes_for_survivors += survivors.len();
        for survivor in survivors.into_iter().rev() {
            self.push(survivor.index, survivor.end_ns, intervals);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use crosscut_trace::StackTable;
    use proptest::{collection::vec, prelude::*};

    use super::*;

    struct Numbered {
        times: Vec<Interval>,
        tree: StackTable<usize>,
    }

    impl Intervals for Numbered {
        fn time(&self, index: usize) -> Option<Interval> {
            self.times.get(index).copied()
        }

        fn node(&mut self, parent: Option<StackId>, index: usize) -> StackId {
            self.tree.push(parent, index)
        }
    }

    fn numbered(times: impl IntoIterator<Item = (i64, i64)>) -> (Numbered, Nesting) {
        let interval = |(start, length)| Interval::new(start, start + length);
        let mut times: Vec<_> = times.into_iter().map(interval).collect();
        times.sort_by_key(|time| (time.start_ns, Reverse(time.end_ns)));
        let nesting = Nesting::new(times.first().copied());
        (Numbered { times, tree: StackTable::new() }, nesting)
    }

    proptest! {
        #![proptest_config(crosscut_testkit::seeded(200))]

        #[test]
        fn the_path_holds_just_the_open_intervals(times in vec((0..20i64, 0..12i64), 0..16)) {
            let (mut intervals, mut nesting) = numbered(times);
            for now in 0..32 {
                nesting.advance(now, &mut intervals);
                let is_open = |&index: &usize| {
                    (intervals.times[index].start_ns..intervals.times[index].end_ns).contains(&now)
                };
                let expected: Vec<_> = (0..intervals.times.len()).filter(is_open).rev().collect();
                let path: Vec<_> = intervals.tree.frames(nesting.node()).copied().collect();
                prop_assert_eq!(path, expected);
            }
        }
    }

    #[test]
    fn thousands_of_crossing_intervals_make_few_nodes_each() {
        let (mut intervals, mut nesting) = numbered((0..6_000).map(|start| (start, 3_000)));
        while let Some(now) = nesting.next_change_ns() {
            nesting.advance(now, &mut intervals);
        }
        assert!(intervals.tree.len() < 400_000, "{}", intervals.tree.len());
        assert!(nesting.abandoned > 0);
    }
}
