//! Totals by kind of command.

use std::{cmp::Reverse, collections::BTreeMap, mem};

use crosscut_trace::{Class, Id, Operation};
use serde::Serialize;

use crate::{
    Distribution, LaunchSize, Spread, context::Context, durations::Durations,
    like_launches::LikeLaunches, tally::Sums, totals::Totals,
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
    /// The wall time that would be saved if they took no time. Only the costliest few have it.
    pub gain_ns: Option<u64>,
    /// The timed ones by the size of their launch, at the `detailed` verbosity.
    pub sizes: Vec<LaunchSize>,
    #[serde(skip)]
    pub(crate) operation: Id<Operation>,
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

#[derive(Default)]
struct Group {
    totals: Totals,
    by_rank: Sums<usize>,
}

/// `durations` has the device times of each canonical operation.
pub(crate) fn commands(
    context: &Context,
    mut durations: Vec<Durations>,
    like_launches: LikeLaunches,
) -> Vec<CommandRow> {
    let trace = context.trace;
    let mut sizes = like_launches.by_size(trace, &context.canonical);
    let variances = like_launches.variances(trace, &context.canonical);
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
        distribution: Distribution::of(mem::take(&mut durations[id.index()]))
            .with_variance_below(variances[id.index()]),
        enqueue_ns: totals.enqueue_ns.unwrap_or(0),
        measured_enqueue_ns: totals.enqueue_ns,
        queued_ns: totals.queued_ns,
        submitted_ns: totals.submitted_ns,
        bytes: totals.bytes,
        across_ranks: totals.work.device_ns.and_then(|_| context.ranks.spread(&by_rank)),
        gain_ns: None,
        sizes: sizes.remove(&id).unwrap_or_default(),
        operation: id,
    };
    let mut rows: Vec<_> = groups.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse((row.device_ns, row.count)));
    rows
}
