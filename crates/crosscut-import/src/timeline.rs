//! Gathers a file's events, which may come in any order.

use crosscut_trace::{Builder, Detail, Id, Operation};
use foldhash::{HashMap, fast::RandomState};
use indexmap::IndexMap;

use crate::{
    ApiCall, CallName, CpuSample, DeviceCommand, Frame, Instant, Link, Range, Work,
    events::ThreadEvents,
};

/// The events of one file. [`finish`](Self::finish) makes them a trace.
#[derive(Debug, Default)]
pub struct Timeline {
    /// It has the names and stacks from the start, and gets the rest at the end.
    pub(crate) builder: Builder,
    /// By process ID and thread ID.
    pub(crate) threads: IndexMap<(u32, u32), ThreadEvents, RandomState>,
    pub(crate) commands: Vec<DeviceCommand>,
    pub(crate) names: PlaceNames,
}

/// What a file calls its processes, threads and devices. Only those with events reach the trace.
#[derive(Debug, Default)]
pub(crate) struct PlaceNames {
    pub(crate) processes: HashMap<u32, String>,
    pub(crate) threads: HashMap<(u32, u32), String>,
    pub(crate) devices: HashMap<u32, String>,
}

/// A thread of a [`Timeline`].
#[derive(Clone, Copy, Debug)]
pub struct ThreadKey(usize);

impl Timeline {
    /// For adding functions, stacks, labels and notices, and facts about the run.
    pub fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    /// The thread with these IDs.
    pub fn thread(&mut self, pid: u32, tid: u32) -> ThreadKey {
        let entry = self.threads.entry((pid, tid));
        let key = ThreadKey(entry.index());
        entry.or_default();
        key
    }

    /// Names a process.
    pub fn name_process(&mut self, pid: u32, name: String) {
        self.names.processes.insert(pid, name);
    }

    /// Names a thread.
    pub fn name_thread(&mut self, pid: u32, tid: u32, name: String) {
        self.names.threads.insert((pid, tid), name);
    }

    /// Names a device.
    pub fn name_device(&mut self, device: u32, name: String) {
        self.names.devices.insert(device, name);
    }

    /// The function of CUDA's or HIP's that a file calls `name`.
    pub fn call_name(&mut self, name: &str) -> CallName {
        CallName::new(&mut self.builder, name)
    }

    /// The operation of a command that does `work`.
    pub fn operation(&mut self, work: Work<'_>) -> Id<Operation> {
        self.builder.add(work.operation())
    }

    /// The detail with these parameters, if there are any.
    pub fn detail(
        &mut self,
        bytes: Option<u64>,
        fields: Vec<(String, String)>,
    ) -> Option<Id<Detail>> {
        if bytes.is_none() && fields.is_empty() {
            return None;
        }
        let mut detail = Detail::default();
        detail.bytes = bytes;
        detail.fields = fields;
        Some(self.builder.add(detail))
    }

    /// Adds a kernel, a copy or a fill.
    pub fn add_command(&mut self, command: DeviceCommand) {
        self.commands.push(command);
    }

    /// Adds a call into CUDA or HIP.
    pub fn add_call(&mut self, thread: ThreadKey, call: ApiCall) {
        self.threads[thread.0].calls.push(call);
    }

    /// Adds an operator, an annotation or an NVTX range.
    pub fn add_range(&mut self, thread: ThreadKey, range: Range) {
        self.threads[thread.0].ranges.push(range);
    }

    /// Adds a call of a Python function.
    pub fn add_frame(&mut self, thread: ThreadKey, frame: Frame) {
        self.threads[thread.0].frames.push(frame);
    }

    /// Adds a named moment.
    pub fn add_instant(&mut self, thread: ThreadKey, instant: Instant) {
        self.threads[thread.0].instants.push(instant);
    }

    /// Adds a CPU sample.
    pub fn add_sample(&mut self, thread: ThreadKey, sample: CpuSample) {
        self.threads[thread.0].samples.push(sample);
    }

    /// Adds the end of a link that lies at a forward operator.
    pub fn add_forward_link(&mut self, thread: ThreadKey, link: Link) {
        self.threads[thread.0].forward_links.push(link);
    }

    /// Adds the end of a link that lies at a backward operator.
    pub fn add_backward_link(&mut self, thread: ThreadKey, link: Link) {
        self.threads[thread.0].backward_links.push(link);
    }

    /// Whether it has no events.
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.threads.values().all(|it| it.times().next().is_none())
    }
}
