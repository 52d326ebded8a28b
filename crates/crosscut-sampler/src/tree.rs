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
    /// short if it did. Follow it with [`report`](Self::report).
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

    pub(crate) fn report(
        &mut self,
        thread: ThreadAt,
        weight: u32,
        truncation: Option<Truncation>,
        sink: Sink<'_>,
    ) {
        let (ThreadAt { time_ns, pid, tid }, frames) = (thread, &self.frames);
        let space = &self.processes.entry(pid).or_default().space;
        for (image, _) in frames.iter().filter_map(|&frame| space.locate(frame)) {
            self.files.note_use(image);
        }
        sink(Observation::Sample(Sample { time_ns, pid, tid, weight, frames, truncation, space }));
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
