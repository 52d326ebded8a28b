//! `sync-after-every-launch`: a loop waits after each kernel, so the device's queue runs dry.

use std::collections::BTreeMap;

use crosscut_trace::{Call, Class, Command, Id, Outcome, Series, Site, Trace};

use super::{Finding, LONGEST_LAUNCH_NS, Place, matters, working_ns};
use crate::{
    study::{Study, device_of},
    tally::{Sums, add, sum},
    units::{count, time},
};

/// Fewer round trips from one call than this are not a loop.
const LOOP: u64 = 20;

/// Beside a longer kernel, a round trip is costly only on an overloaded machine.
const SHORT_NS: u64 = 2_000_000;

/// Waits that each followed a single kernel.
#[derive(Default)]
struct RoundTrips {
    count: u64,
    /// Those that took a tenth of their kernel's time.
    costly: u64,
    device_ns: u64,
    /// How long the device was idle before those kernels and after them, by the wait's site.
    idle_ns: Sums<Id<Site>>,
}

/// What a thread has enqueued since it last waited.
#[derive(Default)]
struct Batch {
    kernels: u64,
    /// The last kernel's time from enqueue to start, and from start to end.
    kernel_ns: Option<(u64, u64)>,
    end_ns: u64,
}

pub(super) fn find(study: &Study) -> Option<Finding> {
    let mut loops = round_trips(study.trace);
    loops.retain(|trips| trips.count >= LOOP && trips.costly * 2 > trips.count);
    let cost_ns = sum(loops.iter().map(|trips| trips.idle_ns.total()));
    let launches = sum(loops.iter().map(|trips| trips.count));
    let device_ns = sum(loops.iter().map(|trips| trips.device_ns));
    let worst = loops.iter().max_by_key(|trips| trips.idle_ns.total())?.idle_ns.largest()?;
    let site = &study.trace.sites[worst];
    let place = Place::of(study, site);
    matters(cost_ns, 2, working_ns(study)).then(|| Finding {
        id: "sync-after-every-launch",
        message: format!(
            "The host waited after each of {} launches, chiefly with {}{place}. Each round trip \
             idled the device for {}, around a kernel of {}.",
            count(launches),
            study.trace.operations[site.operation].kind,
            time(cost_ns / launches),
            time(device_ns / launches),
        ),
        cost_ns,
        cure: "Enqueue the whole batch and wait once; an in-order queue already keeps the order.",
        place,
    })
}

/// The round trips of each call in the source.
fn round_trips(trace: &Trace) -> Vec<RoundTrips> {
    let mut waits = vec![Series::<Call>::default(); trace.threads.len()];
    for call in trace.events.calls.iter() {
        let site = &trace.sites[call.site];
        if trace.operations[site.operation].class == Class::Wait {
            waits[site.thread.index()].push(call);
        }
    }
    let mut threads: Vec<_> =
        waits.iter().map(|waits| (waits.iter().peekable(), Batch::default())).collect();
    let mut trips = BTreeMap::<_, RoundTrips>::new();
    let mut settle = |batch: &mut Batch, wait: Call| {
        let site = &trace.sites[wait.site];
        if let Batch { kernels: 1, kernel_ns: Some((latency_ns, ran_ns)), end_ns } = *batch
            && end_ns <= wait.end_ns.saturating_add(clock_slack_ns(trace, site))
        {
            let trips = trips.entry((site.stack, site.operation)).or_default();
            trips.count += 1;
            add(&mut trips.device_ns, ran_ns);
            let wake_ns = wait.end_ns.saturating_sub(end_ns.max(wait.start_ns));
            let idle_ns = LONGEST_LAUNCH_NS.min(latency_ns + wake_ns);
            trips.costly += u64::from(idle_ns >= ran_ns / 10 && ran_ns <= SHORT_NS);
            trips.idle_ns.add(wait.site, idle_ns);
        }
        *batch = Batch { end_ns: batch.end_ns, ..Batch::default() };
    };

    for command in trace.events.commands.iter() {
        let site = &trace.sites[command.site];
        let (waits, batch) = &mut threads[site.thread.index()];
        while let Some(wait) = waits.next_if(|wait| wait.start_ns < command.enqueue_ns) {
            settle(batch, wait);
        }
        batch.add(&command, trace.operations[site.operation].class == Class::Kernel);
    }
    for (mut waits, mut batch) in threads {
        waits.next().inspect(|&wait| settle(&mut batch, wait));
    }
    trips.into_values().collect()
}

/// How far past the end of a wait a command that it waited for can seem to end.
fn clock_slack_ns(trace: &Trace, wait: &Site) -> u64 {
    let device = device_of(trace, wait);
    device.and_then(|device| trace.devices[device].clock_error_ns).unwrap_or(0).max(10_000)
}

impl Batch {
    fn add(&mut self, command: &Command, is_kernel: bool) {
        self.kernels += u64::from(is_kernel);
        if let Outcome::Timed(at) = command.outcome {
            if is_kernel {
                let latency_ns = at.start_ns.saturating_sub(command.enqueue_ns.max(self.end_ns));
                self.kernel_ns = Some((latency_ns, at.end_ns.saturating_sub(at.start_ns)));
            }
            self.end_ns = self.end_ns.max(at.end_ns);
        }
    }
}
