//! Totals by device.

use serde::Serialize;

use crate::{Idle, context::Context, idle::Waiting, tally::Work, totals::device_of};

/// One device; in a merged trace, as one rank saw it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DeviceRow {
    /// The name that its driver gives it.
    pub name: String,
    /// The time in which it ran at least one command.
    pub busy_ns: Option<u64>,
    /// How far its times may be from the host's clock.
    pub clock_error_ns: Option<u64>,
    /// The rank that used it.
    pub rank: Option<u32>,
    /// How many commands it was given.
    pub commands: u64,
    /// The rest of the time, by what the host was doing.
    pub idle: Option<Idle>,
    /// Its work without the start-up.
    pub steady: Option<Steady>,
}

/// The time from the end of a device's start-up to the end of its last command.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Steady {
    /// When it begins.
    pub start_ns: u64,
    /// When it ends.
    pub end_ns: u64,
    /// How much of it the report covers.
    pub duration_ns: u64,
    /// How much of that the device was busy.
    pub busy_ns: u64,
}

impl Steady {
    fn of(context: &Context, device: usize) -> Option<Self> {
        let times = context.steady_times(device);
        let (start_ns, end_ns) = times.extent();
        let mut busy = context.busy[device].cursor();
        let busy_ns = times.iter().map(|interval| busy.overlap_ns(interval)).sum();
        (busy_ns > 0).then(|| Self { start_ns, end_ns, duration_ns: times.total_ns(), busy_ns })
    }
}

/// `waiting` has one for each device.
pub(crate) fn devices(context: &Context, waiting: &[Waiting]) -> Vec<DeviceRow> {
    let trace = context.trace;
    let mut work = vec![Work::default(); trace.devices.len()];
    for (site, totals) in context.sites() {
        if let Some(device) = device_of(trace, site) {
            work[device.index()] += totals.work;
        }
    }
    let mut ranks = vec![None; trace.devices.len()];
    for queue in trace.queues.rows() {
        ranks[queue.device.index()] = trace.processes[queue.process].rank;
    }
    let has_host_calls = trace.run.capabilities().host_calls;
    let rows = trace.devices.iter().zip(waiting).map(|((id, device), waiting)| {
        let timed = work[id.index()].device_ns(has_host_calls).is_some()
            || context.busy[id.index()].total_ns() > 0;
        DeviceRow {
            name: device.name.clone(),
            busy_ns: timed.then(|| context.busy[id.index()].total_ns()),
            clock_error_ns: device.clock_error_ns,
            rank: ranks[id.index()],
            commands: work[id.index()].count,
            idle: (timed && has_host_calls).then(|| Idle::new(context, id.index(), &waiting.whole)),
            steady: Steady::of(context, id.index()).filter(|_| has_host_calls),
        }
    });
    rows.collect()
}
