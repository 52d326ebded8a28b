//! Says what share of the stacks stop short of their thread's start.

use crosscut_trace::Notice;
use itertools::Itertools;

use crate::notices;

/// A smaller share is not worth a warning. Those stacks still show under `[truncated]`.
const LEAST_PERCENT: u64 = 5;
/// Fewer than this say too little about a share.
const LEAST_TRUNCATED: u64 = 5;

/// How many stacks there were, and how many of them were truncated.
#[derive(Clone, Copy, Default)]
pub(crate) struct TruncatedShare {
    all: u64,
    truncated: u64,
}

impl TruncatedShare {
    #[inline]
    pub(crate) fn add(&mut self, weight: u32, is_truncated: bool) {
        self.all += u64::from(weight);
        self.truncated += u64::from(weight) * u64::from(is_truncated);
    }

    /// `causes` has the weight of the samples that each cause truncated, if the recorder lived to say.
    pub(crate) fn of_samples(self, causes: &[(String, u64)]) -> Option<Notice> {
        let percent = self.notable_percent()?;
        let largest_first = causes.iter().sorted_by_key(|(_, weight)| std::cmp::Reverse(*weight));
        let shares = largest_first.map(|(cause, weight)| (self.percent(*weight), cause.as_str()));
        let causes: Vec<_> = shares.filter(|&(percent, _)| percent > 0).collect();
        Some(notices::truncated_samples(percent, &causes))
    }

    pub(crate) fn of_enqueues(self) -> Option<Notice> {
        self.notable_percent().map(notices::truncated_enqueue_stacks)
    }

    fn notable_percent(self) -> Option<u64> {
        let percent = self.percent(self.truncated);
        (self.truncated >= LEAST_TRUNCATED && percent >= LEAST_PERCENT).then_some(percent)
    }

    fn percent(self, part: u64) -> u64 {
        (100.0 * part as f64 / self.all.max(1) as f64).round() as u64
    }
}
