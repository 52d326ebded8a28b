//! How the durations of repeated events vary.

use serde::Serialize;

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
}

impl Distribution {
    pub(crate) fn of(mut durations: Vec<u64>) -> Self {
        let count = durations.len();
        if count == 0 {
            return Self::default();
        }
        let mean = durations.iter().map(|&ns| ns as f64).sum::<f64>() / count as f64;
        let variance = durations.iter().map(|&ns| (ns as f64 - mean).powi(2)).sum();
        let mut percentile = |percent: usize| {
            *durations.select_nth_unstable((count * percent).div_ceil(100).saturating_sub(1)).1
        };
        Self {
            min_ns: Some(percentile(0)),
            median_ns: Some(percentile(50)),
            p99_ns: Some(percentile(99)),
            max_ns: Some(percentile(100)),
            noise: Noise { variance, quartiles: Some((percentile(25), percentile(75))) },
        }
    }
}
