//! How the durations of repeated events vary.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use serde::Serialize;

use crate::{durations::Durations, like_launches::Moments};

/// Exact statistics of some durations, by nearest rank. All are `None` when there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Distribution {
    /// The shortest.
    pub min_ns: Option<u64>,
    /// The median.
    pub median_ns: Option<u64>,
    /// The 99th percentile.
    pub p99_ns: Option<u64>,
    /// The longest.
    pub max_ns: Option<u64>,
    #[serde(skip)]
    pub(crate) noise: Noise,
}

/// What decides whether two sums of durations differ by more than chance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Noise {
    /// The variance of the sum.
    pub(crate) variance: f64,
    /// The first and third quartile of the durations.
    pub(crate) quartiles: Option<(u64, u64)>,
    /// Where the durations fall into groups that lie far apart, as those of two sizes of work do.
    pub(crate) groups: Option<Groups>,
}

/// Durations that fall into groups, each at least [`GROUP_GAP`] times the one before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Groups {
    /// A hash of how many are in each. Stalls make groups too, but seldom the same ones twice.
    pub(crate) pattern: u64,
    /// The variance of the sum, going by how each group varies.
    pub(crate) variance: f64,
}

const GROUP_GAP: u64 = 8;
/// A few durations apart from the rest are stalls, and make no group.
const SMALLEST_GROUP: u64 = 3;

impl Groups {
    fn of(durations: &mut Durations) -> Option<Self> {
        let mut groups: Vec<(u64, Moments)> = Vec::new();
        let mut previous_ns = 0u64;
        for (ns, times) in durations.sorted() {
            let is_apart = ns > previous_ns.saturating_mul(GROUP_GAP);
            match groups.last_mut() {
                Some((count, moments)) if !is_apart || *count < SMALLEST_GROUP => {
                    *count += times;
                    moments.merge(Moments::of(ns, times));
                }
                _ => groups.push((times, Moments::of(ns, times))),
            }
            previous_ns = ns;
        }
        let counts: Vec<_> = groups.iter().map(|&(count, _)| count).collect();
        (counts.len() > 1 && counts.last() >= Some(&SMALLEST_GROUP)).then(|| Self {
            pattern: FixedState::default().hash_one(&counts),
            variance: groups.iter().map(|(_, moments)| moments.squares).sum(),
        })
    }
}

impl Distribution {
    pub(crate) fn of(mut durations: Durations) -> Self {
        let count = durations.count();
        if count == 0 {
            return Self::default();
        }
        let total: f64 = durations.sorted().map(|(ns, times)| ns as f64 * times as f64).sum();
        let mean = total / count as f64;

        let ranks = [0, 25, 50, 75, 99, 100].map(|percent| (count * percent).div_ceil(100).max(1));
        let mut percentiles = [0; 6];
        let mut variance = 0.0;
        let mut shorter = 0;
        for (ns, times) in durations.sorted() {
            for (percentile, &rank) in percentiles.iter_mut().zip(&ranks) {
                if shorter < rank {
                    *percentile = ns;
                }
            }
            shorter += times;
            variance += (ns as f64 - mean).powi(2) * times as f64;
        }
        let [min, lower_quartile, median, upper_quartile, p99, max] = percentiles;
        Self {
            min_ns: Some(min),
            median_ns: Some(median),
            p99_ns: Some(p99),
            max_ns: Some(max),
            noise: Noise {
                variance,
                quartiles: Some((lower_quartile, upper_quartile)),
                groups: Groups::of(&mut durations),
            },
        }
    }

    /// The same, where something else explains all but `variance` of how the durations differ.
    pub(crate) fn with_variance_below(mut self, variance: f64) -> Self {
        self.noise.variance = self.noise.variance.min(variance);
        self
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    proptest! {
        #![proptest_config(crosscut_testkit::seeded(40))]

        #[test]
        fn percentiles_are_those_of_the_sorted_values(
            mut values in vec(prop_oneof![0..40u64, 0..100_000u64, any::<u64>()], 1..5000),
        ) {
            let mut durations = Durations::default();
            values.iter().for_each(|&ns| durations.push(ns));
            let found = Distribution::of(durations);

            values.sort_unstable();
            let nearest_rank = |share: f64| values[(values.len() as f64 * share).ceil() as usize - 1];
            prop_assert_eq!(found.min_ns, values.first().copied());
            prop_assert_eq!(found.median_ns, Some(nearest_rank(0.5)));
            prop_assert_eq!(found.p99_ns, Some(nearest_rank(0.99)));
            prop_assert_eq!(found.max_ns, values.last().copied());
            prop_assert_eq!(found.noise.quartiles, Some((nearest_rank(0.25), nearest_rank(0.75))));
        }
    }
}
