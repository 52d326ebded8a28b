//! Measures how much commands vary between *like* launches: those of one site and one size.
//!
//! A kernel that is launched at two sizes has durations that differ widely, though each size's hardly
//! vary. Taking that mix for noise would hide any change.

use crosscut_trace::{Command, Detail, Id, Outcome, Site, Trace};
use foldhash::HashMap;

use crate::{canonical::Canonical, tally::first_alike};

/// The parameters that give a launch's size, in OpenCL and in CUDA.
const SIZE_FIELDS: [&str; 4] = ["global size", "local size", "grid", "block"];
/// Fewer launches than this say nothing of how they vary. Those of a kernel are taken together.
const FEWEST: f64 = 3.0;

pub(crate) struct LikeLaunches {
    /// For each detail, the first that has the same size.
    sizes: Vec<usize>,
    without_size: Vec<Moments>,
    with_size: HashMap<(Id<Site>, usize), Moments>,
}

/// The count, the mean and the sum of squared deviations of some durations.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moments {
    count: f64,
    mean: f64,
    pub(crate) squares: f64,
}

impl Moments {
    pub(crate) fn of(ns: u64, times: u64) -> Self {
        Self { count: times as f64, mean: ns as f64, squares: 0.0 }
    }

    /// Chan's formula for two groups taken together.
    #[inline]
    pub(crate) fn merge(&mut self, other: Self) {
        let count = self.count + other.count;
        if count > 0.0 {
            let distance = other.mean - self.mean;
            self.squares += other.squares + distance * distance * self.count * other.count / count;
            self.mean += distance * other.count / count;
            self.count = count;
        }
    }
}

impl LikeLaunches {
    pub(crate) fn new(trace: &Trace) -> Self {
        fn size(detail: &Detail) -> (Option<u64>, Vec<&(String, String)>) {
            let fields =
                detail.fields.iter().filter(|(name, _)| SIZE_FIELDS.contains(&name.as_str()));
            (detail.bytes, fields.collect())
        }
        Self {
            sizes: first_alike(trace.details.rows(), size),
            without_size: vec![Moments::default(); trace.sites.len()],
            with_size: HashMap::default(),
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, command: &Command) {
        let Outcome::Timed(stages) = command.outcome else { return };
        let alike = match command.detail {
            Some(detail) => {
                self.with_size.entry((command.site, self.sizes[detail.index()])).or_default()
            }
            None => &mut self.without_size[command.site.index()],
        };
        alike.merge(Moments::of(stages.end_ns.saturating_sub(stages.start_ns), 1));
    }

    /// For each canonical operation, the variance of the sum of its durations.
    pub(crate) fn finish(self, trace: &Trace, canonical: &Canonical) -> Vec<f64> {
        let mut variances = vec![0.0; trace.operations.len()];
        let mut rare = vec![Moments::default(); trace.operations.len()];
        let mut with_size: Vec<_> = self.with_size.into_iter().collect();
        with_size.sort_unstable_by_key(|&(key, _)| key);
        let with_size = with_size.into_iter().map(|((site, _), alike)| (&trace.sites[site], alike));
        for (site, alike) in trace.sites.rows().iter().zip(self.without_size).chain(with_size) {
            let operation = canonical.operation(site).index();
            if alike.count < FEWEST {
                rare[operation].merge(alike);
            } else {
                variances[operation] += alike.squares;
            }
        }
        variances.iter().zip(rare).map(|(variance, rare)| variance + rare.squares).collect()
    }
}
