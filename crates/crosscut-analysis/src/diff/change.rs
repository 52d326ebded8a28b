//! One quantity in two runs.

use std::cmp::Ordering;

use crosscut_trace::{OTHER_KERNELS, OTHER_SPANS};
use serde::Serialize;

use crate::{
    distribution::{Groups, Noise},
    tally::add_measured,
};

/// A change of this many percent is never called the same, however much its calls vary.
const LARGE_PERCENT: f64 = 20.0;

/// One quantity in one run.
#[derive(Clone, Copy)]
pub(super) struct Measure {
    pub(super) value: Option<u64>,
    pub(super) count: Option<u64>,
    pub(super) noise: Noise,
}

impl Measure {
    pub(super) fn exact(value: Option<u64>) -> Self {
        Self { value, count: None, noise: Noise::default() }
    }

    pub(super) fn plus(mut self, other: Self) -> Self {
        add_measured(&mut self.value, other.value);
        let grouped = |noise: Noise| match noise.groups {
            Some(groups) => Groups { variance: groups.variance.min(noise.variance), ..groups },
            None => Groups { pattern: 0, variance: noise.variance },
        };
        let [own, others] = [self.noise, other.noise].map(grouped);
        self.noise.groups = Some(Groups {
            pattern: own.pattern.wrapping_add(others.pattern),
            variance: own.variance + others.variance,
        });
        self.noise.variance += other.noise.variance;
        self
    }

    /// Whether this is greater than `other` by more than the spread of their calls explains.
    fn clearly_above(self, other: Self) -> bool {
        let (Some(high), Some(low)) = (self.value, other.value) else { return false };
        let mut variance = self.noise.variance + other.noise.variance;
        if let Some((own, others)) = self.noise.groups.zip(other.noise.groups)
            && own.pattern == others.pattern
        {
            variance = variance.min(own.variance + others.variance);
        }
        let standard_error = variance.sqrt();
        // One stalled call swells the variance, but cannot move a quartile.
        let apart = self
            .noise
            .quartiles
            .zip(other.noise.quartiles)
            .is_some_and(|(high, low)| high.0 as f64 > low.1 as f64 * 1.25);
        high > low && ((high - low) as f64 > 3.0 * standard_error || apart)
    }
}

/// How a quantity moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Only the later run has it.
    New,
    /// Only the earlier run has it.
    Gone,
    /// It grew.
    Slower,
    /// It shrank.
    Faster,
    /// It moved by under 1%, or by under 20% and no more than the spread of its calls explains.
    Same,
    /// Both runs have it, and one did not measure it.
    Unmeasured,
}

/// One quantity in two runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// What it belongs to.
    pub name: String,
    /// What tells equal names apart: a command's type, a span's domain or a function's module. Where
    /// a module has several functions of one name, the end of the source file's path follows it.
    pub group: Option<String>,
    /// Its value in the earlier run.
    pub before: Option<u64>,
    /// Its value in the later run.
    pub after: Option<u64>,
    /// How many calls made up `before`.
    pub before_count: Option<u64>,
    /// How many calls made up `after`.
    pub after_count: Option<u64>,
    /// Its growth, in percent of `before`.
    pub percent: Option<f64>,
    /// How it moved.
    pub status: Status,
    /// Whether the spread of its calls could explain that. It then fails no threshold.
    pub within_noise: bool,
    /// Whether it fails the threshold.
    pub regression: bool,
}

impl Change {
    pub(super) fn new(
        name: String,
        group: Option<String>,
        before: Option<Measure>,
        after: Option<Measure>,
    ) -> Self {
        let values = before.and_then(|m| m.value).zip(after.and_then(|m| m.value));
        let percent = (values.filter(|&(before, _)| before > 0))
            .map(|(before, after)| 100.0 * (after as f64 - before as f64) / before as f64);
        let is_clear =
            before.zip(after).is_some_and(|(a, b)| a.clearly_above(b) || b.clearly_above(a));
        let least_percent = if is_clear { 1.0 } else { LARGE_PERCENT };
        let status = match (before, after, values) {
            (None, ..) => Status::New,
            (_, None, _) => Status::Gone,
            (.., None) => Status::Unmeasured,
            _ if percent.is_some_and(|percent| percent.abs() < least_percent) => Status::Same,
            (.., Some((before, after))) => match after.cmp(&before) {
                Ordering::Greater => Status::Slower,
                Ordering::Less => Status::Faster,
                Ordering::Equal => Status::Same,
            },
        };
        Self {
            name,
            group,
            before: before.and_then(|m| m.value),
            after: after.and_then(|m| m.value),
            before_count: before.and_then(|m| m.count),
            after_count: after.and_then(|m| m.count),
            percent,
            status,
            within_noise: values.is_some() && !is_clear,
            regression: false,
        }
    }

    /// It matters if its growth is 1% of `whole`; or 5%, where too few calls show their spread.
    pub(super) fn judge(&mut self, threshold: f64, whole: Option<u64>) {
        let growth = self.after.unwrap_or(0).saturating_sub(self.before.unwrap_or(0));
        let few = self.before_count.min(self.after_count).is_none_or(|count| count < 5);
        // A row that stands for many names has none that matters.
        self.regression = self.status == Status::Slower
            && ![OTHER_KERNELS, OTHER_SPANS].contains(&self.name.as_str())
            && !self.within_noise
            && self.percent.is_none_or(|percent| percent > threshold)
            && growth >= whole.unwrap_or(0) / if few { 20 } else { 100 };
    }
}
