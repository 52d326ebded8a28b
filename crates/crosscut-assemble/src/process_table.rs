//! Who the processes and threads were. The kernel reuses IDs, so each is known by ID and time.

use std::collections::BTreeSet;

use crosscut_journal::{Change, Launch};
use crosscut_trace::{Id, Process, Table, Thread};
use foldhash::HashMap;

use crate::libraries::Runtime;

/// The kernel cuts a name to this many bytes.
const NAME_BYTES: usize = 15;

/// Its times are on the host's clock.
#[derive(Default)]
pub(crate) struct Census {
    pub(crate) processes: Table<Process>,
    pub(crate) threads: Table<Thread>,
    /// One for each process.
    pub(crate) facts: Vec<Facts>,
    /// Those that had each ID, oldest first.
    by_pid: HashMap<u32, Vec<Id<Process>>>,
    by_tid: HashMap<(Id<Process>, u32), Id<Thread>>,
    /// When each thread ended or called `exec`, which ends all that it had open.
    stops: HashMap<Id<Thread>, Vec<u64>>,
    /// The process that each was forked from.
    parents: HashMap<u32, u32>,
    /// Whether a process wrote to the journal under an ID that the recorder had not seen.
    pub(crate) has_strangers: bool,
}

#[derive(Default)]
pub(crate) struct Facts {
    pub(crate) runtimes: BTreeSet<Runtime>,
    pub(crate) is_intercepted: bool,
}

impl Census {
    pub(crate) fn begin(&mut self, launch: &Launch) {
        let program = launch.command.first().and_then(|program| program.rsplit('/').next());
        self.add_process(launch.pid, program.unwrap_or_default().into(), 0);
    }

    fn add_process(&mut self, pid: u32, name: String, start_ns: u64) -> Id<Process> {
        let mut process = Process::new(pid, name);
        process.start_ns = start_ns;
        let id = self.processes.push(process);
        self.facts.push(Facts::default());
        self.by_pid.entry(pid).or_default().push(id);
        id
    }

    pub(crate) fn process(&mut self, pid: u32, time_ns: u64) -> Id<Process> {
        let known = self.by_pid.get(&pid).map_or(&[][..], Vec::as_slice);
        let then =
            known.iter().rfind(|&&id| self.processes[id].start_ns <= time_ns).or(known.first());
        then.copied().unwrap_or_else(|| self.add_process(pid, String::new(), time_ns))
    }

    pub(crate) fn thread(&mut self, pid: u32, tid: u32, time_ns: u64) -> Id<Thread> {
        let process = self.process(pid, time_ns);
        *self
            .by_tid
            .entry((process, tid))
            .or_insert_with(|| self.threads.push(Thread::new(process, tid, "")))
    }

    /// Notes a thread that wrote to the journal. The kernel's own reports of names are later than this one.
    pub(crate) fn introduce(&mut self, thread: Id<Thread>, process_name: &str, name: &str) {
        let thread = &mut self.threads[thread];
        self.has_strangers |= self.processes[thread.process].name.is_empty();
        for (known, given) in
            [(&mut self.processes[thread.process].name, process_name), (&mut thread.name, name)]
        {
            if known.is_empty() {
                *known = given.into();
            }
        }
    }

    /// Renames a thread, if there is one of that ID.
    pub(crate) fn rename(&mut self, process: Id<Process>, tid: u32, name: String) {
        if let Some(&thread) = self.by_tid.get(&(process, tid)) {
            self.threads[thread].name = name;
        }
    }

    pub(crate) fn change(&mut self, time_ns: u64, pid: u32, tid: u32, change: Change) {
        if let Change::Started(parent_pid, parent_tid) = change {
            let parent = self.thread(parent_pid, parent_tid, time_ns);
            let Thread { process, name, .. } = self.threads[parent].clone();
            if parent_pid != pid {
                self.add_process(pid, self.processes[process].name.clone(), time_ns);
                self.parents.insert(pid, parent_pid);
            }
            let thread = self.thread(pid, tid, time_ns);
            self.threads[thread].name = name;
            return;
        }
        let thread = self.thread(pid, tid, time_ns);
        let process = self.threads[thread].process;
        match change {
            Change::Named(name) => self.threads[thread].name = name,
            Change::Runs(name) => {
                self.stops.entry(thread).or_default().push(time_ns);
                self.processes[process].end_ns = None;
                (self.processes[process].name, self.threads[thread].name) = (name.clone(), name);
            }
            Change::Mapped(file) => {
                self.facts[process.index()].runtimes.extend(Runtime::of(&file));
                let name = &mut self.processes[process].name;
                if name.len() == NAME_BYTES && file.starts_with(&*name) {
                    *name = file;
                }
            }
            Change::Ended => self.stops.entry(thread).or_default().push(time_ns),
            Change::ProcessEnded => self.processes[process].end_ns = Some(time_ns),
            _ => {}
        }
    }

    /// When whatever `thread` had open at `time_ns` came to an end, at the latest.
    pub(crate) fn stop_after(&self, thread: Id<Thread>, time_ns: u64) -> u64 {
        let stops = self.stops.get(&thread).into_iter().flatten();
        stops.copied().find(|&stop_ns| stop_ns >= time_ns).unwrap_or(u64::MAX)
    }

    /// `pid`, then the process that it was forked from, and so on.
    pub(crate) fn lineage(&self, pid: u32) -> Vec<u32> {
        std::iter::successors(Some(pid), |pid| self.parents.get(pid).copied()).take(16).collect()
    }
}
