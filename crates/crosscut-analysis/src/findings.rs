//! Names the problems worth fixing. Each module holds one rule.
//!
//! A rule measures the time that its fault explains, and says what fixing the fault would change.
//! That change is then [replayed](crate::path). The finding's cost is the wall time that it saves, or
//! the explained time if that is less. A fault that is hidden behind other work so comes to nothing,
//! and is dropped.

mod blocking_copy;
mod build_bound;
mod example;
mod exposed_communication;
mod host_bound;
mod rank_imbalance;
mod repeated_build;
mod sync_after_launch;
mod tiny_kernels;
mod transfer_bound;

use std::cmp::Reverse;

use crosscut_trace::{Id, Process};
use itertools::Itertools;
use serde::Serialize;

use self::example::Evidence;
pub use self::example::Example;
pub(crate) use self::{
    blocking_copy::{BlockingCopies, BlockingCopyFinder},
    repeated_build::RepeatedBuilds,
    sync_after_launch::{RoundTripFinder, RoundTrips, WaitsByThread},
    tiny_kernels::TinyKernels,
};
use crate::{
    Place, Report,
    context::Context,
    idle::Waiting,
    intervals::{Intervals, ThreadTimes},
    overlap::Exposure,
    path::{Saving, Scenario},
    sweep::Uncovered,
    tally::sum,
};

/// The most that is charged to one launch. A longer delay is the driver compiling, as PoCL does at
/// a first launch, or a thread that lost its CPU.
const LONGEST_LAUNCH_NS: u64 = 1_000_000;

/// Nothing is raised for less than this.
const LEAST_COST_NS: u64 = 1_000_000;

/// Every run starts up. Doing so is no fault unless it takes this long, and half of the run.
const LONG_START_UP_NS: u64 = 500_000_000;

/// The most characters of a kernel's name that a message gives.
const KERNEL_WIDTH: usize = 80;

/// A problem, with its cost and its cure.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Which problem it is, such as `sync-after-every-launch`.
    pub id: &'static str,
    /// What was measured and where.
    pub message: String,
    /// The wall time that fixing it would save; in a merged trace, the mean over the ranks. Findings
    /// can overlap.
    pub cost_ns: u64,
    /// What usually fixes it.
    pub cure: &'static str,
    /// Where most of it comes from.
    #[serde(flatten)]
    pub place: Place,
    #[serde(skip)]
    evidence: Option<Evidence>,
}

/// A finding whose cost is still the time that it explains, summed over the ranks.
pub(crate) struct Suspicion {
    finding: Finding,
    /// What it must cost to be worth raising, summed in the same way.
    least_ns: u64,
    /// The run with the fault fixed.
    pub(crate) fix: Scenario,
    /// If the fix's replay cannot be trusted to bound the cost, what to add where it saves far less.
    caution: Option<&'static str>,
}

impl Suspicion {
    fn new(finding: Finding, least_ns: u64, fix: Scenario) -> Self {
        Self { finding, least_ns, fix, caution: None }
    }
}

/// What the rules gathered as calls and commands went by.
pub(crate) struct Patterns {
    pub(crate) repeated_builds: RepeatedBuilds,
    pub(crate) tiny_kernels: TinyKernels,
    pub(crate) round_trips: Vec<RoundTrips>,
    pub(crate) blocking_copies: BlockingCopies,
    pub(crate) exposure: Exposure,
}

/// `waiting` has one for each device.
pub(crate) fn suspect(
    context: &Context,
    patterns: &Patterns,
    waiting: &[Waiting],
    report: &Report,
) -> Vec<Suspicion> {
    let mut found = Vec::from_iter(exposed_communication::find(context, &patterns.exposure));
    found.extend(transfer_bound::find(context, &patterns.exposure, report));
    if report.capabilities.host_calls {
        found.extend(sync_after_launch::find(context, &patterns.round_trips));
        found.extend(tiny_kernels::find(context, &patterns.tiny_kernels));
        found.extend(blocking_copy::find(context, &patterns.blocking_copies));
        found.extend(repeated_build::find(context, &patterns.repeated_builds));
        found.extend(build_bound::find(context, &patterns.repeated_builds));
        found.extend(host_bound::find(context, waiting, report));
    }
    found
}

/// `savings` has what each suspicion's fix saves, if the trace can be replayed.
pub(crate) fn confirm(
    context: &Context,
    suspicions: Vec<Suspicion>,
    savings: Option<&[Saving]>,
    report: &Report,
) -> Vec<Finding> {
    let ranks = if report.ranks.is_some() { context.ranks.numbers.len() as u64 } else { 1 };
    let mut findings = Vec::new();
    for (index, Suspicion { mut finding, least_ns, caution, .. }) in
        suspicions.into_iter().enumerate()
    {
        let saved_ns =
            savings.map_or(u64::MAX, |savings| savings[index].mean_ns.try_into().unwrap_or(0));
        finding.cost_ns /= ranks;
        match caution {
            None => finding.cost_ns = finding.cost_ns.min(saved_ns),
            Some(caution) if saved_ns < finding.cost_ns / 2 => {
                finding.message += &format!(" {caution}")
            }
            Some(_) => {}
        }
        if finding.cost_ns >= least_ns / ranks {
            findings.push(finding);
        }
    }
    findings.extend(rank_imbalance::find(context, report));
    findings.sort_by_key(|finding| Reverse(finding.cost_ns));
    findings
}

/// The least cost that is worth anyone's attention: a millisecond, and `percent` of `whole_ns`.
fn least_ns(percent: u64, whole_ns: u64) -> u64 {
    LEAST_COST_NS.max(whole_ns / 100 * percent)
}

/// The length of each device's steady state, summed. Start-up would dilute a cost that grows with
/// the length of the job.
fn steady_ns(context: &Context) -> u64 {
    sum((0..context.busy.len()).map(|device| context.steady_times(device).total_ns()))
}

/// The part of `times` in which a device ran nothing. What a narrowed report leaves out counts as running.
fn idle_ns(context: &Context, device: usize, times: &Intervals) -> u64 {
    let running = [&context.busy[device]].into_iter().chain(context.window.other_work.get(device));
    Uncovered::new(times, running).total_ns()
}

/// The idle time in each device's steady state, apart from building, summed.
fn steady_idle_ns(context: &Context) -> u64 {
    sum(context.start_ups.iter().enumerate().map(|(device, start_up)| {
        idle_ns(
            context,
            device,
            &context.steady_times(device).within(&start_up.building.complement()),
        )
    }))
}

/// The part of some threads' times in which their rank's busiest device ran nothing. Threads of
/// one rank count once where they overlap, and ranks are summed.
fn idle_during(context: &Context, times: &ThreadTimes) -> u64 {
    let trace = context.trace;
    let rank_of = |process: Id<Process>| trace.processes[process].rank;
    let by_rank =
        times.iter().into_group_map_by(|&(&thread, _)| rank_of(trace.threads[thread].process));
    let devices = trace.queues.rows().iter().into_grouping_map_by(|queue| rank_of(queue.process));
    let busiest = devices.max_by_key(|_, queue| context.busy[queue.device.index()].total_ns());
    sum(by_rank.into_iter().map(|(rank, threads)| {
        let times = Intervals::union(threads.into_iter().map(|(_, times)| times));
        busiest
            .get(&rank)
            .map_or(times.total_ns(), |queue| idle_ns(context, queue.device.index(), &times))
    }))
}
