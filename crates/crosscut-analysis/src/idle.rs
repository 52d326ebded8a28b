//! Splits each device's idle time by what the host was doing.
//!
//! A device is idle whenever it runs no command. Its *host* is the processes that feed it. Each idle
//! moment gets exactly one cause, so the parts add up:
//!
//! 1. Some causes are known to the nanosecond: the device ran work that a narrowed report leaves out,
//!    no process was alive, or some thread was in a build, a wait, an enqueue or another call. They
//!    apply in that order. [`sweep`] cuts the time up accordingly.
//! 2. What is left is the *stall*: the device has nothing to do, and the host is not talking to it.
//!    Only samples can tell what it is doing instead. [`running`] estimates from those in the stall
//!    how long it ran the program's code, MPI's or the driver's. The rest it was off the CPU.
//! 3. The stall is also split, exactly, by the innermost span and by any traced function of the
//!    thread that the device was waiting for. [`stalled_thread`] finds that thread.
//!
//! Start-up can dwarf a stall that grows with the length of the job. So the stall is worked out
//! twice: over the whole window, and between the device's first command and its last.

mod cause;
mod host;
mod running;
mod stalled_thread;
mod sweep;

use std::cmp::Reverse;

use crosscut_trace::{Function, Id, Source, StackId};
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
    intervals::{Interval, Intervals},
    tally::Sums,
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
    /// The [`Cause::HostCode`] part, by the program's innermost function. Where functions were
    /// traced and not sampled, it is the [`Cause::Unsampled`] part.
    pub functions: Vec<Share>,
    /// The time outside calls of the device API, by the innermost span of the thread that enqueued
    /// next.
    pub spans: Vec<Share>,
    /// The stall over the whole window.
    #[serde(skip)]
    pub(crate) stall: Stall,
    /// The stall between the device's first command and its last.
    #[serde(skip)]
    pub(crate) stall_at_work: Stall,
}

/// The idle time in which the host was outside the device API.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stall {
    pub(crate) total_ns: u64,
    /// `None` unless samples measure time.
    pub(crate) running: Option<Running>,
    /// By the scope of the innermost span.
    pub(crate) scopes: Sums<StackId>,
    /// By the function that a tracer saw open.
    pub(crate) traced: ByCode,
}

impl Stall {
    /// Where the program's code spent it: going by samples, or else by traced functions.
    pub(crate) fn code(&self) -> &ByCode {
        self.running.as_ref().map_or(&self.traced, |running| &running.code)
    }
}

/// Some time, by the code that answers for it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ByCode {
    pub(crate) functions: Sums<Id<Function>>,
    /// By the stack that ends in the program's own code. Only their order counts.
    pub(crate) stacks: Sums<StackId>,
}

impl ByCode {
    fn add(&mut self, context: &Context, stack: Option<StackId>, amount: u64) {
        if let Some(function) = context.function_of(stack) {
            self.functions.add(function, amount);
        }
        if let Some(own) = context.blames.of(stack).own {
            self.stacks.add(own, amount);
        }
    }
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
    let hosts = Host::of_each_device(context, &activity);
    let devices = context.busy.iter().zip(&hosts);
    let mut idles: Vec<_> = devices.map(|(busy, host)| split_one(context, busy, host)).collect();

    stalled_thread::charge(source, context, &hosts, &mut idles)?;
    for idle in &mut idles {
        idle.functions = function_shares(context, &idle.stall.code().functions);
        idle.spans = span_shares(context, &idle.stall.scopes);
    }
    Ok(idles)
}

fn split_one(context: &Context, busy: &Intervals, host: &Host) -> Idle {
    let at_work @ (first_ns, last_ns) = busy.extent();
    let mut exact_parts = [
        Cause::OtherWork,
        Cause::NoProcess,
        Cause::Build,
        Cause::Wait,
        Cause::Enqueue,
        Cause::Driver,
    ]
    .map(|cause| (cause, 0));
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
        ..Stall::default()
    };
    let stall_at_work = stall(stalled_at_work_ns, in_stall_at_work);
    Idle::new(exact_parts.into(), stall(stalled_ns, in_stall), stall_at_work)
}

fn overlap_ns(a: Interval, b: Interval) -> u64 {
    a.1.min(b.1).saturating_sub(a.0.max(b.0))
}

impl Idle {
    fn new(mut parts: Vec<(Cause, u64)>, stall: Stall, stall_at_work: Stall) -> Self {
        if let Some(running) = &stall.running {
            // Samples find the driver's code outside the calls that the trace has.
            let traced_driver = parts.pop_if(|(cause, _)| *cause == Cause::Driver);
            parts.extend([
                (Cause::HostCode, running.code_ns),
                (Cause::Mpi, running.mpi_ns),
                (Cause::Driver, running.driver_ns + traced_driver.map_or(0, |(_, ns)| ns)),
                (Cause::OffCpu, stall.total_ns - running.total_ns()),
            ]);
        } else {
            parts.push((Cause::Unsampled, stall.total_ns));
        }
        parts.retain(|&(_, time_ns)| time_ns > 0);
        parts.sort_by_key(|&(_, time_ns)| Reverse(time_ns));
        let total_ns = parts.iter().map(|&(_, time_ns)| time_ns).sum();
        let parts = parts.into_iter().map(|(cause, time_ns)| IdlePart { cause, time_ns }).collect();
        Self { total_ns, parts, functions: Vec::new(), spans: Vec::new(), stall, stall_at_work }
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
    let trace = context.trace;
    let innermost = |(scope, ns)| (context.canonical.label(*trace.scopes.frame(scope)), ns);
    let labels: Sums<_> = scopes.ranked().into_iter().map(innermost).collect();
    let share = |(label, time_ns)| {
        let name = String::clone(&trace.labels[label].name);
        Share { name, time_ns, file: None, first_line: None }
    };
    labels.ranked().into_iter().map(share).collect()
}
