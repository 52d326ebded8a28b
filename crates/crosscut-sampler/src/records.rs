//! Turns the kernel's records into observations, in the order of their times.
//!
//! Rings are read one after another, but a sample must be unwound with the code that was mapped
//! when it was taken. So changes wait in a queue, and samples are read up to each in turn.

use std::{collections::VecDeque, mem, sync::Arc};

use crosscut_unwind::{Image, Mapping};
use perf_event::data::Record;

use crate::{
    Change, Observation,
    tree::{Process, Sink, ThreadAt, Tree},
    waiting::{RawSample, Waiting},
};

enum Event {
    Fork { parent_pid: u32, parent_tid: u32 },
    Exit,
    Name { name: String, is_exec: bool },
    Map(Mapping, Option<Arc<Image>>),
}

#[derive(Default)]
pub(crate) struct Reader {
    pub(crate) tree: Tree,
    pub(crate) changes_lost: u64,
    pub(crate) waiting: Waiting,
    /// How much of a stack is copied.
    pub(crate) stack_bytes: usize,
    changes: VecDeque<(ThreadAt, Event)>,
}

impl Reader {
    /// Queues changes, and reads the files that they name before those can be deleted.
    pub(crate) fn read_changes(
        &mut self,
        rings: &mut [perf_event::Sampler],
        sample_rings: &mut [perf_event::Sampler],
    ) {
        for ring in rings {
            while let Some(record) = ring.next_record() {
                // `sample_id_all` puts the time last.
                let time_ns =
                    record.to_contiguous().last_chunk().map_or(0, |time| u64::from_ne_bytes(*time));
                let is_exec = u32::from(record.misc())
                    & perf_event_open_sys::bindings::PERF_RECORD_MISC_COMM_EXEC
                    != 0;
                let (pid, tid, event) = match record.parse_record() {
                    Ok(Record::Fork(fork)) => (
                        fork.pid,
                        fork.tid,
                        Event::Fork { parent_pid: fork.ppid, parent_tid: fork.ptid },
                    ),
                    Ok(Record::Exit(exit)) => (exit.pid, exit.tid, Event::Exit),
                    Ok(Record::Comm(comm)) => (
                        comm.pid,
                        comm.tid,
                        Event::Name { name: comm.comm_os().to_string_lossy().into(), is_exec },
                    ),
                    Ok(Record::Mmap2(map)) => {
                        let range = map.addr..map.addr.saturating_add(map.len);
                        let mapping =
                            Mapping { range, offset: map.pgoff, path: map.filename_os().into() };
                        let image = self.tree.files.image(map.pid, &mapping);
                        self.waiting.collect_if_due(sample_rings);
                        (map.pid, map.tid, Event::Map(mapping, image))
                    }
                    Ok(Record::Lost(lost)) => {
                        self.changes_lost += lost.lost;
                        continue;
                    }
                    _ => continue,
                };
                self.changes.push_back((ThreadAt { time_ns, pid, tid }, event));
            }
        }
        self.changes.make_contiguous().sort_by_key(|(thread, _)| thread.time_ns);
    }

    /// Reports everything up to `now_ns`, which must be from before the changes were read.
    pub(crate) fn report(
        &mut self,
        rings: &mut [perf_event::Sampler],
        now_ns: u64,
        sink: Sink<'_>,
    ) {
        self.waiting.collect(rings);
        loop {
            let next_change_ns =
                self.changes.front().map(|(thread, _)| thread.time_ns).filter(|ns| *ns <= now_ns);
            let until_ns = next_change_ns.unwrap_or(now_ns);
            for index in 0..rings.len() {
                while let Some(sample) = self.waiting.next(rings, index, until_ns) {
                    self.unwind(sample, sink);
                }
            }
            match next_change_ns.and_then(|_| self.changes.pop_front()) {
                Some((thread, event)) => self.apply(thread, event, sink),
                None => break,
            }
        }
        if self.waiting.lost > 0 {
            sink(Observation::Lost(mem::take(&mut self.waiting.lost)));
        }
    }

    fn unwind(&mut self, sample: RawSample, sink: Sink<'_>) {
        let RawSample { thread, weight, registers, stack } = sample;
        let truncation = self.tree.walk(thread, registers, &stack, self.stack_bytes);
        sink(Observation::Sample(self.tree.sample(thread, weight, truncation)));
    }

    fn apply(&mut self, thread: ThreadAt, event: Event, sink: Sink<'_>) {
        let processes = &mut self.tree.processes;
        match event {
            Event::Fork { parent_pid, parent_tid } => {
                if parent_pid != thread.pid {
                    let mut child = Process::default();
                    child.space = processes
                        .get(&parent_pid)
                        .map(|parent| parent.space.clone())
                        .unwrap_or_default();
                    processes.insert(thread.pid, child);
                }
                processes.entry(thread.pid).or_default().threads.insert(thread.tid);
                self.tree.set_name(thread, self.tree.name(parent_pid, parent_tid));
                thread.report(sink, Change::Started { parent_pid, parent_tid });
            }
            Event::Exit => {
                let Process { threads, facts, .. } = processes.entry(thread.pid).or_default();
                threads.remove(&thread.tid);
                facts.remove(&thread.tid);
                thread.report(sink, Change::Ended);
                // During an `exec` on another thread, that thread is still listed.
                if threads.is_empty() {
                    processes.remove(&thread.pid);
                    thread.report(sink, Change::ProcessEnded);
                }
            }
            Event::Name { name, is_exec: true } => {
                let process =
                    processes.entry(thread.pid).insert_entry(Process::default()).into_mut();
                process.threads.insert(thread.tid);
                process.is_loading = true;
                thread.report(sink, Change::Runs(&name));
                self.tree.set_name(thread, Some(name));
            }
            Event::Name { name, .. } => {
                thread.report(sink, Change::Named(&name));
                self.tree.set_name(thread, Some(name));
            }
            Event::Map(mapping, image) => {
                processes.entry(thread.pid).or_default().space.map(&mapping, image);
                thread.report(sink, Change::Mapped(&mapping.path));
            }
        }
    }
}
