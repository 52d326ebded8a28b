//! `tiny-kernels`: launching a kernel takes longer than running it.
//!
//! A launch's *overhead* is the longer of two times, since they can overlap: the host's time in the
//! enqueue call, and the device's delay from when the kernel could have started until it did. A
//! kernel can start once it is enqueued, its queue is free, and its dependencies have ended.
//!
//! Only one thread's commands are sure to come in order. So on a queue that several threads feed,
//! it is not known when the queue was free, and only the host's time counts.

use crosscut_trace::{Class, Command, Id, Outcome, Ready, Site, Trace};

use super::{
    Evidence, Finding, KERNEL_WIDTH, LONGEST_LAUNCH_NS, Place, Suspicion, least_ns, steady_idle_ns,
    steady_ns,
};
use crate::{
    canonical::Canonical,
    context::Context,
    names,
    path::Scenario,
    tally::{Sums, add, sum},
    thread_calls::CallKind,
    units::{count, time},
};

/// Fewer launches than this cost too little to be worth merging.
const MANY: u64 = 100;

/// No driver needs longer than this to launch a kernel on a quiet machine.
const TINY_NS: u64 = 100_000;

/// The launches of one kernel.
#[derive(Clone, Default)]
struct Launches {
    count: u64,
    /// Those that took longer to launch than to run.
    tiny: u64,
    device_ns: u64,
    overhead_ns: Sums<Id<Site>>,
}

impl Launches {
    /// A majority decides, where a sum would follow the few launches in which a thread lost its CPU.
    fn are_tiny(&self) -> bool {
        self.tiny * 2 > self.count
    }
}

/// The launches so far.
pub(crate) struct TinyKernels {
    /// By canonical operation.
    kernels: Vec<Launches>,
    /// For each queue, when its latest command let the next one start.
    free_at_ns: Vec<u64>,
    /// For each queue, whether several threads feed it.
    is_shared: Vec<bool>,
}

impl TinyKernels {
    pub(crate) fn new(trace: &Trace) -> Self {
        Self {
            kernels: vec![Launches::default(); trace.operations.len()],
            free_at_ns: vec![0; trace.queues.len()],
            is_shared: shared_queues(trace),
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, trace: &Trace, canonical: &Canonical, command: &Command) {
        let site = &trace.sites[command.site];
        let Some(queue) = site.queue else { return };
        let free_at_ns = &mut self.free_at_ns[queue.index()];
        // A barrier that has no times still holds its queue up until it is ready.
        if let Ready::At(ready_ns) = command.ready {
            *free_at_ns = ready_ns.max(*free_at_ns);
        }
        let Outcome::Timed(stages) = command.outcome else { return };
        let startable_ns = command.enqueue_ns.max(*free_at_ns);
        *free_at_ns = stages.end_ns;

        let is_kernel = trace.operations[site.operation].class == Class::Kernel;
        let Some(host_ns) = command.own_enqueue_ns().filter(|_| is_kernel) else { return };
        let knows_delay = command.ready != Ready::Unknown && !self.is_shared[queue.index()];
        let delay_ns = if knows_delay { stages.start_ns.saturating_sub(startable_ns) } else { 0 };
        let overhead_ns = host_ns.max(delay_ns);
        let ran_ns = stages.end_ns.saturating_sub(stages.start_ns);
        let kernel = &mut self.kernels[canonical.operation(site).index()];
        kernel.count += 1;
        if ran_ns < overhead_ns.min(TINY_NS) {
            kernel.tiny += 1;
            add(&mut kernel.device_ns, ran_ns);
            kernel.overhead_ns.add(command.site, overhead_ns.min(LONGEST_LAUNCH_NS));
        }
    }
}

fn shared_queues(trace: &Trace) -> Vec<bool> {
    let mut first_feeders = vec![None; trace.queues.len()];
    let mut is_shared = vec![false; trace.queues.len()];
    for site in trace.sites.rows() {
        let enqueues = trace.operations[site.operation].class != Class::Wait;
        if let Some(queue) = site.queue.filter(|_| enqueues) {
            let first = *first_feeders[queue.index()].get_or_insert(site.thread);
            is_shared[queue.index()] |= first != site.thread;
        }
    }
    is_shared
}

pub(super) fn find(context: &Context, launched: &TinyKernels) -> Option<Suspicion> {
    let kernels: Vec<_> = launched.kernels.iter().filter(|kernel| kernel.are_tiny()).collect();
    let launches = sum(kernels.iter().map(|kernel| kernel.tiny));
    let overhead_ns = sum(kernels.iter().map(|kernel| kernel.overhead_ns.total()));
    let least_ns = least_ns(2, steady_ns(context));
    if launches < MANY || overhead_ns < least_ns {
        return None;
    }
    let device_ns = sum(kernels.iter().map(|kernel| kernel.device_ns));
    let worst = kernels.iter().max_by_key(|kernel| kernel.overhead_ns.total())?;
    let worst = worst.overhead_ns.largest()?;
    let site = &context.trace.sites[worst];
    let place = Place::of(context, site);
    let finding = Finding {
        id: "tiny-kernels",
        message: format!(
            "{} kernels each took {} to launch and only {} to run, chiefly {}{place}.",
            count(launches),
            time(overhead_ns / launches),
            time(device_ns / launches),
            names::kernel(context.trace.operations[site.operation].name(), KERNEL_WIDTH),
        ),
        // A host that runs ahead of a busy device loses nothing by its launches.
        cost_ns: overhead_ns.min(steady_idle_ns(context)),
        cure: "Give each launch more work: fuse kernels, batch items, or move the loop into the kernel.",
        place,
        evidence: Some(Evidence::Site(worst)),
    };
    let mut fix = Scenario::default();
    let is_tiny =
        |_, site: &Site| launched.kernels[context.canonical.operation(site).index()].are_tiny();
    fix.change_sites(context, is_tiny, |site| site.latency = 0.0);
    fix.remove_calls(CallKind::Enqueue);
    Some(Suspicion::new(finding, least_ns, fix))
}
