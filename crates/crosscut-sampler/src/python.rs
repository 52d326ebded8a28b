//! Adds Python's frames to the stacks of the processes that run it.

use std::{io, ops::Range};

use crosscut_journal::{Notice, monotonic_ns};
use crosscut_python::{Frame, Interpreter, Memory, PythonStack, Staleness};
use crosscut_unwind::{AddressSpace, Stack};

use crate::{
    memory::{LiveMemory, StackCopy},
    proc::is_blocked,
    tree::ThreadAt,
};

/// A chain of frames that changes while it is read is read again, up to this many times in all.
const ATTEMPTS: usize = 4;
/// Python's frames say too little of a sample that is older than this.
const STALE_NS: u64 = 100_000_000;
/// A smaller share of failures is not worth a warning, and nor are fewer.
const LEAST_PERCENT: u64 = 5;
const LEAST_FAILURES: u64 = 20;

/// What is known of one process's interpreter.
#[derive(Default)]
pub(crate) enum ProcessPython {
    #[default]
    Unseen,
    /// None was found when the process had this many mappings that are named like one.
    Absent(usize),
    Refused,
    Found(Box<Interpreter>),
}

impl ProcessPython {
    /// Whether `stack` passes through an interpreter that can be read.
    pub(crate) fn is_in(&self, stack: &Stack) -> bool {
        let Self::Found(interpreter) = self else { return false };
        stack.addresses().iter().any(|&address| interpreter.holds(address))
    }
}

/// A native stack that has just been walked.
#[derive(Clone, Copy)]
pub(crate) struct Walked<'a> {
    pub(crate) thread: ThreadAt,
    pub(crate) space: &'a AddressSpace,
    pub(crate) stack: &'a Stack,
    pub(crate) is_complete: bool,
    pub(crate) memory: &'a LiveMemory,
    /// `None` for a blocked thread, whose stack was walked in live memory.
    pub(crate) copy: Option<StackCopy<'a>>,
}

#[derive(Default)]
pub(crate) struct PythonReader {
    stack: PythonStack,
    notices: Vec<Notice>,
    reads: u64,
    failures: u64,
}

impl PythonReader {
    /// The stack with Python's frames, innermost first, if it has any. `own_tid` gives the thread's
    /// ID in its own PID namespace.
    pub(crate) fn frames(
        &mut self,
        python: &mut ProcessPython,
        walked: Walked<'_>,
        own_tid: impl FnOnce() -> u32,
    ) -> Option<Vec<Frame>> {
        let Walked { space, stack, memory, .. } = walked;
        let interpreter = self.interpreter(python, walked)?;
        if walked.is_complete && !stack.addresses().iter().any(|&it| interpreter.holds(it)) {
            return None;
        }
        let own_tid = own_tid();
        self.reads += 1;
        if walked.copy.is_some() && monotonic_ns() > walked.thread.time_ns + STALE_NS {
            self.failures += 1;
            return None;
        }
        for _ in 0..ATTEMPTS {
            if interpreter.read_thread(memory, own_tid, &mut self.stack).is_some() {
                if self.stack.is_empty() {
                    return None;
                }
                let frames = interpreter.interleave(memory, space, stack, &self.stack, &walked);
                if frames.is_some() {
                    return frames;
                }
            }
            memory.refresh();
        }
        self.failures += 1;
        self.note_if_refused(memory);
        None
    }

    fn interpreter<'p>(
        &mut self,
        python: &'p mut ProcessPython,
        Walked { space, stack, memory, .. }: Walked<'_>,
    ) -> Option<&'p mut Interpreter> {
        let is_worth_a_look = match *python {
            ProcessPython::Unseen => true,
            ProcessPython::Absent(mappings) => mappings != space.pythons().count(),
            ProcessPython::Refused | ProcessPython::Found(_) => false,
        };
        if is_worth_a_look && Interpreter::is_in(space, stack) {
            *python = match Interpreter::find(space, memory) {
                Ok(Some(interpreter)) => ProcessPython::Found(interpreter.into()),
                Ok(None) if self.note_if_refused(memory) => ProcessPython::Refused,
                // The thread has ended, but another may serve.
                Ok(None) if memory.file().is_err() => ProcessPython::Unseen,
                Ok(None) => ProcessPython::Absent(space.pythons().count()),
                Err(refusal) => {
                    self.note(refusal);
                    ProcessPython::Refused
                }
            };
        }
        match python {
            ProcessPython::Found(interpreter) => Some(interpreter),
            _ => None,
        }
    }

    /// A process also refuses for a moment as it ends, so that counts only if nothing has been read.
    fn note_if_refused(&mut self, memory: &LiveMemory) -> bool {
        let refusal = memory.file().err().filter(|it| it.kind() == io::ErrorKind::PermissionDenied);
        if let Some(error) = refusal.filter(|_| self.reads == self.failures) {
            self.note(crosscut_python::memory_refused(error));
        }
        refusal.is_some()
    }

    fn note(&mut self, notice: Notice) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    pub(crate) fn notices(self) -> impl Iterator<Item = Notice> {
        let percent = 100 * self.failures / self.reads.max(1);
        let is_notable = self.failures >= LEAST_FAILURES && percent >= LEAST_PERCENT;
        self.notices.into_iter().chain(is_notable.then(|| crosscut_python::stacks_unread(percent)))
    }
}

impl Staleness for Walked<'_> {
    fn word_then(&self, address: u64) -> Option<u64> {
        self.copy.and_then(|copy| copy.word(address)).or_else(|| self.memory.word(address, 0))
    }

    fn has_changed(&self, addresses: Range<u64>) -> bool {
        let Some(copy) = self.copy else { return false };
        let mut copied = addresses.step_by(8).map_while(|at| Some((at, copy.word(at)?)));
        copied.any(|(address, then)| self.memory.word(address, 0) != Some(then))
    }

    fn has_blocked(&self) -> bool {
        self.copy.is_some() && is_blocked(self.thread.pid, self.thread.tid) == Some(true)
    }

    fn is_system(&self, address: u64) -> bool {
        let file = self.space.locate(address).and_then(|(image, _)| image.path().file_name());
        file.is_some_and(|file| crosscut_libraries::is_system(&file.to_string_lossy()))
    }
}
