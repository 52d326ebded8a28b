//! Splits each device's idle time by what it was waiting for.
//!
//! A device is idle whenever it runs no command. Each idle moment gets exactly one cause, so the
//! parts add up:
//!
//! 1. Some causes need no thread: the device ran work that a narrowed report leaves out, no process
//!    that uses it was alive, or its driver was building a kernel at its first launch.
//! 2. Otherwise it was waiting for one thread, its [`owner`]: the one that launched its next command,
//!    or whichever that thread was waiting for. Other threads are not blamed, however busy, unless
//!    the trace lacks the threads' states. Those of its process then count too.
//! 3. [`host_time`] says what that thread was doing.
//!
//! Start-up can dwarf a loss that grows with the length of the job. So this is worked out twice: over
//! the whole window, and over the device's [steady state](crate::first_launches).

mod cause;
mod owner;

use std::cmp::Reverse;

use crosscut_trace::{Function, Id, Process, Source, StackId};
use serde::Serialize;

pub use self::cause::Cause;
use crate::{
    BlockedRow, CallSite, Share, blocked, calls,
    context::Context,
    host_time::{self, HostTime, Question},
    intervals::{Intervals, ThreadTimes},
    sweep::Uncovered,
    tally::Sums,
    thread_calls::CallKind,
};

/// The causes of the sets that [`DeviceTimes::excluded`] gives, after the device's busy time.
const EXCLUDED_CAUSES: [Cause; 3] = [Cause::OtherWork, Cause::NoProcess, Cause::Build];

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
    /// How much of the [`Cause::OffCpu`] or [`Cause::Unsampled`] part the host was blocked.
    pub blocked_ns: Option<u64>,
    /// How much of that part it was preempted.
    pub preempted_ns: Option<u64>,
    /// The blocked time, by where it was spent.
    pub blocked: Vec<BlockedRow>,
    /// The time in calls of the device API, by where they were made.
    pub calls: Vec<CallSite>,
    /// The [`Cause::HostCode`] part, by the program's innermost function. Where functions were
    /// traced and not sampled, it is the [`Cause::Unsampled`] part.
    pub functions: Vec<Share>,
    /// The time outside calls of the device API, by the innermost span.
    pub spans: Vec<Share>,
}

/// What one device waited for.
pub(crate) struct Waiting {
    pub(crate) whole: Period,
    pub(crate) steady: Period,
}

/// The same in some part of the window.
pub(crate) struct Period {
    /// The thread that it would have had to wait for at each moment, had it been idle.
    pub(crate) owners: ThreadTimes,
    /// What those were doing when it was.
    pub(crate) host: HostTime,
}

/// The times of one device in which no thread is to blame.
struct DeviceTimes {
    absent: Intervals,
    other_work: Intervals,
}

impl DeviceTimes {
    fn new(context: &Context, device: usize, users: &[Id<Process>]) -> Self {
        let lifetime = |&id: &Id<Process>| {
            let process = &context.trace.processes[id];
            (process.start_ns, process.end_ns.unwrap_or(u64::MAX))
        };
        let other_work = context.window.other_work.get(device).cloned().unwrap_or_default();
        Self { absent: users.iter().map(lifetime).collect::<Intervals>().complement(), other_work }
    }

    fn excluded<'a>(&'a self, context: &'a Context, device: usize) -> [&'a Intervals; 4] {
        [&context.busy[device], &self.other_work, &self.absent, &context.start_ups[device].building]
    }
}

/// One [`Waiting`] for each device.
pub(crate) fn explain<S: Source>(source: &S, context: &Context) -> Result<Vec<Waiting>, S::Error> {
    let trace = context.trace;
    if trace.devices.is_empty() {
        return Ok(Vec::new());
    }
    let mut users = vec![Vec::new(); trace.devices.len()];
    trace.queues.rows().iter().for_each(|queue| users[queue.device.index()].push(queue.process));
    let devices = || 0..trace.devices.len();
    let times: Vec<_> = devices().map(|it| DeviceTimes::new(context, it, &users[it])).collect();
    let excluded: Vec<_> = devices().map(|it| times[it].excluded(context, it)).collect();

    let whole = owner::of_each_device(source, context, &users)?;
    let steady = whole.iter().zip(devices()).map(|(owners, device)| {
        let steady = context.steady_times(device);
        owners.iter().map(|(&thread, times)| (thread, times.within(&steady))).collect()
    });
    let steady: Vec<ThreadTimes> = steady.collect();
    let owners = whole.iter().zip(&excluded).chain(steady.iter().zip(&excluded));
    let questions: Vec<_> = owners
        .map(|(threads, excluded)| Question { threads, excluded, counts_siblings: true })
        .collect();
    let mut whole_answers = host_time::explain(source, context, &questions)?;
    let steady_answers = whole_answers.split_off(whole.len());

    let periods = |owners: Vec<_>, answers: Vec<_>| {
        owners.into_iter().zip(answers).map(|(owners, host)| Period { owners, host })
    };
    let both = periods(whole, whole_answers).zip(periods(steady, steady_answers));
    Ok(both.map(|(whole, steady)| Waiting { whole, steady }).collect())
}

impl Idle {
    pub(crate) fn new(context: &Context, device: usize, Period { owners, host }: &Period) -> Self {
        let excluded = EXCLUDED_CAUSES.into_iter().zip(host.excluded_ns[1..].iter().copied());
        let mut parts: Vec<_> = excluded.collect();
        let mut add = |cause, time_ns| match parts.iter_mut().find(|(known, _)| *known == cause) {
            Some((_, total_ns)) => *total_ns += time_ns,
            None => parts.push((cause, time_ns)),
        };
        add(Cause::Build, host.in_calls_ns(CallKind::Build));
        add(Cause::Wait, host.in_calls_ns(CallKind::Wait));
        add(Cause::Enqueue, host.in_calls_ns(CallKind::Enqueue));
        let driver_ns = host.in_calls_ns(CallKind::Copy) + host.in_calls_ns(CallKind::Other);
        if let Some(running) = &host.running {
            add(Cause::HostCode, running.code_ns);
            add(Cause::Mpi, running.mpi_ns);
            // Samples find the driver's code outside the calls that the trace has.
            add(Cause::Driver, driver_ns + running.driver_ns);
            add(Cause::OffCpu, host.own_ns - running.total_ns());
        } else {
            add(Cause::Driver, driver_ns);
            add(Cause::Unsampled, host.own_ns);
        }
        if owners.is_empty() {
            let idle = Uncovered::new(&context.window.times, [&context.busy[device]]);
            add(Cause::NoProcess, idle.total_ns());
        }

        parts.retain(|&(_, time_ns)| time_ns > 0);
        parts.sort_by_key(|&(_, time_ns)| Reverse(time_ns));
        Self {
            total_ns: parts.iter().map(|&(_, time_ns)| time_ns).sum(),
            parts: parts.into_iter().map(|(cause, time_ns)| IdlePart { cause, time_ns }).collect(),
            blocked_ns: host.has_states.then(|| host.blocked.total()),
            preempted_ns: host.has_states.then_some(host.preempted_ns),
            blocked: blocked::by_place(context, host.blocked.iter()),
            calls: calls::by_place(context, host.calls.iter()),
            functions: function_shares(context, &host.code().functions),
            spans: span_shares(context, &host.scopes),
        }
    }
}

fn function_shares(context: &Context, functions: &Sums<Id<Function>>) -> Vec<Share> {
    let share = |(id, time_ns): (Id<Function>, u64)| {
        let Function { name, file, first_line, .. } = context.trace.functions[id].clone();
        Share { name, time_ns, file, first_line }
    };
    functions.ranked().into_iter().map(share).collect()
}

fn span_shares(context: &Context, scopes: &Sums<StackId>) -> Vec<Share> {
    let share = |(label, time_ns)| {
        let name = String::clone(&context.trace.labels[label].name);
        Share { name, time_ns, file: None, first_line: None }
    };
    context.by_innermost_label(scopes).ranked().into_iter().map(share).collect()
}
