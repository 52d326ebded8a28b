//! Totals by call of the device API.

use std::{cmp::Reverse, collections::BTreeMap};

use crosscut_trace::{Call, Class, Id, Operation, Site, Trace};
use itertools::Itertools;
use serde::Serialize;

use crate::{
    Distribution, Place,
    canonical::Canonical,
    context::Context,
    durations::Durations,
    tally::{Sums, add_measured, sum},
};

/// All the host's calls of one name, such as its waits.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CallRow {
    /// The call, such as `clFinish`.
    pub name: String,
    /// What they do, at the place where most of the time was spent.
    pub class: CallClass,
    /// How many there were.
    pub count: u64,
    /// The host's time in them.
    pub total_ns: u64,
    /// How that time varies between calls.
    #[serde(flatten)]
    pub distribution: Distribution,
    /// The bytes that they copied without a command, at the `detailed` verbosity.
    pub bytes: Option<u64>,
    /// Where most of the time was spent.
    #[serde(flatten)]
    pub place: Place,
}

/// What a call of the device API does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallClass {
    /// It waits for the device.
    Wait,
    /// It compiles, links or loads device code.
    Build,
    /// It enqueues commands.
    Launch,
    /// It copies data without a command.
    Transfer,
    /// It does something else, such as allocating.
    Other,
}

/// Some of the time in the calls of one name at one place.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CallSite {
    /// The call.
    pub name: String,
    /// What it does.
    pub class: CallClass,
    /// The time.
    pub time_ns: u64,
    /// The place. Its caller and span are those that have most of the time.
    #[serde(flatten)]
    pub place: Place,
}

impl CallClass {
    /// Its name in JSON.
    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::Wait => "wait",
            Self::Build => "build",
            Self::Launch => "launch",
            Self::Transfer => "transfer",
            Self::Other => "other",
        }
    }

    fn of(operation: &Operation) -> Self {
        match operation.class {
            Class::Wait => Self::Wait,
            Class::Build => Self::Build,
            Class::Launch => Self::Launch,
            Class::Transfer => Self::Transfer,
            _ => Self::Other,
        }
    }
}

/// The calls so far, by canonical operation.
#[derive(Default)]
pub(crate) struct CallTotals(BTreeMap<Id<Operation>, CallGroup>);

#[derive(Default)]
struct CallGroup {
    by_site: Sums<Id<Site>>,
    durations: Durations,
    bytes: Option<u64>,
}

impl CallTotals {
    pub(crate) fn add(&mut self, trace: &Trace, canonical: &Canonical, call: &Call) {
        let group = self.0.entry(canonical.operation(&trace.sites[call.site])).or_default();
        let length_ns = call.end_ns.saturating_sub(call.start_ns);
        group.by_site.add(call.site, length_ns);
        group.durations.push(length_ns);
        add_measured(&mut group.bytes, call.detail.and_then(|id| trace.details[id].bytes));
    }

    pub(crate) fn into_rows(self, context: &Context) -> Vec<CallRow> {
        let row = |(id, CallGroup { by_site, durations, bytes }): (Id<Operation>, CallGroup)| {
            let costliest = by_place(context, by_site.iter()).into_iter().next();
            let operation = &context.trace.operations[id];
            // A CUDA copy is a wait where it blocks, and otherwise a launch.
            let class = costliest.as_ref().map_or(CallClass::of(operation), |site| site.class);
            CallRow {
                name: operation.kind.clone(),
                class,
                count: durations.count(),
                total_ns: by_site.total(),
                distribution: Distribution::of(durations),
                bytes,
                place: costliest.map(|site| site.place).unwrap_or_default(),
            }
        };
        let mut rows: Vec<_> = self.0.into_iter().map(row).collect();
        rows.sort_by_key(|row| Reverse(row.total_ns));
        rows
    }
}

/// One row for each call and line of the program's. Without such a line, the span sets them apart.
pub(crate) fn by_place(
    context: &Context,
    times: impl Iterator<Item = (Id<Site>, u64)>,
) -> Vec<CallSite> {
    let trace = context.trace;
    let key = |&(site, _): &(Id<Site>, u64)| {
        let Site { operation, stack, scope, .. } = trace.sites[site];
        (operation, context.line_or_span(stack, scope))
    };
    let largest_first = times.collect::<Sums<_>>().ranked();
    let groups = largest_first.into_iter().into_group_map_by(key);
    let row = |sites: Vec<(Id<Site>, u64)>| {
        let site = &trace.sites[sites[0].0];
        CallSite {
            name: trace.operations[site.operation].kind.clone(),
            class: CallClass::of(&trace.operations[site.operation]),
            time_ns: sum(sites.iter().map(|&(_, ns)| ns)),
            place: Place::of(context, site),
        }
    };
    let groups = groups.into_values().sorted_by_key(|sites| sites[0].0);
    groups.map(row).sorted_by_key(|row| Reverse(row.time_ns)).collect()
}
