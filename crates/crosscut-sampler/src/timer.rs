//! Receives the samples that programs take of themselves.

use std::{
    ffi::{CStr, OsString},
    fs::File,
    io,
    os::fd::{AsRawFd, BorrowedFd},
};

use crosscut_journal::{Notice, monotonic_ns};
use crosscut_timer::{BUFFER_VARIABLE, Incident, SampleBuffer};
use foldhash::HashMap;

use crate::{
    Change, Files, Observation, Sampler, notices,
    polling::Poller,
    proc::{name_of, parent_of},
    tree::{Sink, ThreadAt, Tree},
    truncation::MOST_STACK_BYTES,
};

/// A process whose stacks never unwind has its maps read again no more often than this.
const REREAD_NS: u64 = 20_000_000;

/// Samples each process that has the agent preloaded and [`variable`](Self::variable) set.
pub struct TimerSampler {
    buffer: SampleBuffer,
    file: File,
    tree: Tree,
    programs: HashMap<u32, Program>,
    lost: u64,
    poller: Poller,
    is_on: bool,
}

#[derive(Default)]
struct Program {
    start_ns: u64,
    maps_read_ns: u64,
    thread_names: HashMap<u32, [u8; 16]>,
}

impl TimerSampler {
    /// Asks for a sample every `period_ns` of each thread's CPU time.
    pub fn new(period_ns: u64) -> io::Result<Self> {
        let (buffer, file) = SampleBuffer::create(period_ns)?;
        Ok(Self {
            buffer,
            file,
            tree: Tree::default(),
            programs: HashMap::default(),
            lost: 0,
            poller: Poller::default(),
            is_on: false,
        })
    }

    /// Follows the states of this process's threads and of its descendants', from the start if `is_on`.
    pub fn follow_states(&mut self, pid: u32, is_on: bool) {
        self.programs.entry(pid).or_default();
        self.poller.follow(pid);
        self.is_on = is_on;
    }

    fn poll_states(&mut self, sink: Sink<'_>) {
        let is_news = |pid| {
            let is_new = !self.programs.contains_key(&pid);
            self.programs.entry(pid).or_default();
            is_new
        };
        self.poller.poll(&mut self.tree, is_news, sink);
    }

    /// The environment variable that leads the agent here, with its value.
    pub fn variable(&self) -> (&'static str, OsString) {
        (
            BUFFER_VARIABLE,
            format!("/proc/{}/fd/{}", std::process::id(), self.file.as_raw_fd()).into(),
        )
    }
}

impl Sampler for TimerSampler {
    fn drain(&mut self, sink: &mut dyn FnMut(Observation<'_>)) {
        self.glance(sink);
        let lost = self.buffer.incident(Incident::Lost);
        sink(Observation::Lost(lost.saturating_sub(std::mem::replace(&mut self.lost, lost))));
        if self.is_on {
            self.poll_states(sink);
        }
        self.tree.files.catch_up(monotonic_ns());
    }

    fn glance_within_ns(&mut self) -> Option<u64> {
        self.tree.pace.sleep_ns(monotonic_ns())
    }

    fn glance(&mut self, sink: &mut dyn FnMut(Observation<'_>)) {
        let Self { tree, programs, poller, .. } = self;
        self.buffer.empty(|sample| {
            let thread = ThreadAt { time_ns: sample.time_ns, pid: sample.pid, tid: sample.tid };
            let name =
                CStr::from_bytes_until_nul(&sample.name).unwrap_or_default().to_string_lossy();
            if !programs.contains_key(&thread.pid)
                && let Some(parent_pid) =
                    parent_of(thread.pid).filter(|pid| programs.contains_key(pid))
            {
                ThreadAt { time_ns: sample.program_ns, tid: thread.pid, ..thread }
                    .report(sink, Change::Started { parent_pid, parent_tid: parent_pid });
            }
            let program = programs.entry(thread.pid).or_default();
            if program.start_ns < sample.program_ns {
                *program = Program { start_ns: sample.program_ns, ..Program::default() };
                tree.processes.remove(&thread.pid);
                poller.follow(thread.pid);
                let process_name = name_of(thread.pid, thread.pid);
                ThreadAt { time_ns: sample.program_ns, tid: thread.pid, ..thread }
                    .report(sink, Change::Runs(process_name.as_deref().unwrap_or(&name)));
            }
            if program.thread_names.insert(thread.tid, sample.name) != Some(sample.name) {
                thread.report(sink, Change::Named(&name));
                tree.set_name(thread, Some(name.into()));
            }
            let registers = Some(sample.registers);
            let walk =
                |tree: &mut Tree| tree.walk(thread, registers, sample.stack, MOST_STACK_BYTES);
            let mut truncation = walk(tree);
            if truncation.is_some() && thread.time_ns > program.maps_read_ns + REREAD_NS / 4 {
                let has_more = tree.read_maps(thread, sink);
                program.maps_read_ns = thread.time_ns + if has_more { 0 } else { REREAD_NS };
                truncation = walk(tree);
            }
            sink(Observation::Sample(tree.sample(thread, sample.weight, truncation)));
        });
    }

    fn alarm(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    fn set_sampling(&mut self, is_on: bool) {
        self.is_on = is_on;
        self.poller.pause();
    }

    fn finish(self: Box<Self>) -> (Files, Vec<Notice>) {
        let mut notices = notices::of_timers(|incident| self.buffer.incident(incident) > 0);
        notices.extend(self.poller.notices());
        let (files, of_python) = self.tree.finish();
        notices.extend(of_python);
        (files, notices)
    }
}
