//! Totals by process.

use serde::Serialize;

use crate::{Usage, context::Context, usage::UsageSums};

/// One process.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProcessRow {
    /// Its ID on its host.
    pub pid: u32,
    /// The name of the last program that it ran.
    pub name: String,
    /// Its rank in a parallel job.
    pub rank: Option<u32>,
    /// What its threads used.
    #[serde(flatten)]
    pub usage: Usage,
}

/// They are in the trace's order. `by_thread` has one for each thread.
pub(crate) fn processes(context: &Context, by_thread: &[UsageSums]) -> Vec<ProcessRow> {
    let trace = context.trace;
    let mut by_process = vec![UsageSums::default(); trace.processes.len()];
    for (thread, &sums) in trace.threads.rows().iter().zip(by_thread) {
        by_process[thread.process.index()].merge(sums);
    }
    let timing_worked = context.timing_worked();
    let shown = trace.processes.iter().filter(|&(id, _)| context.window.shows(id));
    let rows = shown.map(|(id, process)| ProcessRow {
        pid: process.pid,
        name: process.name.clone(),
        rank: process.rank,
        usage: by_process[id.index()].finish(context, timing_worked),
    });
    rows.collect()
}
