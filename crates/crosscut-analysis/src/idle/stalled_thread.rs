//! Charges each stall to what the thread that ended it was doing.
//!
//! Several threads can feed one device in turn, as PyTorch's do for the forward and the backward
//! pass. While the device has nothing to do, it is waiting for whichever enqueues next. So each
//! stall goes to that thread, and those after the last enqueue go to the thread that made it.
//! A thread that only works for another passes on the stalls in which it has no span open.
//!
//! A thread's stalls are then laid over its innermost spans, and over its traced functions. Both
//! come in order of time, so a cursor into the stalls is enough.

use std::collections::BTreeMap;

use crosscut_trace::{
    Activity, Command, FunctionKind, Id, Launch, Source, Span, Thread, ThreadState,
};
use foldhash::HashMap;
use itertools::Itertools;

use super::{Idle, Stall, host::Host, overlap_ns, sweep::Sweep};
use crate::{
    context::Context,
    intervals::{Collector, Cursor, Interval, Intervals, Iter},
    self_time::{SelfTime, Stretch},
    totals::device_of,
};

/// One `T` for each thread that feeds a device.
type ByThread<T> = BTreeMap<Id<Thread>, T>;

/// Fills in the `scopes` and the `traced` of each device's stalls.
pub(super) fn charge<S: Source>(
    source: &S,
    context: &Context,
    hosts: &[Host],
    idles: &mut [Idle],
) -> Result<(), S::Error> {
    let trace = context.trace;
    let may_be_traced = trace.functions.rows().iter().any(|it| it.kind == FunctionKind::Managed);
    if trace.scopes.is_empty() && !may_be_traced {
        return Ok(());
    }
    let enqueues = enqueues_by_thread(source, context)?;
    let stalls = enqueues.into_iter().enumerate().map(|(device, enqueues)| {
        let sweep = Sweep::new(&context.window.times, &context.busy[device], &hosts[device]);
        share_out(sweep.stalls(), &enqueues)
    });
    let mut stalls: Vec<_> = stalls.collect();
    pass_on_to_callers(source, context, &mut stalls)?;

    let mut overlay = Overlay::new(context, &stalls, idles);
    let mut charge_span = |Stretch { thread, scope, interval }| {
        overlay.charge(thread, interval, |stall, time_ns| stall.scopes.add(scope, time_ns));
    };
    let mut self_time = SelfTime::new(trace);
    source.for_each(|span: Span| self_time.add(&span, &mut charge_span))?;
    self_time.finish(charge_span);

    let mut overlay = Overlay::new(context, &stalls, idles);
    source.for_each(|state: ThreadState| {
        if state.activity == Activity::Unknown {
            let add = |stall: &mut Stall, time_ns| stall.traced.add(context, state.stack, time_ns);
            overlay.charge(state.thread, (state.start_ns, state.end_ns), add);
        }
    })
}

/// For each device, the moments at which each thread began an enqueue. They are left out where a
/// device has only one thread, which saves most traces a pass over their commands.
fn enqueues_by_thread<S: Source>(
    source: &S,
    context: &Context,
) -> Result<Vec<ByThread<Intervals>>, S::Error> {
    let trace = context.trace;
    let mut devices = vec![ByThread::<Collector>::new(); trace.devices.len()];
    for (site, _) in context.sites() {
        if let Some(device) = device_of(trace, site) {
            devices[device.index()].entry(site.thread).or_default();
        }
    }
    if devices.iter().any(|threads| threads.len() > 1) {
        source.for_each(|command: Command| {
            let site = &trace.sites[command.site];
            if let Some(device) =
                device_of(trace, site).filter(|_| command.launch != Launch::Unknown)
            {
                let moments = devices[device.index()].entry(site.thread).or_default();
                moments.push((command.enqueue_ns, command.enqueue_ns + 1));
            }
        })?;
    }
    let finish = |threads: ByThread<Collector>| {
        threads.into_iter().map(|(thread, moments)| (thread, moments.finish())).collect()
    };
    Ok(devices.into_iter().map(finish).collect())
}

fn share_out(
    stalls: impl Iterator<Item = Interval>,
    enqueues: &ByThread<Intervals>,
) -> ByThread<Intervals> {
    let Some(mut owner) = enqueues.keys().next().copied() else { return ByThread::new() };
    let of_each =
        enqueues.iter().map(|(&thread, moments)| moments.iter().map(move |(ns, _)| (ns, thread)));
    let mut upcoming = of_each.kmerge().peekable();
    let mut shares = ByThread::<Collector>::new();
    for stall @ (_, end_ns) in stalls {
        while let Some((_, thread)) = upcoming.next_if(|&(enqueue_ns, _)| enqueue_ns < end_ns) {
            owner = thread;
        }
        let next = upcoming.peek().map_or(owner, |&(_, thread)| thread);
        shares.entry(next).or_default().push(stall);
    }
    shares.into_iter().map(|(thread, stalls)| (thread, stalls.finish())).collect()
}

/// Moves a working thread's stalls that lie outside its spans to the thread that it works for.
fn pass_on_to_callers<S: Source>(
    source: &S,
    context: &Context,
    devices: &mut [ByThread<Intervals>],
) -> Result<(), S::Error> {
    let threads = &context.trace.threads;
    let by_tid: HashMap<_, _> = threads.iter().map(|(id, it)| ((it.process, it.tid), id)).collect();
    let with_caller = |(id, worker): (Id<Thread>, &Thread)| {
        let caller = *by_tid.get(&(worker.process, worker.works_for_tid?))?;
        Some((id, (caller, Collector::default())))
    };
    let mut workers: ByThread<_> = threads.iter().filter_map(with_caller).collect();
    if workers.is_empty() {
        return Ok(());
    }
    source.for_each(|span: Span| {
        if let Some((_, in_spans)) = workers.get_mut(&span.thread) {
            in_spans.push((span.start_ns, span.end_ns));
        }
    })?;

    for (worker, (caller, in_spans)) in workers {
        let in_spans = in_spans.finish();
        for stalls in devices.iter_mut() {
            let Some(own) = stalls.get_mut(&worker) else { continue };
            let passed_on = own.within(&in_spans.complement());
            *own = own.within(&in_spans);
            let callers = stalls.entry(caller).or_default();
            *callers = Intervals::union([&*callers, &passed_on]).into_owned();
        }
    }
    Ok(())
}

/// Lays one kind of interval over each thread's stalls.
struct Overlay<'a> {
    /// For each thread, the devices that waited for it.
    threads: Vec<Vec<Waiting<'a>>>,
    idles: &'a mut [Idle],
}

struct Waiting<'a> {
    device: usize,
    /// From the device's first command to its last.
    at_work: Interval,
    stalls: Cursor<Iter<'a>>,
}

impl<'a> Overlay<'a> {
    fn new(context: &Context, stalls: &'a [ByThread<Intervals>], idles: &'a mut [Idle]) -> Self {
        let mut threads: Vec<Vec<_>> = context.trace.threads.iter().map(|_| Vec::new()).collect();
        for (device, by_thread) in stalls.iter().enumerate() {
            let at_work = context.busy[device].extent();
            for (thread, stalls) in by_thread {
                threads[thread.index()].push(Waiting { device, at_work, stalls: stalls.cursor() });
            }
        }
        Self { threads, idles }
    }

    /// Calls `add` with each stall that has time in `interval`, and with that time.
    fn charge(&mut self, thread: Id<Thread>, interval: Interval, add: impl Fn(&mut Stall, u64)) {
        for Waiting { device, at_work, stalls } in &mut self.threads[thread.index()] {
            let idle = &mut self.idles[*device];
            stalls.overlaps(interval, |part @ (start_ns, end_ns)| {
                add(&mut idle.stall, end_ns - start_ns);
                if let at_work_ns @ 1.. = overlap_ns(part, *at_work) {
                    add(&mut idle.stall_at_work, at_work_ns);
                }
            });
        }
    }
}
