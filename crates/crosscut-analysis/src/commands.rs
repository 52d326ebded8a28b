//! Totals by kind of command or call.

use std::{cmp::Reverse, collections::BTreeMap, mem};

use crosscut_trace::{Call, Class, Id, Operation, Trace};
use serde::Serialize;

use crate::{
    Distribution, Spread,
    canonical::Canonical,
    context::Context,
    durations::Durations,
    tally::{Sums, add},
    totals::Totals,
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
    /// What they do, in terms that hold for any device API.
    pub class: CommandClass,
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
    /// The host's time in the enqueue calls of those that had their own. In JSON it is `enqueue_ns`.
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

/// What a command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CommandClass {
    /// It computes.
    Kernel,
    /// It reads, writes, copies, fills, maps or migrates memory.
    Transfer,
    /// It is a kernel that only exchanges data with other devices, and may wait for them.
    Communication,
    /// It does something else, as a marker does.
    Other,
}

impl CommandClass {
    fn of(operation: &Operation) -> Self {
        match operation.class {
            Class::Kernel => Self::Kernel,
            Class::Transfer => Self::Transfer,
            Class::Communication => Self::Communication,
            _ => Self::Other,
        }
    }
}

/// All the host's calls of one name, such as its waits.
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

/// `durations` has the device times of each canonical operation.
pub(crate) fn commands(context: &Context, mut durations: Vec<Durations>) -> Vec<CommandRow> {
    let trace = context.trace;
    let mut groups = BTreeMap::<Id<Operation>, Group>::new();
    for (site, totals) in context.sites() {
        let group = groups.entry(context.canonical.operation(site)).or_default();
        group.totals.merge(totals);
        context.ranks.charge(&mut group.by_rank, site.thread, totals.work.device_ns.unwrap_or(0));
    }
    let row = |(id, Group { totals, by_rank }): (Id<Operation>, Group)| CommandRow {
        name: trace.operations[id].name().into(),
        kind: trace.operations[id].kind.clone(),
        class: CommandClass::of(&trace.operations[id]),
        count: totals.work.count,
        failed: totals.failed,
        untimed: totals.untimed,
        device_ns: totals.work.device_ns,
        distribution: Distribution::of(mem::take(&mut durations[id.index()])),
        enqueue_ns: totals.enqueue_ns.unwrap_or(0),
        measured_enqueue_ns: totals.enqueue_ns,
        queued_ns: totals.queued_ns,
        submitted_ns: totals.submitted_ns,
        bytes: totals.bytes,
        across_ranks: totals.work.device_ns.and_then(|_| context.ranks.spread(&by_rank)),
    };
    let mut rows: Vec<_> = groups.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse((row.device_ns, row.count)));
    rows
}

/// The calls so far, by canonical operation.
#[derive(Default)]
pub(crate) struct CallTotals(BTreeMap<Id<Operation>, CallGroup>);

#[derive(Default)]
struct CallGroup {
    total_ns: u64,
    durations: Durations,
}

impl CallTotals {
    pub(crate) fn add(&mut self, trace: &Trace, canonical: &Canonical, call: &Call) {
        let group = self.0.entry(canonical.operation(&trace.sites[call.site])).or_default();
        let length_ns = call.end_ns.saturating_sub(call.start_ns);
        add(&mut group.total_ns, length_ns);
        group.durations.push(length_ns);
    }

    pub(crate) fn into_rows(self, trace: &Trace) -> Vec<CallRow> {
        let row = |(id, CallGroup { total_ns, durations }): (Id<Operation>, CallGroup)| CallRow {
            name: trace.operations[id].kind.clone(),
            count: durations.count(),
            total_ns,
            distribution: Distribution::of(durations),
        };
        let mut rows: Vec<_> = self.0.into_iter().map(row).collect();
        rows.sort_by_key(|row| Reverse(row.total_ns));
        rows
    }
}
