//! Splits each device's idle time by what the host was doing.

mod host;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use crosscut_trace::{Function, Id, Label, Thread};
use serde::Serialize;

use self::host::{Host, Running};
use crate::{
    Share,
    intervals::Intervals,
    self_time,
    study::{Study, device_of},
    tally::Sums,
};

/// What the host was doing while a device sat idle. Where threads differ, the first that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// No process that uses the device was alive.
    NoProcess,
    /// Compiling device code.
    Build,
    /// Waiting, for a command to start or to hear of its end, or for another device.
    Wait,
    /// Inside an enqueue call.
    Enqueue,
    /// Running the program's code.
    HostCode,
    /// Running MPI's code, which spins while it waits for other ranks.
    Mpi,
    /// Running the driver's code in some other call, or the profiler's.
    Driver,
    /// Asleep, blocked, descheduled, or in the kernel where that is not sampled.
    OffCpu,
    /// Outside the device API, in a recording without CPU-time samples.
    Unsampled,
}

impl Cause {
    /// A few words that complete "the host was …".
    pub fn describe(self, kernel_was_sampled: bool) -> &'static str {
        match self {
            Self::NoProcess => "without a process that uses it",
            Self::Build => "building kernels",
            Self::Wait => "waiting on a launch",
            Self::Enqueue => "enqueuing",
            Self::HostCode => "running host code",
            Self::Mpi => "in MPI",
            Self::Driver => "in other driver calls",
            Self::OffCpu if kernel_was_sampled => "asleep, blocked or preempted",
            Self::OffCpu => "asleep, blocked, preempted or in the OS",
            Self::Unsampled => "elsewhere (not sampled)",
        }
    }
}

/// The idle time with one cause.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct IdlePart {
    /// What the host was doing.
    pub cause: Cause,
    /// For how long.
    pub time_ns: u64,
}

/// The time in which a device ran nothing.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Idle {
    /// All of it.
    pub total_ns: u64,
    /// Its parts, which add up to the total.
    pub parts: Vec<IdlePart>,
    /// The [`Cause::HostCode`] part, by the program's innermost function.
    pub functions: Vec<Share>,
    /// The time outside builds, waits and enqueues, by the innermost span of the thread that
    /// enqueued most.
    pub spans: Vec<Share>,
    #[serde(skip)]
    pub(crate) overall: Stall,
    /// The same between the device's first command and its last.
    #[serde(skip)]
    pub(crate) midway: Stall,
}

/// The idle time in which the host was outside builds, waits and enqueues.
#[derive(Clone, Debug)]
pub(crate) struct Stall {
    pub(crate) total_ns: u64,
    pub(crate) running: Option<Running>,
    pub(crate) spans: Sums<Id<Label>>,
}

/// One [`Idle`] for each device.
pub(crate) fn split(study: &Study) -> Vec<Idle> {
    let trace = study.trace;
    let mut hosts = Host::of_each_process(study);
    let mut users = vec![BTreeSet::new(); trace.devices.len()];
    for queue in trace.queues.rows() {
        users[queue.device.index()].insert(queue.process.index());
    }

    // A process with no queue may be compiling or preparing data for those of its rank.
    let mut helpers = BTreeMap::<_, Vec<_>>::new();
    let feeders: BTreeSet<_> = users.iter().flatten().copied().collect();
    for (id, process) in trace.processes.iter().filter(|(id, _)| !feeders.contains(&id.index())) {
        hosts[id.index()].alive = Intervals::default();
        helpers.entry(process.rank).or_default().push(id.index());
    }

    let (mut idles, mut stalls) = (Vec::new(), Vec::new());
    for (busy, users) in study.busy.iter().zip(users) {
        let helpers =
            users.first().and_then(|&user| helpers.get(&trace.processes[Id::at(user)].rank));
        let processes = users.iter().chain(helpers.into_iter().flatten());
        let host = Host::together(processes.map(|&process| &hosts[process]));
        let mut rest = study.window.times.without(busy);
        let (idle_ns, mut parts) = (rest.total_ns(), Vec::new());
        let absent = Intervals::between(0, u64::MAX).without(&host.alive);
        let calls = host.calls.iter().map(|(cause, times)| (*cause, times));
        for (cause, times) in [(Cause::NoProcess, &absent)].into_iter().chain(calls) {
            let before_ns = rest.total_ns();
            rest = rest.without(times);
            parts.push((cause, before_ns - rest.total_ns()));
        }
        let (first_ns, last_ns) = busy.extent();
        let midway = rest.within(&Intervals::between(first_ns, last_ns));
        let stall = |times: &Intervals| Stall {
            total_ns: times.total_ns(),
            running: host.running(study, times),
            spans: Sums::default(),
        };
        idles.push(Idle::new(study, idle_ns, parts, stall(&rest), stall(&midway)));
        stalls.push([rest, midway]);
    }
    charge_spans(study, &stalls, &mut idles);
    idles
}

impl Idle {
    fn new(
        study: &Study,
        total_ns: u64,
        mut parts: Vec<(Cause, u64)>,
        overall: Stall,
        midway: Stall,
    ) -> Self {
        let mut functions = Vec::new();
        if let Some(running) = &overall.running {
            parts.extend([
                (Cause::HostCode, running.code_ns),
                (Cause::Mpi, running.mpi_ns),
                (Cause::Driver, running.driver_ns),
                (Cause::OffCpu, overall.total_ns - running.total_ns()),
            ]);
            let name = |function: Id<Function>| study.trace.functions[function].name.clone();
            functions = shares(&running.functions, name);
        } else {
            parts.push((Cause::Unsampled, overall.total_ns));
        }
        parts.retain(|&(_, time_ns)| time_ns > 0);
        parts.sort_by_key(|&(_, time_ns)| Reverse(time_ns));
        let parts = parts.into_iter().map(|(cause, time_ns)| IdlePart { cause, time_ns }).collect();
        Self { total_ns, parts, functions, spans: Vec::new(), overall, midway }
    }
}

fn shares<T>(sums: &Sums<Id<T>>, name: impl Fn(Id<T>) -> String) -> Vec<Share> {
    sums.ranked().into_iter().map(|(id, time_ns)| Share { name: name(id), time_ns }).collect()
}

fn charge_spans(study: &Study, stalls: &[[Intervals; 2]], idles: &mut [Idle]) {
    let trace = study.trace;
    let mut feeders = vec![Sums::<Id<Thread>>::default(); idles.len()];
    for (site, totals) in study.sites() {
        if let Some(device) = device_of(trace, site) {
            feeders[device.index()].add(site.thread, totals.work.count);
        }
    }
    let mut fed_by: Vec<Vec<_>> = trace.threads.iter().map(|_| Vec::new()).collect();
    for ((idle, [overall, midway]), feeders) in idles.iter_mut().zip(stalls).zip(feeders) {
        if let Some(thread) = feeders.largest() {
            fed_by[thread.index()].extend([
                (overall.cursor(), &mut idle.overall.spans),
                (midway.cursor(), &mut idle.midway.spans),
            ]);
        }
    }
    self_time::for_each_stretch(trace, |thread, label, stretch| {
        for (stall, spans) in &mut fed_by[thread.index()] {
            stall.overlaps(stretch, |(start, end)| spans.add(study.label(label), end - start));
        }
    });
    for idle in idles {
        idle.spans = shares(&idle.overall.spans, |label| trace.labels[label].name.clone());
    }
}
