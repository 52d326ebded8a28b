//! Compares the self-test's trace with what its program did.
//!
//! A kernel's time has two bounds that do not come from CUPTI. It is at least what the kernel spun
//! for, by the GPU's timer. And a run of kernels lies between the two events that CUDA recorded
//! around it. Both hold however busy the machine is.

use crosscut_trace::{Class, Command, Outcome, Stages, Trace};

use super::plan::*;
use crate::Check;

/// A GPU's timer moves in steps, and its events are good to about a microsecond.
const TOLERANCE_NS: u64 = 100_000;
/// Beyond this, idle time would be charged to the wrong code.
const WORST_CLOCK_ERROR_NS: u64 = 1_000_000;

type Verdict = Result<String, String>;

pub(super) fn checks(trace: &Trace, progress: &Progress) -> Vec<Check> {
    let in_graphs = GRAPH_NODES * GRAPH_LAUNCHES;
    let mut recording = Check::new("cuda-recording", recording(trace));
    recording.names = trace.devices.rows().iter().map(|device| device.name.clone()).collect();
    vec![
        recording,
        Check::new("cuda-kernels", kernels(trace, EAGER, EAGER_LAUNCHES, progress.eager_events_ns)),
        Check::new("cuda-graph", kernels(trace, IN_GRAPH, in_graphs, progress.graph_events_ns)),
        Check::new("cuda-copy", copy(trace)),
        Check::new("cuda-fork", fork(progress)),
        Check::new("cuda-streams", streams(trace)),
        Check::new("cuda-clock", clock(trace)),
    ]
}

fn require(is_so: bool, complaint: impl FnOnce() -> String) -> Result<(), String> {
    if is_so { Ok(()) } else { Err(complaint()) }
}

fn milliseconds(ns: u64) -> String {
    format!("{:.3} ms", ns as f64 / 1e6)
}

/// The commands of this name, which must be `count` and all timed, in order of their starts.
fn timed(trace: &Trace, name: &str, count: u64) -> Result<Vec<(Command, Stages)>, String> {
    let is_it = |it: &Command| trace.operations[trace.sites[it.site].operation].name() == name;
    let all = Vec::from_iter(trace.events.commands.iter().filter(is_it));
    require(all.len() as u64 == count, || {
        format!("{count} of {name} ran, but {} were recorded", all.len())
    })?;
    let with_times = |command: Command| match command.outcome {
        Outcome::Timed(stages) => Ok((command, stages)),
        _ => Err(format!("some of {name} have no times")),
    };
    let mut timed = all.into_iter().map(with_times).collect::<Result<Vec<_>, _>>()?;
    timed.sort_by_key(|(_, stages)| stages.start_ns);
    Ok(timed)
}

fn recording(trace: &Trace) -> Verdict {
    let is_about_commands = |code: &str| {
        code.contains("commands") || code.starts_with("cuda") && code != "cuda-untried"
    };
    if let Some(notice) = trace.run.notices().into_iter().find(|it| is_about_commands(&it.code)) {
        return Err(notice.message);
    }
    let commands = &trace.events.commands;
    // The fill, the copy, and the kernels on two streams.
    let count = EAGER_LAUNCHES + GRAPH_NODES * GRAPH_LAUNCHES + 4;
    require(commands.len() as u64 == count, || {
        format!("{count} commands ran, but {} were recorded", commands.len())
    })?;
    require(commands.iter().all(|it| trace.sites[it.site].stack.is_some()), || {
        "some commands have no host stack".into()
    })?;
    Ok(format!("all {count} commands have their launch and its stack"))
}

fn kernels(trace: &Trace, name: &str, count: u64, events_ns: u64) -> Verdict {
    let timed = timed(trace, name, count)?;
    let lengths_ns = || timed.iter().map(|(_, stages)| stages.end_ns - stages.start_ns);
    let shortest_ns = lengths_ns().min().unwrap_or(0);
    require(shortest_ns + TOLERANCE_NS >= SPIN_NS, || {
        let [spun, recorded] = [SPIN_NS, shortest_ns].map(milliseconds);
        format!("a kernel that ran for {spun} was recorded with {recorded}")
    })?;

    let total_ns = lengths_ns().sum();
    let first_ns = timed.iter().map(|(_, stages)| stages.start_ns).min().unwrap_or(0);
    let last_ns = timed.iter().map(|(_, stages)| stages.end_ns).max().unwrap_or(0);
    let extent_ns = u64::max(last_ns - first_ns, total_ns);
    let [total, extent, events] = [total_ns, extent_ns, events_ns].map(milliseconds);
    require(extent_ns <= events_ns + TOLERANCE_NS, || {
        format!("the kernels took {extent} in the trace, but only {events} by CUDA's events")
    })?;
    let spun = milliseconds(count * SPIN_NS);
    Ok(format!(
        "{count} kernels that spun for {spun} took {total}, in {events} between CUDA's events"
    ))
}

fn copy(trace: &Trace) -> Verdict {
    for name in ["MEMSET", "MEMCPY_DTOH_PAGEABLE"] {
        let (command, _) = timed(trace, name, 1)?[0];
        let bytes = command.detail.and_then(|detail| trace.details[detail].bytes).unwrap_or(0);
        require(bytes == COPY_BYTES as u64, || {
            format!("{name} moved {COPY_BYTES} bytes, but {bytes} were recorded")
        })?;
    }
    let mut calls =
        trace.events.calls.iter().map(|it| &trace.operations[trace.sites[it.site].operation]);
    let is_wait = calls.any(|it| it.kind == "cuMemcpyDtoHAsync" && it.class == Class::Wait);
    require(is_wait, || "the copy to pageable memory was not recorded as a wait".into())?;
    Ok("a fill and a pageable copy have their sizes, and the copy is a wait".into())
}

fn fork(progress: &Progress) -> Verdict {
    let status = progress.child_status;
    match libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status)) {
        None => Ok("a forked child exited by itself".into()),
        Some(libc::SIGALRM) => Err("a forked child hung as it exited".into()),
        Some(signal) => Err(format!("a forked child crashed with signal {signal} as it exited")),
    }
}

fn streams(trace: &Trace) -> Verdict {
    let timed = timed(trace, AFTER_EVENT, 2)?;
    let [(first, first_ran), (second, second_ran)] = [timed[0], timed[1]];
    let mut dependencies = trace.events.dependencies.iter();
    let is_linked = dependencies.any(|it| Some(it.waiter) == second.id && it.awaited == first.id);
    require(is_linked, || "a stream's wait for an event was not recorded".into())?;
    require(second_ran.start_ns + TOLERANCE_NS >= first_ran.end_ns, || {
        "a kernel seems to start before the one that it waited for has ended".into()
    })?;
    Ok("a kernel waited for one on another stream".into())
}

fn clock(trace: &Trace) -> Verdict {
    match trace.devices.rows().iter().filter_map(|device| device.clock_error_ns).max() {
        None => Ok("every command lies between its launch and the wait for it".into()),
        Some(error_ns) => {
            let text =
                format!("the GPU's times are up to {} off the host's", milliseconds(error_ns));
            if error_ns <= WORST_CLOCK_ERROR_NS { Ok(text) } else { Err(text) }
        }
    }
}
