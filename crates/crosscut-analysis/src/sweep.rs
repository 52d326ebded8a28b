//! Cuts some times into pieces, by which of several sets of intervals holds them.
//!
//! The sets are *layers*, in order of precedence. At each moment the first layer that holds it gives
//! the piece its label, which lasts until that layer's interval ends or an earlier layer's begins.
//! Subtracting one set from another would give the same, but needs a copy of millions of intervals
//! at each step.

use crate::intervals::{Cursor, Interval, Intervals, Iter};

pub(crate) struct Sweep<'a, L> {
    times: Iter<'a>,
    /// What is left of the present interval of those times.
    now_ns: u64,
    end_ns: u64,
    layers: Vec<(L, Cursor<Iter<'a>>)>,
}

impl<'a, L: Copy> Sweep<'a, L> {
    pub(crate) fn new(
        times: &'a Intervals,
        layers: impl IntoIterator<Item = (L, &'a Intervals)>,
    ) -> Self {
        let layers = layers.into_iter().filter(|(_, set)| set.total_ns() > 0);
        let layers = layers.map(|(label, set)| (label, set.cursor())).collect();
        Self { times: times.iter(), now_ns: 0, end_ns: 0, layers }
    }
}

impl<L: Copy> Iterator for Sweep<'_, L> {
    /// A piece that no layer holds has no label.
    type Item = (Option<L>, Interval);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.now_ns >= self.end_ns {
            let (start_ns, end_ns) = self.times.next()?;
            self.now_ns = start_ns;
            self.end_ns = end_ns;
        }
        let from_ns = self.now_ns;
        let mut until_ns = self.end_ns;
        let mut label = None;
        for (layer, cursor) in &mut self.layers {
            let Some((start_ns, end_ns)) = cursor.seek(from_ns) else { continue };
            if start_ns <= from_ns {
                until_ns = until_ns.min(end_ns);
                label = Some(*layer);
                break;
            }
            until_ns = until_ns.min(start_ns);
        }
        self.now_ns = until_ns;
        Some((label, (from_ns, until_ns)))
    }
}

/// The parts of some times that none of several sets holds.
pub(crate) struct Uncovered<'a>(Sweep<'a, ()>);

impl<'a> Uncovered<'a> {
    pub(crate) fn new(times: &'a Intervals, sets: impl IntoIterator<Item = &'a Intervals>) -> Self {
        Self(Sweep::new(times, sets.into_iter().map(|set| ((), set))))
    }

    pub(crate) fn total_ns(self) -> u64 {
        self.map(|(start_ns, end_ns)| end_ns - start_ns).sum()
    }
}

impl Iterator for Uncovered<'_> {
    type Item = Interval;

    #[inline]
    fn next(&mut self) -> Option<Interval> {
        self.0.find(|(layer, _)| layer.is_none()).map(|(_, piece)| piece)
    }
}
