//! `host-bound`: a device has nothing to do while the host runs the program's code.
//!
//! The cost is the [stall](crate::idle) of each rank's busiest device. It counts if it is 30% of the
//! time from that device's first command to its last. Failing that, it counts if the program's code
//! ran for half of the whole run while the device idled, as with a slow start-up.

use std::{cmp::Reverse, num::Saturating};

use crosscut_trace::{Function, Id, Label};
use itertools::Itertools;

use super::{Finding, Place, matters};
use crate::{
    Cause, Idle, Report,
    context::Context,
    idle::{ByCode, Stall},
    intervals::Intervals,
    tally::{Sums, sum},
    tree,
    units::{percent, time},
};

/// A device that the host holds up.
struct Starved<'a> {
    rank: Option<u32>,
    stall: &'a Stall,
    cost_ns: u64,
    /// What the cost is a part of, and its name.
    whole: (u64, &'static str),
}

pub(super) fn find(context: &Context, report: &Report) -> Option<Finding> {
    // Only the busiest device of each rank: a little-used second one is idle by design.
    let devices = report.devices.iter().zip(&context.busy).filter(|(row, _)| row.commands > 0);
    let busiest = devices.into_grouping_map_by(|(row, _)| row.rank).max_by_key(|_, d| d.0.busy_ns);
    let starved: Vec<_> = (busiest.into_values())
        .filter_map(|(row, busy)| starved(context, row.rank, row.idle.as_ref()?, busy))
        .collect();
    let worst = starved.iter().max_by_key(|device| (device.cost_ns, device.rank))?;

    let (whole_ns, whole) = worst.whole;
    let rank = worst.rank.filter(|_| report.ranks.is_some());
    let whose = rank.map_or_else(|| "The device".into(), |rank| format!("Rank {rank}'s device"));
    let (culprits, place) = culprits(context, worst);
    Some(Finding {
        id: "host-bound",
        message: format!(
            "{whose} waited for the host for {} of {whole}{culprits}.",
            percent(worst.cost_ns, whole_ns)
        ),
        cost_ns: sum(starved.iter().map(|device| device.cost_ns)),
        cure: "Speed that host work up, move it to the device, or enqueue the next batch before doing it.",
        place,
    })
}

fn starved<'a>(
    context: &Context,
    rank: Option<u32>,
    idle: &'a Idle,
    busy: &Intervals,
) -> Option<Starved<'a>> {
    let (run_ns, working_ns) =
        (context.window.times.total_ns(), super::working_time(context, busy).total_ns());
    let at_work_ns = match &idle.stall_at_work.running {
        None => idle.stall_at_work.total_ns,
        // A rank that waits in MPI yields its CPU there too, and that is another rank's fault.
        Some(running)
            if running.mpi_ns > running.code_ns.max(idle.stall_at_work.total_ns / 100) =>
        {
            running.code_ns
        }
        Some(running) => idle.stall_at_work.total_ns - running.driver_ns - running.mpi_ns,
    };
    // Before the first command and after the last, only time on a CPU is surely the program's.
    let code_ns = idle.stall.running.as_ref().map_or(0, |running| running.code_ns);
    if matters(at_work_ns, 30, working_ns) && matters(at_work_ns, 10, run_ns) {
        let whole = (working_ns, "the time from its first command to its last");
        Some(Starved { rank, stall: &idle.stall_at_work, cost_ns: at_work_ns, whole })
    } else {
        let whole = (run_ns, "the run, mostly before its first command or after its last");
        let starved = Starved { rank, stall: &idle.stall, cost_ns: code_ns, whole };
        matters(code_ns, 50, run_ns).then_some(starved)
    }
}

/// The end of the sentence, and the place that is most to blame.
fn culprits(context: &Context, &Starved { stall, cost_ns, .. }: &Starved) -> (String, Place) {
    let trace = context.trace;
    let span = innermost_span_with(context, stall, cost_ns / 2);
    let span = span.map(|label| trace.labels[label].name.clone());
    let under = Place { span: span.clone(), ..Place::default() };
    let code = stall.code();
    let code_ns = stall.running.as_ref().map_or(code.functions.total(), |it| it.code_ns);

    let mut top = code.functions.ranked();
    top.truncate(3);
    top.retain(|&(_, ns)| ns >= (code_ns / 10).max(cost_ns / 50));
    let place_of = |function| place_of(context, code, function);
    let mut parts: Vec<_> = top.iter().map(|&(f, ns)| (ns, place_of(f).to_string())).collect();
    let off_cpu_ns = cost_ns.saturating_sub(code_ns);
    if stall.running.is_some() && off_cpu_ns >= cost_ns / 4 {
        let in_kernel = trace.run.sampling.as_ref().is_some_and(|it| it.includes_kernel);
        parts.push((off_cpu_ns, format!(" {}", Cause::OffCpu.describe(in_kernel))));
    }
    if top.is_empty()
        && code_ns >= cost_ns / 20
        && let Some(function) = code.functions.largest()
    {
        let leader = place_of(function).code().unwrap_or_default();
        parts.push((code_ns, format!(" in many functions, led by {leader}")));
    }

    let parts =
        parts.iter().sorted().rev().map(|(ns, what)| format!("{}{what}", time(*ns))).join(", ");
    let place = top.first().map(|&(function, _)| place_of(function)).unwrap_or_default();
    let text = if parts.is_empty() { under.to_string() } else { format!("{under}: {parts}") };
    (text, Place { span, ..place })
}

/// The place in `function` that has most of the time.
fn place_of(context: &Context, code: &ByCode, function: Id<Function>) -> Place {
    let trace = context.trace;
    let ends_there = |&(stack, _): &_| {
        context.canonical.function(trace.stacks.frame(stack).function) == function
    };
    match code.stacks.ranked().into_iter().find(ends_there) {
        Some((stack, _)) => Place::new(context, Some(stack), None),
        None => {
            Place { function: Some(trace.functions[function].name.clone()), ..Place::default() }
        }
    }
}

/// Of the spans that were open for `least_ns` of a stall, the one that was open least. A data
/// loader's span is seldom innermost, since the operators that it calls are spans too.
fn innermost_span_with(context: &Context, stall: &Stall, least_ns: u64) -> Option<Id<Label>> {
    let scopes = &context.trace.scopes;
    let mut beneath: Vec<_> =
        scopes.iter().map(|(id, ..)| Saturating(stall.scopes.get(id))).collect();
    tree::accumulate(scopes, &mut beneath);
    let key = |&label: &_| context.canonical.label(label);
    let outermost = tree::outermost(scopes, context.trace.labels.len(), |it| key(it).index());
    let counted =
        || scopes.iter().filter(|(id, ..)| outermost[id.index()] && beneath[id.index()].0 > 0);
    let labels: Sums<_> =
        counted().map(|(id, _, label)| (key(label), beneath[id.index()].0)).collect();

    // A scope comes after its parent, which settles a tie for the inner one.
    let candidates =
        counted().map(|(id, _, label)| (labels.get(key(label)), Reverse(id), key(label)));
    candidates.filter(|&(open_ns, ..)| open_ns >= least_ns).min().map(|(.., label)| label)
}
