//! `host-bound`: a device has nothing to do while the host is busy with, or held up by, other things.
//!
//! The rule looks at each rank's busiest device, and at what the thread that it waited for was doing
//! outside builds, waits and enqueues. That counts if it is 30% of the device's steady state. Failing
//! that, it counts if start-up and winding down ran the program's code for half of the whole run.

mod culprits;

use crosscut_trace::{Class, Id, Site};
use foldhash::HashSet;
use itertools::Itertools;

use self::culprits::Verdict;
use super::{Evidence, Finding, LONG_START_UP_NS, Suspicion, least_ns};
use crate::{
    CallClass, Report,
    context::Context,
    host_time::HostTime,
    idle::{Period, Waiting},
    intervals::ThreadTimes,
    path::Scenario,
    sweep::Uncovered,
    tally::sum,
    thread_calls::CallKind,
    units::percent,
};

/// A device that the host holds up.
struct Starved<'a> {
    device: usize,
    period: &'a Period,
    cost_ns: u64,
    least_ns: u64,
    /// What the cost is a part of, and its name.
    whole: (u64, &'static str),
}

/// The names of the driver's other calls, such as allocations, that take their time again and again.
/// A call that is slow only once is a library starting up.
struct Habits<'a>(HashSet<&'a str>);

impl<'a> Habits<'a> {
    fn new(report: &'a Report) -> Self {
        let others = report.calls.iter().filter(|row| row.class == CallClass::Other);
        let repeated = others.filter(|row| row.distribution.max_ns < Some(row.total_ns / 4));
        Self(repeated.map(|row| row.name.as_str()).collect())
    }

    /// The time in them, by site.
    fn among(&self, context: &Context, host: &HostTime) -> impl Iterator<Item = (Id<Site>, u64)> {
        let trace = context.trace;
        host.calls.iter().filter(|&(site, _)| {
            let operation = &trace.operations[trace.sites[site].operation];
            operation.class == Class::Other && self.0.contains(operation.kind.as_str())
        })
    }
}

/// `waiting` has one for each device.
pub(super) fn find(context: &Context, waiting: &[Waiting], report: &Report) -> Option<Suspicion> {
    // Only the busiest device of each rank: a little-used second one is idle by design.
    let devices =
        report.devices.iter().enumerate().filter(|(_, row)| row.commands > 0 && row.idle.is_some());
    let busiest =
        devices.into_grouping_map_by(|(_, row)| row.rank).max_by_key(|_, (_, row)| row.busy_ns);
    let habits = Habits::new(report);
    let starved = busiest
        .into_values()
        .filter_map(|(device, _)| starved(context, &habits, device, &waiting[device]));
    let starved: Vec<_> = starved.sorted_by_key(|it| it.device).collect();
    let worst = starved.iter().max_by_key(|it| it.cost_ns)?;

    let (whole_ns, whole) = worst.whole;
    let rank = report.devices[worst.device].rank.filter(|_| report.ranks.is_some());
    let whose = rank.map_or_else(|| "The device".into(), |rank| format!("Rank {rank}'s device"));
    let Verdict { text, place, cure } =
        culprits::verdict(context, &habits, &worst.period.host, worst.cost_ns);
    let finding = Finding {
        id: "host-bound",
        message: format!(
            "{whose} waited for the host for {} of {whole}{text}.",
            percent(worst.cost_ns, whole_ns)
        ),
        cost_ns: sum(starved.iter().map(|it| it.cost_ns)),
        cure,
        place,
        evidence: Evidence::longest(&stalls(context, worst)),
    };
    let mut fix = Scenario::default();
    starved.iter().for_each(|it| fix.scale_work(context, stalls(context, it), 0.0));
    Some(Suspicion::new(finding, sum(starved.iter().map(|it| it.least_ns)), fix))
}

fn starved<'a>(
    context: &Context,
    habits: &Habits,
    device: usize,
    waiting: &'a Waiting,
) -> Option<Starved<'a>> {
    let run_ns = context.window.times.total_ns();
    let steady_ns = context.steady_times(device).total_ns();
    let stalled_ns = stalled_ns(context, habits, &waiting.steady.host);
    if stalled_ns >= least_ns(30, steady_ns) && stalled_ns >= least_ns(10, run_ns) {
        let (period, whole) = (&waiting.steady, (steady_ns, "its steady state"));
        return Some(Starved {
            device,
            period,
            cost_ns: stalled_ns,
            least_ns: least_ns(5, run_ns),
            whole,
        });
    }
    // In start-up and winding down, only time on a CPU is surely the program's.
    let period = &waiting.whole;
    let cost_ns = period.host.running.as_ref()?.code_ns;
    let whole = (run_ns, "the run, mostly in start-up or winding down");
    let starved = Starved { device, period, cost_ns, least_ns: least_ns(25, run_ns), whole };
    (cost_ns >= least_ns(50, run_ns).max(LONG_START_UP_NS)).then_some(starved)
}

/// The idle time that is the host's own fault.
fn stalled_ns(context: &Context, habits: &Habits, host: &HostTime) -> u64 {
    let own_ns = match &host.running {
        None => host.own_ns,
        // A rank that waits in MPI yields its CPU there too, and that is another rank's fault.
        Some(running) if running.mpi_ns > running.code_ns.max(host.own_ns / 100) => running.code_ns,
        Some(running) => host.own_ns - running.driver_ns - running.mpi_ns,
    };
    own_ns + sum(habits.among(context, host).map(|(_, time_ns)| time_ns))
}

/// The times in which the device was idle, and the thread that it waited for neither built nor enqueued.
fn stalls(context: &Context, starved: &Starved) -> ThreadTimes {
    let owners = starved.period.owners.iter().map(|(&thread, times)| {
        let calls = [CallKind::Build, CallKind::Enqueue].map(|kind| context.calls.of(thread, kind));
        (
            thread,
            Uncovered::new(times, calls.into_iter().chain([&context.busy[starved.device]]))
                .collect(),
        )
    });
    owners.collect()
}
