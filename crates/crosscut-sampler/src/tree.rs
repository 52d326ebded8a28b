//! Follows the code of each process in a tree, so as to unwind its samples.

use crosscut_journal::{Notice, monotonic_ns};
use crosscut_python::{Frame, Memory};
use crosscut_unwind::{self as unwind, AddressSpace, Mapping, Registers, Stack, Walker};
use foldhash::{HashMap, HashSet};

use crate::{
    Change, Files, Observation, Sample, Truncation,
    late_frames::{self, LateFrames},
    memory::{LiveMemory, StackCopy},
    pace::Pace,
    proc::{name_of, own_id_of},
    python::{ProcessPython, PythonReader, Walked},
    system_call::SystemCall,
};

pub(crate) type Sink<'s> = &'s mut dyn FnMut(Observation<'_>);

/// A thread at a moment.
#[derive(Clone, Copy)]
pub(crate) struct ThreadAt {
    pub(crate) time_ns: u64,
    pub(crate) pid: u32,
    pub(crate) tid: u32,
}

impl ThreadAt {
    pub(crate) fn report(self, sink: Sink<'_>, change: Change<'_>) {
        sink(Observation::Change { time_ns: self.time_ns, pid: self.pid, tid: self.tid, change });
    }
}

#[derive(Default)]
pub(crate) struct Process {
    pub(crate) space: AddressSpace,
    pub(crate) threads: HashSet<u32>,
    /// From an `exec` until the new program is seen to run, the registers may be the old one's.
    pub(crate) is_loading: bool,
    /// What was last read from `/proc`.
    listed: Vec<Mapping>,
    python: ProcessPython,
    pub(crate) facts: HashMap<u32, ThreadFacts>,
}

/// What has had to be found out about one thread.
#[derive(Default)]
pub(crate) struct ThreadFacts {
    name: Option<String>,
    /// Its ID in its own PID namespace.
    own_tid: Option<u32>,
    late_frames: LateFrames,
}

#[derive(Default)]
pub(crate) struct Tree {
    pub(crate) processes: HashMap<u32, Process>,
    pub(crate) files: Files,
    pub(crate) pace: Pace,
    walker: Walker,
    python: PythonReader,
    /// The stack that was walked last, and the same with any frames of Python's.
    stack: Stack,
    frames: Vec<Frame>,
}

impl Tree {
    /// Learns a process's code from `/proc`, and says whether any was new.
    pub(crate) fn read_maps(&mut self, thread: ThreadAt, sink: Sink<'_>) -> bool {
        let Ok(listed) = Mapping::of_process(thread.pid) else { return false };
        let process = self.processes.entry(thread.pid).or_default();
        for mapping in listed.iter().filter(|mapping| !process.listed.contains(mapping)) {
            process.space.map(mapping, self.files.image(thread.pid, mapping));
            thread.report(sink, Change::Mapped(&mapping.path));
        }
        !listed.is_empty() && std::mem::replace(&mut process.listed, listed) != process.listed
    }

    /// Notes a thread's name, which `/proc` may no longer know by the time that it is needed.
    pub(crate) fn set_name(&mut self, thread: ThreadAt, name: Option<String>) {
        let process = self.processes.entry(thread.pid).or_default();
        process.facts.entry(thread.tid).or_default().name = name;
    }

    /// The name that was last noted for a thread.
    pub(crate) fn name(&self, pid: u32, tid: u32) -> Option<String> {
        self.processes.get(&pid)?.facts.get(&tid)?.name.clone()
    }

    /// Walks a sample's stack, of which `bytes` were copied from the stack pointer up, and says why
    /// the walk stopped short if it did. Follow it with [`sample`](Self::sample).
    pub(crate) fn walk(
        &mut self,
        thread: ThreadAt,
        registers: Option<Registers>,
        bytes: &[u8],
        most_bytes: usize,
    ) -> Option<Truncation> {
        let Process { space, is_loading, .. } = self.processes.entry(thread.pid).or_default();
        *is_loading &= registers.is_none_or(|registers| space.locate(registers.ip).is_none());
        let Some(registers) = registers.filter(|_| !*is_loading) else {
            self.stack.truncate(0);
            self.frames.clear();
            return Some(Truncation::NoRegisters);
        };
        let copy = StackCopy { start: registers.sp, bytes, most_bytes };
        let memory = LiveMemory::new(thread.pid, thread.tid);
        let read = |address| copy.word(address).or_else(|| memory.word(address, 0));
        let walked = self.walker.walk(space, registers, read, &mut self.stack);
        let spans_stacks = late_frames::spans_stacks(self.stack.pointers());
        let end = self.check_late_frames(thread, &copy, walked).err();
        self.add_python(thread, end.is_none(), &memory, Some(copy));
        Some(match end? {
            unwind::Truncation::EndOfStack if spans_stacks => Truncation::ShortCopy,
            end => Truncation::of_walk(end, copy.bytes.len(), copy.most_bytes),
        })
    }

    /// Cuts off the frames that were read from the live process, unless they can be believed.
    fn check_late_frames(
        &mut self,
        ThreadAt { time_ns, pid, tid }: ThreadAt,
        copy: &StackCopy,
        walked: Result<(), unwind::Truncation>,
    ) -> Result<(), unwind::Truncation> {
        let Some(first) = late_frames::first_late(&self.stack, copy) else { return walked };
        if matches!(walked, Ok(()) | Err(unwind::Truncation::TooManyFrames)) {
            self.pace.note(tid, time_ns);
            let facts = self.processes.entry(pid).or_default().facts.entry(tid).or_default();
            if facts.late_frames.believes(&self.stack.addresses()[first..], time_ns, monotonic_ns())
            {
                return walked;
            }
        }
        self.stack.truncate(first);
        match walked {
            Err(no_tables @ unwind::Truncation::NoTables) => Err(no_tables),
            _ => Err(unwind::Truncation::EndOfStack),
        }
    }

    /// As [`walk`](Self::walk), for a blocked thread.
    pub(crate) fn walk_blocked(
        &mut self,
        thread: ThreadAt,
        call: &SystemCall,
        memory: &LiveMemory,
    ) -> Option<Truncation> {
        let space = &self.processes.entry(thread.pid).or_default().space;
        let read = |address| memory.word(address, 0);
        let end = self.walker.walk_blocked(space, call.ip, call.sp, read, &mut self.stack).err();
        self.add_python(thread, end.is_none(), memory, None);
        Some(Truncation::of_walk(end?, 0, usize::MAX))
    }

    /// Fills `frames` from the stack that was just walked.
    fn add_python(
        &mut self,
        thread: ThreadAt,
        is_complete: bool,
        memory: &LiveMemory,
        copy: Option<StackCopy>,
    ) {
        let ThreadAt { time_ns, pid, tid } = thread;
        let Process { space, python, facts, .. } = self.processes.entry(pid).or_default();
        let walked = Walked { thread, space, stack: &self.stack, is_complete, memory, copy };
        let own_tid =
            || *facts.entry(tid).or_default().own_tid.get_or_insert_with(|| own_id_of(pid, tid));
        let frames = space.has_python().then(|| self.python.frames(python, walked, own_tid));
        let frames = frames.flatten();
        // A native stack that was cut short may not reach the interpreter.
        if copy.is_some() && (frames.is_some() || python.is_in(&self.stack)) {
            self.pace.note(tid, time_ns);
        }
        match frames {
            Some(frames) => self.frames = frames,
            None => {
                self.frames.clear();
                self.frames.extend(self.stack.addresses().iter().copied().map(Frame::Native));
            }
        }
    }

    /// The stack that was walked last.
    pub(crate) fn sample(
        &mut self,
        thread: ThreadAt,
        weight: u32,
        truncation: Option<Truncation>,
    ) -> Sample<'_> {
        let ThreadAt { time_ns, pid, tid } = thread;
        let Process { space, facts, .. } = self.processes.entry(pid).or_default();
        for (image, _) in self.stack.addresses().iter().filter_map(|&frame| space.locate(frame)) {
            self.files.note_use(image);
        }
        let thread_name = truncation.filter(|_| !self.frames.is_empty()).and_then(|_| {
            let name = &mut facts.entry(tid).or_default().name;
            *name = name.take().or_else(|| name_of(pid, tid));
            name.as_deref()
        });
        Sample { time_ns, pid, tid, weight, frames: &self.frames, truncation, thread_name, space }
    }

    /// The files of all the code that was seen, and what could not be read of Python.
    pub(crate) fn finish(self) -> (Files, impl Iterator<Item = Notice>) {
        (self.files, self.python.notices())
    }

    /// The process and thread IDs of all the threads that are known to be alive.
    pub(crate) fn threads(&self) -> impl Iterator<Item = (u32, u32)> {
        let processes = self.processes.iter();
        processes.flat_map(|(&pid, process)| process.threads.iter().map(move |&tid| (pid, tid)))
    }
}
