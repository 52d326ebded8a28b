//! Finds the trace's processes and threads by the kernel's IDs.
//!
//! The kernel reuses IDs, so a process is known by its ID and a time: it is the latest with that ID
//! to have started by then. The recorder reports forks, renames and ends. Threads that write to the
//! journal also introduce themselves, which is all there is when perf_event is refused.

use std::collections::BTreeSet;

use crosscut_journal::{Change, Launch};
use crosscut_trace::{Builder, Id, Notice, Process, Thread};
use foldhash::HashMap;

use crate::{libraries::Runtime, notices, rows::NEVER, window::Window};

/// The kernel cuts a name to this many bytes.
const NAME_BYTES: usize = 15;
/// Reused IDs can make a chain of parents go round in a circle.
const MOST_ANCESTORS: usize = 16;

/// Until [`finish`](Self::finish), the processes' times are on the host's clock.
#[derive(Default)]
pub(crate) struct ProcessTable {
    /// One for each process.
    loaded: Vec<Loaded>,
    /// The processes that had each ID, oldest first.
    by_pid: HashMap<u32, Vec<Id<Process>>>,
    by_tid: HashMap<(Id<Process>, u32), Id<Thread>>,
    /// When each thread ended or called `exec`, which ends all that it had open.
    stops: HashMap<Id<Thread>, Vec<u64>>,
    /// The ID of the process that each was forked from.
    parents: HashMap<u32, u32>,
    /// Whether a process wrote to the journal under an ID that the recorder had not seen.
    has_unseen_writers: bool,
    cuda_request: CudaRequest,
}

/// What came of `--cuda` in the recorder.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum CudaRequest {
    #[default]
    NotMade,
    /// It was not met, and one notice says why.
    Refused,
    Injected,
}

/// What a process loaded that bears on what can be measured.
#[derive(Default)]
struct Loaded {
    runtimes: BTreeSet<Runtime>,
    /// Whether the agent saw its OpenCL calls.
    is_intercepted: bool,
    /// Whether its CUDA driver called the agent.
    has_started_cuda: bool,
}

impl ProcessTable {
    /// Adds the process that was launched.
    pub(crate) fn begin(&mut self, launch: &Launch, builder: &mut Builder) {
        let program = launch.command.first().and_then(|program| program.rsplit('/').next());
        self.add_process(launch.pid, program.unwrap_or_default().into(), 0, builder);
    }

    fn add_process(
        &mut self,
        pid: u32,
        name: String,
        start_ns: u64,
        builder: &mut Builder,
    ) -> Id<Process> {
        let mut process = Process::new(pid, name);
        process.start_ns = start_ns;
        let id = builder.add(process);
        self.loaded.push(Loaded::default());
        self.by_pid.entry(pid).or_default().push(id);
        id
    }

    /// The kernel tells of a fork twice, at slightly different times: with the switches and with the
    /// other changes. So a process can have been met just before its start, and then has no name yet.
    fn start_process(&mut self, pid: u32, name: String, start_ns: u64, builder: &mut Builder) {
        let latest = self.by_pid.get(&pid).and_then(|known| known.last());
        match latest.filter(|&&id| builder[id].name.is_empty() && builder[id].end_ns.is_none()) {
            Some(&met) => builder[met].name = name,
            None => _ = self.add_process(pid, name, start_ns, builder),
        }
    }

    fn process(&mut self, pid: u32, time_ns: u64, builder: &mut Builder) -> Id<Process> {
        let known = self.by_pid.get(&pid).map_or(&[][..], Vec::as_slice);
        let latest = known.iter().rfind(|&&id| builder[id].start_ns <= time_ns);
        match latest.or(known.first()) {
            Some(&id) => id,
            None => self.add_process(pid, String::new(), time_ns, builder),
        }
    }

    /// The thread that had these IDs at `time_ns`. It is added if it is new.
    pub(crate) fn thread(
        &mut self,
        pid: u32,
        tid: u32,
        time_ns: u64,
        builder: &mut Builder,
    ) -> Id<Thread> {
        let process = self.process(pid, time_ns, builder);
        let entry = self.by_tid.entry((process, tid));
        *entry.or_insert_with(|| builder.add(Thread::new(process, tid, "")))
    }

    /// Takes the names that a writer gave for itself, unless the kernel has reported later ones.
    pub(crate) fn introduce(
        &mut self,
        thread: Id<Thread>,
        process_name: &str,
        thread_name: &str,
        builder: &mut Builder,
    ) {
        let process = builder[thread].process;
        if builder[process].name.is_empty() {
            self.has_unseen_writers = true;
            builder[process].name = process_name.into();
        }
        if builder[thread].name.is_empty() {
            builder[thread].name = thread_name.into();
        }
    }

    /// The thread of this ID in `process`, if it has been seen.
    pub(crate) fn find_thread(&self, process: Id<Process>, tid: u32) -> Option<Id<Thread>> {
        self.by_tid.get(&(process, tid)).copied()
    }

    pub(crate) fn note_intercepted(&mut self, process: Id<Process>) {
        self.loaded[process.index()].is_intercepted = true;
    }

    pub(crate) fn note_cuda_wanted(&mut self, is_injected: bool) {
        self.cuda_request = if is_injected { CudaRequest::Injected } else { CudaRequest::Refused };
    }

    pub(crate) fn note_cuda_started(&mut self, process: Id<Process>) {
        self.loaded[process.index()].has_started_cuda = true;
    }

    pub(crate) fn change(
        &mut self,
        time_ns: u64,
        pid: u32,
        tid: u32,
        change: Change,
        builder: &mut Builder,
    ) {
        if let Change::Started(parent_pid, parent_tid) = change {
            let parent = self.thread(parent_pid, parent_tid, time_ns, builder);
            let Thread { process: parent_process, name, .. } = builder[parent].clone();
            if parent_pid != pid {
                self.start_process(pid, builder[parent_process].name.clone(), time_ns, builder);
                self.parents.insert(pid, parent_pid);
            }
            let thread = self.thread(pid, tid, time_ns, builder);
            builder[thread].name = name;
            return;
        }
        let thread = self.thread(pid, tid, time_ns, builder);
        let process = builder[thread].process;
        match change {
            Change::Named(name) => builder[thread].name = name,
            Change::Runs(name) => {
                self.stops.entry(thread).or_default().push(time_ns);
                builder[process].end_ns = None;
                builder[process].name = name.clone();
                builder[thread].name = name;
            }
            Change::Mapped(file) => {
                self.loaded[process.index()].runtimes.extend(Runtime::of(&file));
                // The program's own file has the rest of a name that the kernel cut.
                let name = &mut builder[process].name;
                if name.len() == NAME_BYTES && file.starts_with(&*name) {
                    *name = file;
                }
            }
            Change::Ended => self.stops.entry(thread).or_default().push(time_ns),
            Change::ProcessEnded => builder[process].end_ns = Some(time_ns),
            _ => {}
        }
    }

    /// When something ended or, if that was not seen, when its thread did.
    #[inline]
    pub(crate) fn end_or_stop(&self, thread: Id<Thread>, start_ns: u64, end_ns: u64) -> u64 {
        if end_ns != NEVER {
            return end_ns.max(start_ns);
        }
        let stops = self.stops.get(&thread).into_iter().flatten();
        stops.copied().find(|&stop_ns| stop_ns >= start_ns).unwrap_or(NEVER)
    }

    /// `pid`, then the process that it was forked from, and so on.
    pub(crate) fn lineage(&self, pid: u32) -> Vec<u32> {
        let ancestors = std::iter::successors(Some(pid), |pid| self.parents.get(pid).copied());
        ancestors.take(MOST_ANCESTORS).collect()
    }

    /// Puts the processes on the trace's clock, and says what the trace lacks of them.
    pub(crate) fn finish(self, launch: &Launch, window: Window, builder: &mut Builder) {
        let mut cuda_request = self.cuda_request;
        if cuda_request == CudaRequest::Injected
            && !self.loaded.iter().any(|it| it.has_started_cuda)
        {
            builder.notice(notices::cuda_never_started());
            cuda_request = CudaRequest::Refused;
        }
        for (index, loaded) in self.loaded.iter().enumerate() {
            let process: &mut Process = &mut builder[Id::at(index)];
            process.host = launch.host.clone();
            process.rank = launch.rank;
            process.end_ns = process.end_ns.map(|end_ns| window.clip(end_ns.max(process.start_ns)));
            process.start_ns = window.clip(process.start_ns);
            for notice in loaded.notices(&process.name, launch, cuda_request) {
                builder.notice(notice);
            }
        }
        let run = &builder.trace().run;
        let saw_every_process = run.exit.is_some()
            && run.sampling.as_ref().is_some_and(|sampling| sampling.sampler == "perf_event");
        if self.has_unseen_writers && saw_every_process {
            builder.notice(notices::pid_namespace());
        }
    }
}

impl Loaded {
    /// What the trace lacks because `process` loaded these runtimes.
    fn notices(&self, process: &str, launch: &Launch, cuda: CudaRequest) -> Vec<Notice> {
        let of_runtime = |runtime: &Runtime| match *runtime {
            Runtime::OpenCl | Runtime::NvidiaOpenCl
                if !self.is_intercepted && !launch.was_running =>
            {
                Some(notices::opencl_not_traced(process))
            }
            Runtime::CudaDriver if self.runtimes.contains(&Runtime::NvidiaOpenCl) => None,
            Runtime::CudaDriver | Runtime::Cudart if !self.has_started_cuda => match cuda {
                CudaRequest::NotMade => Some(notices::cuda_not_asked_for(process)),
                CudaRequest::Injected => Some(notices::cuda_not_traced(process)),
                CudaRequest::Refused => None,
            },
            Runtime::Untraced(api) => Some(notices::untraced_api(process, api)),
            Runtime::Managed(language) if !launch.runtime_stacks && !launch.was_running => {
                Some(notices::interpreter_frames_only(language))
            }
            _ => None,
        };
        self.runtimes.iter().filter_map(of_runtime).collect()
    }
}
