//! Splits each device's idle time by what the host was doing.
//!
//! A device is idle whenever it runs no command. Its *host* is the processes that feed it. Each idle
//! moment gets exactly one cause, so the parts add up:
//!
//! 1. Some causes are known to the nanosecond: no process was alive, or some thread was in a build, a
//!    wait or an enqueue. They apply in that order. [`sweep`] cuts the time up accordingly.
//! 2. What is left is the *stall*: the device has nothing to do, and the host is not talking to it.
//!    Only samples can tell what it is doing instead. [`running`] estimates from those in the stall
//!    how long it ran the program's code, MPI's or the driver's. The rest it was off the CPU.
//! 3. The stall is also split, exactly, by the span that was innermost on the thread that enqueued
//!    the most commands.
//!
//! Start-up can dwarf a stall that grows with the length of the job. So the stall is worked out
//! twice: over the whole window, and between the device's first command and its last.

mod cause;
mod host;
mod running;
mod sweep;

use std::cmp::Reverse;

use crosscut_trace::{Id, Label, Source, Span, Thread};
use serde::Serialize;

pub use self::cause::Cause;
pub(crate) use self::host::HostCalls;
use self::{
    host::{Host, ProcessActivity},
    running::{Running, StallSamples},
    sweep::{State, Sweep},
};
use crate::{
    Share,
    context::Context,
    intervals::{Cursor, Interval, Intervals},
    self_time::{SelfTime, Stretch},
    tally::Sums,
    totals::device_of,
};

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
    /// The stall over the whole window.
    #[serde(skip)]
    pub(crate) stall: Stall,
    /// The stall between the device's first command and its last.
    #[serde(skip)]
    pub(crate) stall_at_work: Stall,
}

/// The idle time in which the host was outside builds, waits and enqueues.
#[derive(Clone, Debug)]
pub(crate) struct Stall {
    pub(crate) total_ns: u64,
    /// `None` unless samples measure time.
    pub(crate) running: Option<Running>,
    pub(crate) spans: Sums<Id<Label>>,
}

/// One [`Idle`] for each device.
pub(crate) fn split<S: Source>(
    source: &S,
    context: &Context,
    calls: HostCalls,
) -> Result<Vec<Idle>, S::Error> {
    let trace = context.trace;
    if trace.devices.is_empty() {
        return Ok(Vec::new());
    }
    let activity = ProcessActivity::of_each(context, calls);
    let hosts = Host::of_each_device(trace, &activity);
    let devices = context.busy.iter().zip(&hosts);
    let mut idles: Vec<_> = devices.map(|(busy, host)| split_one(context, busy, host)).collect();

    if !trace.scopes.is_empty() {
        charge_spans(source, context, &hosts, &mut idles)?;
    }
    for idle in &mut idles {
        idle.spans = shares(&idle.stall.spans, |label| &trace.labels[label].name);
    }
    Ok(idles)
}

fn split_one(context: &Context, busy: &Intervals, host: &Host) -> Idle {
    let at_work @ (first_ns, last_ns) = busy.extent();
    let mut exact_parts =
        [Cause::NoProcess, Cause::Build, Cause::Wait, Cause::Enqueue].map(|cause| (cause, 0));
    let mut stalled_ns = 0;
    let mut stalled_at_work_ns = 0;
    let mut in_stall = StallSamples::default();
    let mut in_stall_at_work = StallSamples::default();
    let mut samples = host.samples.iter().peekable();
    let mut previous_sample_ns = 0;

    for (state, piece @ (start_ns, end_ns)) in Sweep::new(&context.window.times, busy, host) {
        if state != State::Stalled {
            let part = exact_parts.iter_mut().find(|(cause, _)| state == State::Idle(*cause));
            if let Some((_, time_ns)) = part {
                *time_ns += end_ns - start_ns;
            }
            continue;
        }
        stalled_ns += end_ns - start_ns;
        stalled_at_work_ns += overlap_ns(piece, at_work);
        while let Some(sample) = samples.next_if(|sample| sample.time_ns < end_ns) {
            let since_ns = sample.time_ns - previous_sample_ns;
            previous_sample_ns = sample.time_ns;
            if sample.time_ns >= start_ns {
                in_stall.add(context, sample, since_ns);
                if (first_ns..last_ns).contains(&sample.time_ns) {
                    in_stall_at_work.add(context, sample, since_ns);
                }
            }
        }
    }

    let stall = |total_ns, samples: StallSamples| Stall {
        total_ns,
        running: samples.finish(context, total_ns),
        spans: Sums::default(),
    };
    let stall_at_work = stall(stalled_at_work_ns, in_stall_at_work);
    Idle::new(context, exact_parts.into(), stall(stalled_ns, in_stall), stall_at_work)
}

fn overlap_ns(a: Interval, b: Interval) -> u64 {
    a.1.min(b.1).saturating_sub(a.0.max(b.0))
}

impl Idle {
    fn new(
        context: &Context,
        mut parts: Vec<(Cause, u64)>,
        stall: Stall,
        stall_at_work: Stall,
    ) -> Self {
        let mut functions = Vec::new();
        if let Some(running) = &stall.running {
            parts.extend([
                (Cause::HostCode, running.code_ns),
                (Cause::Mpi, running.mpi_ns),
                (Cause::Driver, running.driver_ns),
                (Cause::OffCpu, stall.total_ns - running.total_ns()),
            ]);
            functions = shares(&running.functions, |id| &context.trace.functions[id].name);
        } else {
            parts.push((Cause::Unsampled, stall.total_ns));
        }
        parts.retain(|&(_, time_ns)| time_ns > 0);
        parts.sort_by_key(|&(_, time_ns)| Reverse(time_ns));
        let total_ns = parts.iter().map(|&(_, time_ns)| time_ns).sum();
        let parts = parts.into_iter().map(|(cause, time_ns)| IdlePart { cause, time_ns }).collect();
        Self { total_ns, parts, functions, spans: Vec::new(), stall, stall_at_work }
    }
}

fn shares<'a, T>(sums: &Sums<Id<T>>, name: impl Fn(Id<T>) -> &'a String) -> Vec<Share> {
    let share = |(id, time_ns)| Share { name: name(id).clone(), time_ns };
    sums.ranked().into_iter().map(share).collect()
}

/// Splits each device's stalls by the innermost span of the thread that enqueued most to it.
fn charge_spans<S: Source>(
    source: &S,
    context: &Context,
    hosts: &[Host],
    idles: &mut [Idle],
) -> Result<(), S::Error> {
    let trace = context.trace;
    let mut commands_by_thread = vec![Sums::<Id<Thread>>::default(); idles.len()];
    for (site, totals) in context.sites() {
        if let Some(device) = device_of(trace, site) {
            commands_by_thread[device.index()].add(site.thread, totals.work.count);
        }
    }
    let mut devices_of_thread: Vec<Vec<_>> = trace.threads.iter().map(|_| Vec::new()).collect();
    for (device, idle) in idles.iter_mut().enumerate() {
        if let Some(thread) = commands_by_thread[device].largest() {
            let busy = &context.busy[device];
            let stalls = Sweep::new(&context.window.times, busy, &hosts[device]).stalls();
            devices_of_thread[thread.index()].push((idle, busy.extent(), Cursor::new(stalls)));
        }
    }

    let mut charge = |Stretch { thread, label, interval }| {
        let label = context.canonical.label(label);
        for (idle, at_work, stalls) in &mut devices_of_thread[thread.index()] {
            stalls.overlaps(interval, |part @ (start_ns, end_ns)| {
                idle.stall.spans.add(label, end_ns - start_ns);
                if let at_work_ns @ 1.. = overlap_ns(part, *at_work) {
                    idle.stall_at_work.spans.add(label, at_work_ns);
                }
            });
        }
    };
    let mut self_time = SelfTime::new(trace);
    source.for_each(|span: Span| self_time.add(trace, &span, &mut charge))?;
    self_time.finish(charge);
    Ok(())
}
