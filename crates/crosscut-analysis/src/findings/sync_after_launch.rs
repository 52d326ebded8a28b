//! `sync-after-every-launch`: a loop waits after each kernel, so the device's queue runs dry.
//!
//! Each thread's waits cut its commands into *batches*. A batch with exactly one kernel, which ended
//! before the wait did, is a *round trip*. Its cost is the time that the device idled around the
//! kernel: the launch's latency, and the host's delay in hearing of the end.
//!
//! The waits are gathered first, and are then merged with each thread's commands as those go by.

use std::{collections::BTreeMap, iter::Peekable};

use crosscut_trace::{
    Call, Class, Command, Id, Operation, Outcome, Ready, Series, Site, StackId, Trace,
};

use super::{
    Evidence, Finding, LONGEST_LAUNCH_NS, Place, Suspicion, least_ns, steady_idle_ns, steady_ns,
};
use crate::{
    context::Context,
    path::Scenario,
    tally::{Sums, add, sum},
    totals::device_of,
    units::{count, time},
};

/// Fewer round trips from one call than this are not a loop.
const LOOP: u64 = 20;

/// Beside a longer kernel, a round trip is costly only on an overloaded machine.
const SHORT_NS: u64 = 2_000_000;

/// Waits that each followed a single kernel.
#[derive(Default)]
pub(crate) struct RoundTrips {
    count: u64,
    /// Those that took a tenth of their kernel's time.
    costly: u64,
    device_ns: u64,
    /// How long the device was idle before those kernels and after them, by the wait's site.
    idle_ns: Sums<Id<Site>>,
}

/// Each thread's waits, in order.
pub(crate) struct WaitsByThread(Vec<Series<Call>>);

/// The waits of one thread that are yet to be looked at.
pub(super) type Waits<'a> = Peekable<Box<dyn Iterator<Item = Call> + 'a>>;

impl WaitsByThread {
    pub(crate) fn new(trace: &Trace) -> Self {
        Self(vec![Series::default(); trace.threads.len()])
    }

    pub(super) fn each(&self) -> impl Iterator<Item = Waits<'_>> {
        self.0.iter().map(|waits| {
            let waits: Box<dyn Iterator<Item = Call>> = Box::new(waits.iter());
            waits.peekable()
        })
    }

    pub(crate) fn add(&mut self, trace: &Trace, mut call: Call) {
        let site = &trace.sites[call.site];
        if trace.operations[site.operation].class == Class::Wait {
            // The ID would only take room.
            call.id = None;
            self.0[site.thread.index()].push(call);
        }
    }
}

pub(super) fn find(context: &Context, round_trips: &[RoundTrips]) -> Option<Suspicion> {
    let is_costly_loop =
        |trips: &&RoundTrips| trips.count >= LOOP && trips.costly * 2 > trips.count;
    let loops: Vec<_> = round_trips.iter().filter(is_costly_loop).collect();
    let trips_ns = sum(loops.iter().map(|trips| trips.idle_ns.total()));
    let launches = sum(loops.iter().map(|trips| trips.count));
    let device_ns = sum(loops.iter().map(|trips| trips.device_ns));
    let worst = loops.iter().max_by_key(|trips| trips.idle_ns.total())?.idle_ns.largest()?;
    let site = &context.trace.sites[worst];
    let place = Place::of(context, site);
    let least_ns = least_ns(2, steady_ns(context));
    if trips_ns < least_ns {
        return None;
    }
    let finding = Finding {
        id: "sync-after-every-launch",
        message: format!(
            "The host waited after each of {} launches, chiefly with {}{place}. Each round trip \
             idled the device for {}, around a kernel of {}.",
            count(launches),
            context.trace.operations[site.operation].kind,
            time(trips_ns / launches),
            time(device_ns / launches),
        ),
        // Another queue may have kept the device busy.
        cost_ns: trips_ns.min(steady_idle_ns(context)),
        cure: "Enqueue the whole batch and wait once; an in-order queue already keeps the order.",
        place,
        evidence: Some(Evidence::Site(worst)),
    };
    let mut fix = Scenario::default();
    let is_in_loop = |id, _: &Site| loops.iter().any(|trips| trips.idle_ns.get(id) > 0);
    fix.change_sites(context, is_in_loop, |site| site.skips_wait = true);
    Some(Suspicion::new(finding, least_ns, fix))
}

/// The round trips of each waiting call in the program's source.
type TripsByCall = BTreeMap<(Option<StackId>, Id<Operation>), RoundTrips>;

/// Finds the round trips among the commands that it is shown.
pub(crate) struct RoundTripFinder<'a> {
    trace: &'a Trace,
    threads: Vec<ThreadBatches<'a>>,
    trips: TripsByCall,
}

struct ThreadBatches<'a> {
    waits: Waits<'a>,
    batch: Batch,
}

/// What a thread has enqueued since it last waited.
#[derive(Default)]
struct Batch {
    kernels: u64,
    last_kernel: Option<KernelTimes>,
    /// When the last of the thread's commands ended, in this batch or an earlier one.
    end_ns: u64,
}

#[derive(Clone, Copy)]
struct KernelTimes {
    /// From when it could have started until it did.
    latency_ns: u64,
    ran_ns: u64,
}

impl<'a> RoundTripFinder<'a> {
    pub(crate) fn new(trace: &'a Trace, waits: &'a WaitsByThread) -> Self {
        let threads = waits.each().map(|waits| ThreadBatches { waits, batch: Batch::default() });
        Self { trace, threads: threads.collect(), trips: BTreeMap::new() }
    }

    #[inline]
    pub(crate) fn add(&mut self, command: &Command) {
        let site = &self.trace.sites[command.site];
        let ThreadBatches { waits, batch } = &mut self.threads[site.thread.index()];
        while waits.peek().is_some_and(|wait| wait.start_ns < command.enqueue_ns) {
            batch.end_with(waits.next(), self.trace, &mut self.trips);
        }
        let class = self.trace.operations[site.operation].class;
        batch.add(command, matches!(class, Class::Kernel | Class::Communication));
    }

    pub(crate) fn finish(mut self) -> Vec<RoundTrips> {
        for ThreadBatches { waits, batch } in &mut self.threads {
            batch.end_with(waits.next(), self.trace, &mut self.trips);
        }
        self.trips.into_values().collect()
    }
}

/// How far past the end of a wait a command that it waited for can seem to end.
fn clock_slack_ns(trace: &Trace, wait: &Site) -> u64 {
    let device = device_of(trace, wait);
    device.and_then(|device| trace.devices[device].clock_error_ns).unwrap_or(0).max(10_000)
}

impl Batch {
    #[inline]
    fn add(&mut self, command: &Command, is_kernel: bool) {
        self.kernels += u64::from(is_kernel);
        let Outcome::Timed(stages) = command.outcome else { return };
        if is_kernel && command.own_enqueue_ns().is_some() {
            let ready_ns = match command.ready {
                Ready::AtOnce => 0,
                Ready::At(ready_ns) => ready_ns,
                _ => stages.start_ns,
            };
            let startable_ns = command.enqueue_ns.max(self.end_ns).max(ready_ns);
            self.last_kernel = Some(KernelTimes {
                latency_ns: stages.start_ns.saturating_sub(startable_ns),
                ran_ns: stages.end_ns.saturating_sub(stages.start_ns),
            });
        }
        self.end_ns = self.end_ns.max(stages.end_ns);
    }

    /// Counts the batch if it was a round trip, and starts the next.
    fn end_with(&mut self, wait: Option<Call>, trace: &Trace, trips: &mut TripsByCall) {
        let only_kernel = self.last_kernel.take().filter(|_| self.kernels == 1);
        self.kernels = 0;
        let Some((KernelTimes { latency_ns, ran_ns }, wait)) = only_kernel.zip(wait) else {
            return;
        };
        let site = &trace.sites[wait.site];
        if self.end_ns > wait.end_ns.saturating_add(clock_slack_ns(trace, site)) {
            return;
        }
        let wake_ns = wait.end_ns.saturating_sub(self.end_ns.max(wait.start_ns));
        let idle_ns = LONGEST_LAUNCH_NS.min(latency_ns.saturating_add(wake_ns));
        let trips = trips.entry((site.stack, site.operation)).or_default();
        trips.count += 1;
        trips.costly += u64::from(idle_ns >= ran_ns / 10 && ran_ns <= SHORT_NS);
        add(&mut trips.device_ns, ran_ns);
        trips.idle_ns.add(wait.site, idle_ns);
    }
}
