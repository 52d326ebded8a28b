//! One track, which the viewer calls a thread.

use crosscut_trace::{self as model, Id, Process, Sample, StackId, ThreadState, Trace};
use foldhash::HashMap;
use serde::Serialize;

use super::{
    frames::{Frames, Libs, Strings, Tables, column},
    markers::Markers,
    milliseconds,
};
use crate::{
    stacks::Stacks,
    timeline::{Slice, Subject, Track, process_name},
};

pub(super) fn is_main(trace: &Trace, id: Id<model::Thread>) -> bool {
    trace.threads[id].tid == trace.processes[trace.threads[id].process].pid
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Thread<'a> {
    name: String,
    is_main_thread: bool,
    pub(super) pid: String,
    tid: String,
    process_name: String,
    process_type: &'static str,
    process_startup_time: f64,
    process_shutdown_time: Option<f64>,
    register_time: f64,
    unregister_time: Option<f64>,
    paused_ranges: [(); 0],
    show_markers_in_timeline: bool,
    pub(super) samples: Samples,
    markers: Markers,
    #[serde(flatten)]
    tables: Tables<'a>,
}

impl Thread<'_> {
    /// The time of its last sample, in milliseconds.
    pub(super) fn end(&self) -> f64 {
        self.samples.time.last().copied().unwrap_or(0.0)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Samples {
    pub(super) length: usize,
    weight_type: &'static str,
    stack: Vec<usize>,
    time: Vec<f64>,
    weight: Vec<f64>,
    /// In microseconds. It gives the activity graph its height.
    #[serde(rename = "threadCPUDelta", skip_serializing_if = "Option::is_none")]
    cpu_delta: Option<Vec<f64>>,
}

/// The viewer groups by process ID and tells tracks apart by thread ID, but hosts reuse both.
#[derive(Default)]
pub(super) struct Identities {
    pids: HashMap<Option<Id<Process>>, String>,
    uses: HashMap<(&'static str, u32), u32>,
}

impl Identities {
    fn unique(&mut self, kind: &'static str, id: u32) -> String {
        let uses = self.uses.entry((kind, id)).and_modify(|uses| *uses += 1).or_default();
        if *uses == 0 { id.to_string() } else { format!("{id}.{uses}") }
    }

    fn pid(&mut self, trace: &Trace, process: Option<Id<Process>>) -> String {
        if !self.pids.contains_key(&process) {
            let pid = self.unique("process", process.map_or(0, |id| trace.processes[id].pid));
            self.pids.insert(process, pid);
        }
        self.pids[&process].clone()
    }
}

struct Weighted {
    time_ns: u64,
    stack: StackId,
    /// Samples on a thread, nanoseconds on a device.
    weight: u64,
}

pub(super) struct ThreadBuilder<'a> {
    trace: &'a Trace,
    track: Track,
    samples: Vec<Weighted>,
    markers: Markers,
    strings: Strings<'a>,
}

impl<'a> ThreadBuilder<'a> {
    pub(super) fn new(trace: &'a Trace, track: Track) -> Self {
        let (samples, markers, strings) = Default::default();
        Self { trace, track, samples, markers, strings }
    }

    pub(super) fn add_cpu_sample(&mut self, sample: &Sample, stack: StackId) {
        self.samples.push(Weighted {
            time_ns: sample.time_ns,
            stack,
            weight: sample.weight.into(),
        });
    }

    pub(super) fn add_slice(&mut self, slice: &Slice, stack: Option<StackId>, with_stages: bool) {
        self.markers.add(self.trace, &mut self.strings, slice, stack, with_stages);
        if let (Subject::Run(_) | Subject::Layer(_), Some(stack)) = (slice.subject, stack) {
            self.samples.push(Weighted { time_ns: slice.end_ns, stack, weight: slice.total_ns });
        }
    }

    pub(super) fn add_state(&mut self, state: &ThreadState) {
        self.markers.add_state(self.trace, &mut self.strings, state);
    }

    pub(super) fn finish(
        mut self,
        stacks: &'a Stacks,
        libs: &mut Libs<'a>,
        identities: &mut Identities,
    ) -> Thread<'a> {
        let (trace, track) = (self.trace, self.track);
        let mut frames = Frames::default();
        self.markers.resolve_stacks(|stack| frames.index(stacks, stack));
        self.samples.sort_by_key(|sample| sample.time_ns);
        let (weight_type, divisor, unit_ns) = match track {
            Track::Thread(_) => {
                ("samples", 1.0, trace.run.sampling.as_ref().and_then(|s| s.period_ns))
            }
            _ => ("tracing-ms", 1e6, Some(1)),
        };
        let samples = Samples {
            length: self.samples.len(),
            weight_type,
            stack: column(&self.samples, |sample| frames.index(stacks, sample.stack)),
            time: column(&self.samples, |sample| milliseconds(sample.time_ns)),
            weight: column(&self.samples, |sample| sample.weight as f64 / divisor),
            cpu_delta: unit_ns
                .map(|ns| column(&self.samples, |s| s.weight as f64 * ns as f64 / 1e3)),
        };

        let process = track.process(trace);
        let start = process.map_or(0.0, |id| milliseconds(trace.processes[id].start_ns));
        let end = process.and_then(|id| trace.processes[id].end_ns).map(milliseconds);
        let is_main_thread = matches!(track, Track::Thread(id) if is_main(trace, id));
        Thread {
            // The viewer heads a process's group with the name of its main thread.
            name: if is_main_thread { process_name(trace, process) } else { track.name(trace) },
            is_main_thread,
            pid: identities.pid(trace, process),
            tid: match track {
                Track::Thread(id) => identities.unique("thread", trace.threads[id].tid),
                Track::Queue(id) => format!("queue-{}", id.index() + 1),
                Track::Layers => "layers".into(),
            },
            process_name: process_name(trace, process),
            process_type: "default",
            process_startup_time: start,
            process_shutdown_time: end,
            register_time: start,
            unregister_time: end,
            paused_ranges: [],
            show_markers_in_timeline: true,
            samples,
            markers: self.markers,
            tables: frames.into_tables(self.strings, libs),
        }
    }
}
