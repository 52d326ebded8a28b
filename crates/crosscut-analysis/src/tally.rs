//! Sums, which saturate because a trace from outside can hold any numbers.

use std::{cmp::Reverse, hash::Hash, ops::AddAssign};

use foldhash::HashMap;
use serde::Serialize;

pub(crate) fn add(total: &mut u64, amount: u64) {
    *total = total.saturating_add(amount);
}

/// Adds what was measured; the total stays `None` until something is.
pub(crate) fn add_measured(total: &mut Option<u64>, amount: Option<u64>) {
    if let Some(amount) = amount {
        add(total.get_or_insert(0), amount);
    }
}

pub(crate) fn sum(amounts: impl IntoIterator<Item = u64>) -> u64 {
    amounts.into_iter().fold(0, u64::saturating_add)
}

/// The sum of what was measured, if anything was.
pub(crate) fn sum_measured(amounts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    amounts.into_iter().flatten().reduce(u64::saturating_add)
}

/// `amount × part / whole`, rounded down.
pub(crate) fn scale(amount: u64, part: u64, whole: u64) -> u64 {
    let scaled = u128::from(amount) * u128::from(part) / u128::from(whole.max(1));
    scaled.try_into().unwrap_or(u64::MAX)
}

/// Some commands, and the device time of those that were timed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    pub(crate) count: u64,
    pub(crate) device_ns: Option<u64>,
    /// The variance of `device_ns`, going by how the commands of each site vary.
    pub(crate) variance: f64,
}

impl Work {
    /// The device time. That of no commands is 0, provided that any would have been timed.
    pub(crate) fn device_ns(self, timing_worked: bool) -> Option<u64> {
        self.device_ns.or((timing_worked && self.count == 0).then_some(0))
    }
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        add_measured(&mut self.device_ns, other.device_ns);
        self.variance += other.variance;
    }
}

/// A named part of some time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Share {
    /// A function's or a span's name.
    pub name: String,
    /// Its part.
    pub time_ns: u64,
    /// A function's source file.
    pub file: Option<String>,
    /// The line on which a function begins, where that tells it from others of its name.
    pub first_line: Option<u32>,
}

/// An amount for each key.
#[derive(Clone, Debug)]
pub(crate) struct Sums<K>(HashMap<K, u64>);

impl<K: Copy + Hash + Ord> Sums<K> {
    pub(crate) fn add(&mut self, key: K, amount: u64) {
        add(self.0.entry(key).or_default(), amount);
    }

    pub(crate) fn get(&self, key: K) -> u64 {
        self.0.get(&key).copied().unwrap_or(0)
    }

    pub(crate) fn total(&self) -> u64 {
        sum(self.0.values().copied())
    }

    /// Every key with its amount, largest first.
    pub(crate) fn ranked(&self) -> Vec<(K, u64)> {
        let mut sums: Vec<_> = self.0.iter().map(|(&key, &amount)| (key, amount)).collect();
        sums.sort_unstable_by_key(|&(key, amount)| (Reverse(amount), key));
        sums
    }

    /// Every key with its amount, in no order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (K, u64)> {
        self.0.iter().map(|(&key, &amount)| (key, amount))
    }

    pub(crate) fn largest(&self) -> Option<K> {
        self.ranked().first().map(|&(key, _)| key)
    }
}

impl<K> Default for Sums<K> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Copy + Hash + Ord> FromIterator<(K, u64)> for Sums<K> {
    fn from_iter<I: IntoIterator<Item = (K, u64)>>(amounts: I) -> Self {
        let mut sums = Self::default();
        amounts.into_iter().for_each(|(key, amount)| sums.add(key, amount));
        sums
    }
}

/// For each row, the position of the first row with the same key.
pub(crate) fn first_alike<'a, T, K: Hash + Eq>(
    rows: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<usize> {
    let mut firsts = HashMap::default();
    rows.iter().enumerate().map(|(index, row)| *firsts.entry(key(row)).or_insert(index)).collect()
}
