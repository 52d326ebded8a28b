//! Totals by counter.

use crosscut_trace::Counter;
use itertools::Itertools;
use serde::Serialize;

use crate::{
    Spread,
    context::Context,
    tally::{Sums, sum},
};

/// All counters of one name.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CounterRow {
    /// The name that the user gave.
    pub name: String,
    /// The count; in a merged trace, over all ranks.
    pub total: Option<u64>,
    /// What counted it: `perf_event` or `papi`.
    pub source: String,
    /// Why it could not be counted, and the cure.
    pub unavailable: Option<String>,
    /// Whether the total is scaled or interpolated.
    pub estimated: bool,
    /// How the count varies between ranks.
    pub across_ranks: Option<Spread>,
}

/// One counter divided by another.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Ratio {
    /// `instructions per cycle`, or a name that ends in `miss rate`.
    pub name: &'static str,
    /// The quotient. A rate lies between 0 and 1.
    pub value: f64,
}

/// Each ratio, with the names of its dividend and of its divisor.
const RATIOS: [(&str, &[&str], &[&str]); 8] = [
    (
        "instructions per cycle",
        &["instructions", "PAPI_TOT_INS"],
        &["cycles", "cpu-cycles", "PAPI_TOT_CYC"],
    ),
    ("cache miss rate", &["cache-misses"], &["cache-references"]),
    (
        "branch miss rate",
        &["branch-misses", "PAPI_BR_MSP"],
        &["branches", "branch-instructions", "PAPI_BR_INS"],
    ),
    ("L1 load miss rate", &["L1-dcache-load-misses"], &["L1-dcache-loads"]),
    ("L1 data miss rate", &["PAPI_L1_DCM"], &["PAPI_L1_DCA"]),
    ("L2 data miss rate", &["PAPI_L2_DCM"], &["PAPI_L2_DCA"]),
    ("last-level load miss rate", &["LLC-load-misses"], &["LLC-loads"]),
    ("data TLB load miss rate", &["dTLB-load-misses"], &["dTLB-loads"]),
];

pub(crate) fn counters(context: &Context) -> Vec<CounterRow> {
    let all = context.trace.counters.rows();
    let row = |first: &Counter| {
        let alike = || all.iter().filter(|counter| counter.name == first.name);
        // A sum without one rank would pass for the whole.
        let total = alike().map(|counter| counter.total).collect::<Option<Vec<_>>>().map(sum);
        let by_rank: Sums<usize> = alike()
            .filter_map(|counter| context.ranks.of_process(counter.process).zip(counter.total))
            .collect();
        CounterRow {
            name: first.name.clone(),
            total,
            source: first.source.clone(),
            unavailable: alike().find_map(|counter| counter.unavailable.clone()),
            estimated: alike().any(|counter| counter.estimated),
            across_ranks: total.and_then(|_| context.ranks.spread(&by_rank)),
        }
    };
    all.iter().unique_by(|counter| &counter.name).map(row).collect()
}

pub(crate) fn ratios(counters: &[CounterRow]) -> Vec<Ratio> {
    let total = |names: &[&str]| {
        counters.iter().filter(|row| names.contains(&row.name.as_str())).find_map(|row| row.total)
    };
    let ratio = |(name, dividend, divisor)| {
        let divisor = total(divisor).filter(|&total| total > 0)?;
        Some(Ratio { name, value: total(dividend)? as f64 / divisor as f64 })
    };
    RATIOS.into_iter().filter_map(ratio).collect()
}
