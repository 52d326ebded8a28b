//! Follows the code of each process in a tree, so as to unwind its samples.

use std::fs;

use crosscut_unwind::{AddressSpace, Mapping, Registers, Walker};
use foldhash::{HashMap, HashSet};

use crate::{Change, Files, Observation, Sample, Truncation};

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
}

#[derive(Default)]
pub(crate) struct Tree {
    pub(crate) processes: HashMap<u32, Process>,
    pub(crate) files: Files,
    walker: Walker,
    frames: Vec<u64>,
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

    /// Walks `stack`, of which at most `most_bytes` were copied, and says why the walk stopped
    /// short if it did. Follow it with [`sample`](Self::sample).
    pub(crate) fn walk(
        &mut self,
        pid: u32,
        registers: Option<Registers>,
        stack: &[u8],
        most_bytes: usize,
    ) -> Option<Truncation> {
        let Process { space, is_loading, .. } = self.processes.entry(pid).or_default();
        *is_loading &= registers.is_none_or(|registers| space.locate(registers.ip).is_none());
        self.frames.clear();
        let Some(registers) = registers.filter(|_| !*is_loading) else {
            return Some(Truncation::NoRegisters);
        };
        let end = self.walker.walk(space, registers, stack, &mut self.frames).err()?;
        Some(Truncation::of_walk(end, stack.len(), most_bytes))
    }

    /// The same for a blocked thread, whose memory `read` gives.
    pub(crate) fn walk_blocked(
        &mut self,
        pid: u32,
        ip: u64,
        sp: u64,
        read: impl Fn(u64) -> Option<u64>,
    ) -> Option<Truncation> {
        let space = &self.processes.entry(pid).or_default().space;
        let end = self.walker.walk_blocked(space, ip, sp, read, &mut self.frames).err()?;
        Some(Truncation::of_walk(end, 0, usize::MAX))
    }

    /// The stack that was walked last.
    pub(crate) fn sample(
        &mut self,
        thread: ThreadAt,
        weight: u32,
        truncation: Option<Truncation>,
    ) -> Sample<'_> {
        let (ThreadAt { time_ns, pid, tid }, frames) = (thread, &self.frames);
        let space = &self.processes.entry(pid).or_default().space;
        for (image, _) in frames.iter().filter_map(|&frame| space.locate(frame)) {
            self.files.note_use(image);
        }
        Sample { time_ns, pid, tid, weight, frames, truncation, space }
    }

    /// The process and thread IDs of all the threads that are known to be alive.
    pub(crate) fn threads(&self) -> impl Iterator<Item = (u32, u32)> {
        let processes = self.processes.iter();
        processes.flat_map(|(&pid, process)| process.threads.iter().map(move |&tid| (pid, tid)))
    }
}

pub(crate) fn threads_of(pid: u32) -> Vec<u32> {
    let tasks = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    tasks.filter_map(|task| task.file_name().to_str()?.parse().ok()).collect()
}

pub(crate) fn parent_of(pid: u32) -> Option<u32> {
    let status = fs::read(format!("/proc/{pid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
}

pub(crate) fn name_of(pid: u32, tid: u32) -> Option<String> {
    let name = fs::read(format!("/proc/{pid}/task/{tid}/comm")).ok()?;
    Some(String::from_utf8_lossy(name.trim_ascii_end()).into())
}

/// Whether a thread waits for something other than a CPU; `None` if it has ended.
pub(crate) fn is_blocked(pid: u32, tid: u32) -> Option<bool> {
    let stat = fs::read(format!("/proc/{pid}/task/{tid}/stat")).ok()?;
    // The state follows the name, which is in parentheses and can hold any byte.
    match stat.rsplit(|&byte| byte == b')').next()?.trim_ascii_start().first()? {
        b'Z' | b'X' => None,
        state => Some(*state != b'R'),
    }
}
