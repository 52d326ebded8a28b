//! The Firefox Profiler's processed format, version 55, which the viewer upgrades as it loads.
//!
//! It is written directly because `fxprof-processed-profile` 0.8 has no files, lines or inline
//! depths, and weights only in whole milliseconds.

mod frames;
mod markers;
mod meta;
#[cfg(test)]
mod same_as_fxprof;
mod states;
mod thread;

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use crosscut_trace::{Id, Process, ThreadState, Trace};
use serde::Serialize;
use serde_json::Value;

use self::{
    states::OffCpu,
    thread::{Thread, ThreadBuilder},
};
use crate::{
    stacks::Stacks,
    timeline::{Merger, Subject, Track},
};

/// The viewer takes some five seconds to load this many.
const MARKER_LIMIT: u64 = 1_000_000;

/// A command's wait to be submitted, its wait to start, and its run.
const MARKERS_PER_COMMAND: u64 = 3;

#[derive(Serialize)]
struct Document<'a> {
    meta: Value,
    libs: Vec<Value>,
    threads: Vec<Thread<'a>>,
    counters: Vec<Value>,
}

/// Writes a track for each thread and each queue. A queue's call tree is weighted by device time.
///
/// Returns what was done to keep within a million markers, which the profile also states.
pub fn write(trace: &Trace, out: impl Write) -> io::Result<Option<String>> {
    write_within(trace, MARKER_LIMIT, out)
}

fn write_within(trace: &Trace, limit: u64, out: impl Write) -> io::Result<Option<String>> {
    let merger = Merger::new(trace, limit);
    let with_stages =
        merger.events + (MARKERS_PER_COMMAND - 1) * trace.events.commands.len() as u64 <= limit;
    let notice = merger.notice().or_else(|| {
        let text = "there are too many commands to draw their stages, which are in the tooltips";
        (!with_stages).then(|| text.into())
    });
    let off_cpu = OffCpu::new(trace);
    let notice =
        notice.into_iter().chain(off_cpu.notice).reduce(|one, other| format!("{one}; {other}"));

    let mut stacks = Stacks::new(trace);
    let mut libs = frames::Libs::default();
    let builders = tracks(trace, &merger, &off_cpu.states, with_stages, &mut stacks);
    let tracks: Vec<_> = builders.keys().map(|&(_, track)| track).collect();
    let mut identities = thread::Identities::default();
    let threads: Vec<_> = (builders.into_values())
        .map(|builder| builder.finish(&stacks, &mut libs, &mut identities))
        .collect();
    let document = Document {
        meta: meta::meta(trace, &tracks, &threads, notice.as_deref()),
        counters: meta::counters(trace, &tracks, &threads),
        libs: libs.into_json(),
        threads,
    };
    serde_json::to_writer(out, &document)?;
    Ok(notice)
}

/// By process, and there the threads before the queues.
type Tracks<'a> = BTreeMap<(Option<Id<Process>>, Track), ThreadBuilder<'a>>;

fn tracks<'a>(
    trace: &'a Trace,
    merger: &Merger,
    off_cpu: &[ThreadState],
    with_stages: bool,
    stacks: &mut Stacks,
) -> Tracks<'a> {
    fn on<'t, 'a>(
        all: &'t mut Tracks<'a>,
        trace: &'a Trace,
        track: Track,
    ) -> &'t mut ThreadBuilder<'a> {
        all.entry((track.process(trace), track)).or_insert_with(|| ThreadBuilder::new(trace, track))
    }
    let mut all = Tracks::new();
    // Counters hang on a process's main thread, even one that did nothing else.
    for (id, _) in trace.threads.iter().filter(|&(id, _)| thread::is_main(trace, id)) {
        on(&mut all, trace, Track::Thread(id));
    }
    for sample in trace.events.samples.iter() {
        let stack = stacks.of_sample(sample.stack);
        on(&mut all, trace, Track::Thread(sample.thread)).add_cpu_sample(&sample, stack);
    }
    merger.for_each(|slice| {
        let builder = on(&mut all, trace, slice.subject.track(trace));
        let stack = match slice.subject {
            Subject::Layer(layer) => Some(stacks.of_layer(layer)),
            subject => subject.site().map(|site| stacks.of_site(site)),
        };
        builder.add_slice(&slice, stack, with_stages);
    });
    for state in off_cpu {
        on(&mut all, trace, Track::Thread(state.thread)).add_state(state);
    }
    // The viewer cannot open a profile without a thread.
    if all.is_empty() {
        on(&mut all, trace, Track::Layers);
    }
    all
}

fn milliseconds(ns: u64) -> f64 {
    ns as f64 / 1e6
}

#[cfg(test)]
mod tests {
    use crosscut_trace::{Class, Command, Device, Operation, Outcome, Queue, Site, Stages};

    use super::*;

    #[test]
    fn merging_keeps_counts_and_times_exact_and_says_so() {
        let mut trace = Trace::default();
        let process = trace.processes.push(Process::new(1, "app"));
        let thread = trace.threads.push(crosscut_trace::Thread::new(process, 1, "app"));
        let mut site =
            Site::new(thread, trace.operations.push(Operation::new("TASK", Class::Kernel)));
        site.queue =
            Some(trace.queues.push(Queue::new(process, trace.devices.push(Device::new("d")))));
        let site = trace.sites.push(site);
        let run = |start, length| {
            Command::new(site, start, start, Outcome::Timed(Stages::new(start, start + length)))
        };
        trace.events.commands.extend((0..5000).map(|i| run(i * 1000, 700)));
        trace.events.commands.push(run(5_000_000, 9_000_000));

        let mut json = Vec::new();
        let notice = write_within(&trace, 100, &mut json).unwrap().unwrap();
        let profile: Value = serde_json::from_slice(&json).unwrap();
        assert!(notice.contains("5,001 events") && profile["meta"].to_string().contains(&notice));

        let queue = &profile["threads"][1];
        let markers = queue["markers"]["data"].as_array().unwrap();
        let counts: Vec<_> =
            markers.iter().map(|data| data["count"].as_u64().unwrap_or(1)).collect();
        assert!((50..=100).contains(&counts.len()), "{}", counts.len());
        assert_eq!((counts.iter().sum::<u64>(), counts.last()), (5001, Some(&1)));
        let weights = queue["samples"]["weight"].as_array().unwrap().iter();
        let total_ns: f64 = weights.map(|ms| (ms.as_f64().unwrap() * 1e6).round()).sum();
        assert_eq!(total_ns, 5000.0 * 700.0 + 9e6);
    }
}
