//! `tiny-kernels`: launching a kernel takes longer than running it.

use crosscut_trace::{Class, Id, Outcome, Site};

use super::{Finding, LONGEST_LAUNCH_NS, Place, matters, working_ns};
use crate::{
    study::Study,
    tally::{Sums, add, sum},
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

pub(super) fn find(study: &Study) -> Option<Finding> {
    let mut kernels = launches(study);
    // A majority, where a sum would follow the few launches in which a thread lost its CPU.
    kernels.retain(|kernel| kernel.tiny * 2 > kernel.count);
    let launches = sum(kernels.iter().map(|kernel| kernel.tiny));
    let cost_ns = sum(kernels.iter().map(|kernel| kernel.overhead_ns.total()));
    let device_ns = sum(kernels.iter().map(|kernel| kernel.device_ns));
    let worst = kernels.iter().max_by_key(|kernel| kernel.overhead_ns.total())?;
    let site = &study.trace.sites[worst.overhead_ns.largest()?];
    let place = Place::of(study, site);
    (launches >= MANY && matters(cost_ns, 2, working_ns(study))).then(|| Finding {
        id: "tiny-kernels",
        message: format!(
            "{} kernels each took {} to launch and only {} to run, chiefly {}{place}.",
            count(launches),
            time(cost_ns / launches),
            time(device_ns / launches),
            study.trace.operations[site.operation].name(),
        ),
        cost_ns,
        cure: "Give each launch more work: fuse kernels, batch items, or move the loop into the kernel.",
        place,
    })
}

fn launches(study: &Study) -> Vec<Launches> {
    let trace = study.trace;
    let mut kernels = vec![Launches::default(); trace.operations.len()];
    let mut free_at = vec![0; trace.queues.len()];
    for command in trace.events.commands.iter() {
        let site = &trace.sites[command.site];
        let (Outcome::Timed(at), Some(queue)) = (command.outcome, site.queue) else { continue };
        let free_ns = std::mem::replace(&mut free_at[queue.index()], at.end_ns);
        if trace.operations[site.operation].class != Class::Kernel {
            continue;
        }
        // The host's part and the device's can overlap, so the longer one limits the rate.
        let host_ns = command.return_ns.saturating_sub(command.enqueue_ns);
        let overhead_ns = host_ns.max(at.start_ns.saturating_sub(command.enqueue_ns.max(free_ns)));
        let ran_ns = at.end_ns.saturating_sub(at.start_ns);
        let kernel = &mut kernels[study.operation(site).index()];
        kernel.count += 1;
        if ran_ns < overhead_ns.min(TINY_NS) {
            kernel.tiny += 1;
            add(&mut kernel.device_ns, ran_ns);
            kernel.overhead_ns.add(command.site, overhead_ns.min(LONGEST_LAUNCH_NS));
        }
    }
    kernels
}
