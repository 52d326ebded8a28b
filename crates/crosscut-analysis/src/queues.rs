//! Totals by queue.

use std::cmp::Reverse;

use serde::Serialize;

use crate::{context::Context, tally::Work};

/// One OpenCL queue, or one CUDA or HIP stream, that was given commands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct QueueRow {
    /// Its place among the trace's queues, from 1. Timelines call it by this number.
    pub number: usize,
    /// Its device's name.
    pub device: String,
    /// The ID of the process that made it.
    pub pid: u32,
    /// That process's rank in a parallel job.
    pub rank: Option<u32>,
    /// How many commands it was given.
    pub commands: u64,
    /// Their device time.
    pub device_ns: Option<u64>,
}

pub(crate) fn queues(context: &Context) -> Vec<QueueRow> {
    let trace = context.trace;
    let mut work = vec![Work::default(); trace.queues.len()];
    for (site, totals) in context.sites() {
        if let Some(queue) = site.queue {
            work[queue.index()] += totals.work;
        }
    }
    let used = trace.queues.iter().zip(work).filter(|(_, work)| work.count > 0);
    let rows = used.map(|((id, queue), work)| QueueRow {
        number: id.index() + 1,
        device: trace.devices[queue.device].name.clone(),
        pid: trace.processes[queue.process].pid,
        rank: trace.processes[queue.process].rank,
        commands: work.count,
        device_ns: work.device_ns,
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| Reverse((row.device_ns, row.commands)));
    rows
}
