//! Groups commands into *like* launches: those of one site and one size.
//!
//! A kernel that is launched at two sizes has durations that differ widely, though each size's hardly
//! vary. Taking that mix for noise would hide any change, and only its total by size shows which to tune.

use std::cmp::Reverse;

use crosscut_trace::{Command, Detail, Id, Operation, Outcome, Site, Trace};
use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;

use crate::{
    canonical::Canonical,
    tally::{add, first_alike},
    units,
};

/// Fewer launches than this say nothing of how they vary. Those of a kernel are taken together.
const FEWEST: f64 = 3.0;

/// The timed commands of one name that were launched at one size.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LaunchSize {
    /// Such as `grid [64, 1, 1], block [256, 1, 1]`, or `4,096 bytes`.
    pub size: String,
    /// How many there were.
    pub count: u64,
    /// Their device time.
    pub device_ns: u64,
}

pub(crate) struct LikeLaunches {
    /// For each detail, the first that has the same size.
    sizes: Vec<usize>,
    without_size: Vec<Moments>,
    with_size: HashMap<(Id<Site>, usize), SizedLaunches>,
}

#[derive(Default)]
struct SizedLaunches {
    moments: Moments,
    /// The moments give this only to a float's precision.
    device_ns: u64,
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
        Self {
            sizes: first_alike(trace.details.rows(), |it| {
                (it.bytes, it.size_fields().collect_vec())
            }),
            without_size: vec![Moments::default(); trace.sites.len()],
            with_size: HashMap::default(),
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, command: &Command) {
        let Outcome::Timed(stages) = command.outcome else { return };
        let ran_ns = stages.end_ns.saturating_sub(stages.start_ns);
        let alike = match command.detail {
            Some(detail) => {
                let key = (command.site, self.sizes[detail.index()]);
                let launches = self.with_size.entry(key).or_default();
                add(&mut launches.device_ns, ran_ns);
                &mut launches.moments
            }
            None => &mut self.without_size[command.site.index()],
        };
        alike.merge(Moments::of(ran_ns, 1));
    }

    /// For each canonical operation that has sizes, its totals by size, costliest first.
    pub(crate) fn by_size(
        &self,
        trace: &Trace,
        canonical: &Canonical,
    ) -> HashMap<Id<Operation>, Vec<LaunchSize>> {
        let mut rows = HashMap::<_, LaunchSize>::default();
        for (&(site, detail), launches) in &self.with_size {
            let key = (canonical.operation(&trace.sites[site]), detail);
            let row = rows.entry(key).or_insert_with(|| LaunchSize {
                size: describe(&trace.details[Id::at(detail)]),
                count: 0,
                device_ns: 0,
            });
            row.count += launches.moments.count as u64;
            add(&mut row.device_ns, launches.device_ns);
        }
        let rows = rows.into_iter().filter(|(_, row)| !row.size.is_empty());
        let mut by_operation = HashMap::<_, Vec<_>>::default();
        for ((operation, _), row) in rows.sorted_by_key(|(key, row)| (Reverse(row.device_ns), *key))
        {
            by_operation.entry(operation).or_default().push(row);
        }
        by_operation
    }

    /// For each canonical operation, the variance of the sum of its durations.
    pub(crate) fn variances(self, trace: &Trace, canonical: &Canonical) -> Vec<f64> {
        let mut variances = vec![0.0; trace.operations.len()];
        let mut rare = vec![Moments::default(); trace.operations.len()];
        let mut with_size: Vec<_> = self.with_size.into_iter().collect();
        with_size.sort_unstable_by_key(|&(key, _)| key);
        let with_size =
            with_size.into_iter().map(|((site, _), alike)| (&trace.sites[site], alike.moments));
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

fn describe(detail: &Detail) -> String {
    let fields = detail.size_fields().map(|(name, value)| format!("{name} {value}"));
    fields.chain(detail.bytes.map(|bytes| units::counted(bytes, "byte"))).join(", ")
}
