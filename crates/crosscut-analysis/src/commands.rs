//! Totals by kind of command or call.

use std::{cmp::Reverse, collections::BTreeMap};

use crosscut_trace::{Id, Operation, Origin, Outcome};
use serde::Serialize;

use crate::{
    Distribution, Spread,
    study::{Study, Totals},
    tally::{Sums, sum},
};

/// All commands of one name and type.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CommandRow {
    /// The kernel's name, or else the type.
    pub name: String,
    /// The type, such as `NDRANGE_KERNEL`.
    #[serde(rename = "type")]
    pub kind: String,
    /// How many there were, failed and untimed ones included.
    pub count: u64,
    /// How many the device gave up.
    pub failed: u64,
    /// How many have no times.
    pub untimed: u64,
    /// The time from START to END, summed.
    pub device_ns: Option<u64>,
    /// How that time varies between commands.
    #[serde(flatten)]
    pub distribution: Distribution,
    /// The host's time in the enqueue calls, or 0 if that was not measured.
    #[serde(skip)]
    pub enqueue_ns: u64,
    /// The host's time in the enqueue calls. In JSON it is `enqueue_ns`.
    #[serde(rename = "enqueue_ns")]
    pub measured_enqueue_ns: Option<u64>,
    /// The time from QUEUED to SUBMIT, summed.
    pub queued_ns: Option<u64>,
    /// The time from SUBMIT to START, summed.
    pub submitted_ns: Option<u64>,
    /// The bytes that the timed ones moved, at the `detailed` verbosity.
    pub bytes: Option<u64>,
    /// How `device_ns` varies between ranks.
    pub across_ranks: Option<Spread>,
}

/// All the host's waits or builds of one name.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CallRow {
    /// The call, such as `clFinish`.
    pub name: String,
    /// How many there were.
    pub count: u64,
    /// The host's time in them.
    pub total_ns: u64,
    /// How that time varies between calls.
    #[serde(flatten)]
    pub distribution: Distribution,
}

#[derive(Default)]
struct Group {
    totals: Totals,
    by_rank: Sums<usize>,
}

pub(crate) fn commands(study: &Study) -> Vec<CommandRow> {
    let trace = study.trace;
    let mut groups = BTreeMap::<Id<Operation>, Group>::new();
    for (site, totals) in study.sites() {
        let group = groups.entry(study.operation(site)).or_default();
        group.totals.merge(totals);
        study.ranks.charge(&mut group.by_rank, site.thread, totals.work.device_ns.unwrap_or(0));
    }
    let mut durations = vec![Vec::new(); trace.operations.len()];
    for command in trace.events.commands.iter() {
        if let Outcome::Timed(at) = command.outcome {
            let operation = study.operation(&trace.sites[command.site]);
            durations[operation.index()].push(at.end_ns.saturating_sub(at.start_ns));
        }
    }
    let row = |(id, Group { totals, by_rank }): (Id<Operation>, Group)| CommandRow {
        name: trace.operations[id].name().into(),
        kind: trace.operations[id].kind.clone(),
        count: totals.work.count,
        failed: totals.failed,
        untimed: totals.untimed,
        device_ns: totals.work.device_ns,
        distribution: Distribution::of(std::mem::take(&mut durations[id.index()])),
        enqueue_ns: totals.enqueue_ns,
        measured_enqueue_ns: (trace.run.origin != Origin::Imported || totals.enqueue_ns > 0)
            .then_some(totals.enqueue_ns),
        queued_ns: totals.queued_ns,
        submitted_ns: totals.submitted_ns,
        bytes: totals.bytes,
        across_ranks: totals.work.device_ns.and_then(|_| study.ranks.spread(&by_rank)),
    };
    let mut rows: Vec<_> = groups.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse((row.device_ns, row.count)));
    rows
}

pub(crate) fn calls(study: &Study) -> Vec<CallRow> {
    let trace = study.trace;
    let mut durations = BTreeMap::<Id<Operation>, Vec<u64>>::new();
    for call in trace.events.calls.iter() {
        let alike = durations.entry(study.operation(&trace.sites[call.site])).or_default();
        alike.push(call.end_ns.saturating_sub(call.start_ns));
    }
    let row = |(id, durations): (Id<Operation>, Vec<u64>)| CallRow {
        name: trace.operations[id].kind.clone(),
        count: durations.len() as u64,
        total_ns: sum(durations.iter().copied()),
        distribution: Distribution::of(durations),
    };
    let mut rows: Vec<_> = durations.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse(row.total_ns));
    rows
}
