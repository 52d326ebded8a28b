//! The rows that say why a run's time changed: its findings, idle causes, calls and own functions.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::{Change, Rows, change::Measure, changes, namesakes::Namesakes};
use crate::{Cause, FunctionRow, Report, distribution::Noise, tally::add};

pub(super) fn findings(report: &Report) -> Rows<'_> {
    let rows = report.findings.iter();
    rows.map(|finding| ((finding.id, None), Measure::exact(Some(finding.cost_ns)))).collect()
}

/// Each cause, summed over the devices that were used. `off_cpu` is split where that is known.
pub(super) fn idle(report: &Report) -> Rows<'_> {
    let mut causes = BTreeMap::<_, u64>::new();
    let used = report.devices.iter().filter(|device| device.commands > 0);
    for idle in used.filter_map(|device| device.idle.as_ref()) {
        for part in &idle.parts {
            let mut rest_ns = part.time_ns;
            if matches!(part.cause, Cause::OffCpu | Cause::Unsampled) {
                for (name, time_ns) in
                    [("blocked", idle.blocked_ns), ("preempted", idle.preempted_ns)]
                {
                    let time_ns = time_ns.unwrap_or(0).min(rest_ns);
                    add(causes.entry((name, part.cause.id())).or_default(), time_ns);
                    rest_ns -= time_ns;
                }
            }
            let name = match part.cause {
                Cause::OffCpu if idle.blocked_ns.is_some() => Cause::REST_OF_OFF_CPU,
                cause => cause.describe(false),
            };
            add(causes.entry((name, part.cause.id())).or_default(), rest_ns);
        }
    }
    let causes = causes.into_iter().filter(|&(_, time_ns)| time_ns > 0);
    causes
        .map(|((name, id), time_ns)| ((name, Some(id.into())), Measure::exact(Some(time_ns))))
        .collect()
}

pub(super) fn calls(report: &Report) -> Rows<'_> {
    let rows = report.calls.iter().map(|row| {
        let measure = Measure {
            value: Some(row.total_ns),
            count: Some(row.count),
            noise: row.distribution.noise,
        };
        ((row.name.as_str(), Some(row.class.id().into())), measure)
    });
    rows.collect()
}

/// Blocked time counts only if both runs have it. Without CPU time in both, there are no rows.
pub(super) fn own_functions(before: &Report, after: &Report) -> Vec<Change> {
    let period_ns = |report: &Report| report.sampling.as_ref()?.period_ns;
    let (Some(before_period_ns), Some(after_period_ns)) = (period_ns(before), period_ns(after))
    else {
        return Vec::new();
    };
    let with_blocked = before.capabilities.blocked_stacks && after.capabilities.blocked_stacks;
    let namesakes =
        Namesakes::new([before, after].map(|run| run.functions.iter().filter(|it| it.is_own)));
    // Two builds of a program often have different names, so a module matters only between namesakes.
    let [sole_before, sole_after] = [before, after].map(sole_own_functions);
    let group = |function: &FunctionRow| {
        let successor =
            sole_after.get(&*function.name).filter(|_| sole_before.contains_key(&*function.name));
        namesakes.group(successor.unwrap_or(&function))
    };
    let measure = |function: &FunctionRow, period_ns: u64| {
        let samples = function.total_samples.unwrap_or(0);
        let blocked_ns = function.held_up_ns.filter(|_| with_blocked).unwrap_or(0);
        // Samples fall as in a Poisson process.
        let noise =
            Noise { variance: samples as f64 * (period_ns as f64).powi(2), ..Noise::default() };
        let time_ns = samples.saturating_mul(period_ns).saturating_add(blocked_ns);
        (function.is_own && time_ns > 0).then_some(Measure {
            value: Some(time_ns),
            count: None,
            noise,
        })
    };
    let [before, after] =
        [(before, before_period_ns), (after, after_period_ns)].map(|(report, period_ns)| {
            let rows = report.functions.iter().filter_map(|function| {
                let measure = measure(function, period_ns)?;
                Some(((function.name.as_str(), Some(group(function).into())), measure))
            });
            rows.collect()
        });
    changes(before, after)
}

/// The program's own functions whose names no other of those has.
fn sole_own_functions(report: &Report) -> HashMap<&str, &FunctionRow> {
    let by_name = report.functions.iter().filter(|it| it.is_own).into_group_map_by(|it| &*it.name);
    by_name
        .into_iter()
        .filter_map(|(name, all)| Some((name, all.into_iter().exactly_one().ok()?)))
        .collect()
}
