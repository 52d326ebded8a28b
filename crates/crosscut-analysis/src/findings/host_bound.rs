//! `host-bound`: a device has nothing to do while the host runs the program's code.
//!
//! The cost is the [stall](crate::idle) of each rank's busiest device. It counts if it is 30% of the
//! time from that device's first command to its last. Failing that, it counts if the program's code
//! ran for half of the whole run while the device idled, as with a slow start-up.

use crosscut_trace::{Function, Id};
use itertools::Itertools;

use super::{Finding, Place, matters};
use crate::{
    Cause, Idle, Report,
    context::Context,
    idle::Stall,
    intervals::Intervals,
    names,
    tally::sum,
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
        (context.window.times.total_ns(), super::working_time(context, busy));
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
    let span = stall.spans.ranked().into_iter().next().filter(|&(_, ns)| ns >= cost_ns / 2);
    let span = span.map(|(label, _)| trace.labels[label].name.clone());
    let under = Place { span: span.clone(), ..Place::default() };
    let Some(running) = &stall.running else {
        return (under.to_string(), under);
    };
    let place_of = |function: Id<Function>| {
        let ends_there = |&(stack, _): &_| {
            context.canonical.function(trace.stacks.frame(stack).function) == function
        };
        match running.stacks.ranked().into_iter().find(ends_there) {
            Some((stack, _)) => Place::new(context, Some(stack), None),
            None => {
                Place { function: Some(trace.functions[function].name.clone()), ..Place::default() }
            }
        }
    };
    let mut top = running.functions.ranked();
    top.truncate(3);
    top.retain(|&(_, ns)| ns >= (running.code_ns / 10).max(cost_ns / 50));
    let mut parts: Vec<_> = top.iter().map(|&(f, ns)| (ns, place_of(f).to_string())).collect();
    let in_kernel = trace.run.sampling.as_ref().is_some_and(|sampling| sampling.includes_kernel);
    let off_cpu_ns = cost_ns.saturating_sub(running.code_ns);
    if off_cpu_ns >= cost_ns / 4 {
        parts.push((off_cpu_ns, format!(" {}", Cause::OffCpu.describe(in_kernel))));
    }
    if top.is_empty()
        && running.code_ns >= cost_ns / 20
        && let Some(function) = running.functions.largest()
    {
        let name = names::short(&trace.functions[function].name);
        parts.push((running.code_ns, format!(" in many functions, led by {name}")));
    }
    let parts =
        parts.iter().sorted().rev().map(|(ns, what)| format!("{}{what}", time(*ns))).join(", ");
    let place = top.first().map(|&(function, _)| place_of(function)).unwrap_or_default();
    let text = if parts.is_empty() { under.to_string() } else { format!("{under}: {parts}") };
    (text, Place { span, ..place })
}
