//! Turns the kernel's records into observations, in the order of their times.
//!
//! Rings are read one after another, but a sample must be unwound with the code that was mapped
//! when it was taken. So changes wait in a queue, and samples are read up to each in turn.

use std::{collections::VecDeque, sync::Arc};

use crosscut_unwind::{Image, Mapping, Registers};
use perf_event::data::{self, Record};

use crate::{
    Change, Observation,
    tree::{Process, Sink, Tree, Who},
};

enum Event {
    Fork { parent_pid: u32, parent_tid: u32 },
    Exit,
    Name { name: String, is_exec: bool },
    Map(Mapping, Option<Arc<Image>>),
}

struct Taken<Stack> {
    who: Who,
    weight: u32,
    registers: Option<Registers>,
    stack: Stack,
}

#[derive(Default)]
pub(crate) struct Reader {
    pub(crate) tree: Tree,
    pub(crate) changes_lost: u64,
    pub(crate) was_throttled: bool,
    /// How much of a stack is copied.
    pub(crate) stack_bytes: usize,
    pub(crate) samples: u64,
    /// Those whose walk ran off the end of the copy.
    pub(crate) too_deep: u64,
    changes: VecDeque<(Who, Event)>,
    /// For each ring, the sample that was read before its turn.
    early: Vec<Option<Taken<Vec<u8>>>>,
}

impl Reader {
    /// Queues changes, and opens the files that they name before those can be deleted.
    pub(crate) fn read_changes(&mut self, rings: &mut [perf_event::Sampler]) {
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
                        (map.pid, map.tid, Event::Map(mapping, image))
                    }
                    Ok(Record::Lost(lost)) => {
                        self.changes_lost += lost.lost;
                        continue;
                    }
                    _ => continue,
                };
                self.changes.push_back((Who { time_ns, pid, tid }, event));
            }
        }
        self.changes.make_contiguous().sort_by_key(|(who, _)| who.time_ns);
    }

    /// Reports everything up to `now_ns`, which must be from before the changes were read.
    pub(crate) fn report(
        &mut self,
        rings: &mut [perf_event::Sampler],
        now_ns: u64,
        sink: Sink<'_>,
    ) {
        self.early.resize_with(rings.len(), || None);
        loop {
            let next_change_ns =
                self.changes.front().map(|(who, _)| who.time_ns).filter(|ns| *ns <= now_ns);
            for (index, ring) in rings.iter_mut().enumerate() {
                self.read_samples(index, ring, next_change_ns.unwrap_or(now_ns), sink);
            }
            match next_change_ns.and_then(|_| self.changes.pop_front()) {
                Some((who, event)) => self.apply(who, event, sink),
                None => return,
            }
        }
    }

    fn read_samples(
        &mut self,
        index: usize,
        ring: &mut perf_event::Sampler,
        until_ns: u64,
        sink: Sink<'_>,
    ) {
        if let Some(sample) = self.early[index].take_if(|sample| sample.who.time_ns <= until_ns) {
            self.unwind(&sample, sink);
        }
        while self.early[index].is_none()
            && let Some(record) = ring.next_record()
        {
            match record.parse_record() {
                Ok(Record::Sample(sample)) => match take(&sample) {
                    Some(sample) if sample.who.time_ns <= until_ns => self.unwind(&sample, sink),
                    Some(Taken { who, weight, registers, stack }) => {
                        self.early[index] =
                            Some(Taken { who, weight, registers, stack: stack.to_vec() });
                    }
                    None => sink(Observation::Lost(1)),
                },
                Ok(Record::Lost(lost)) => sink(Observation::Lost(lost.lost)),
                Ok(Record::Throttle(_)) => self.was_throttled = true,
                Ok(_) => {}
                Err(_) => sink(Observation::Lost(1)),
            }
        }
    }

    fn unwind(&mut self, sample: &Taken<impl AsRef<[u8]>>, sink: Sink<'_>) {
        let is_complete = self.tree.walk(sample.who.pid, sample.registers, sample.stack.as_ref());
        self.samples += 1;
        self.too_deep += u64::from(!is_complete && sample.stack.as_ref().len() >= self.stack_bytes);
        self.tree.report(sample.who, sample.weight, is_complete, sink);
    }

    fn apply(&mut self, who: Who, event: Event, sink: Sink<'_>) {
        let processes = &mut self.tree.processes;
        match event {
            Event::Fork { parent_pid, parent_tid } => {
                if parent_pid != who.pid {
                    let mut child = Process::default();
                    child.space = processes
                        .get(&parent_pid)
                        .map(|parent| parent.space.clone())
                        .unwrap_or_default();
                    processes.insert(who.pid, child);
                }
                processes.entry(who.pid).or_default().threads.insert(who.tid);
                who.tell(sink, Change::Started { parent_pid, parent_tid });
            }
            Event::Exit => {
                let threads = &mut processes.entry(who.pid).or_default().threads;
                threads.remove(&who.tid);
                who.tell(sink, Change::Ended);
                // During an `exec` on another thread, that thread is still listed.
                if threads.is_empty() {
                    processes.remove(&who.pid);
                    who.tell(sink, Change::ProcessEnded);
                }
            }
            Event::Name { name, is_exec: true } => {
                let process = processes.entry(who.pid).insert_entry(Process::default()).into_mut();
                process.threads.insert(who.tid);
                process.is_loading = true;
                who.tell(sink, Change::Runs(&name));
            }
            Event::Name { name, .. } => who.tell(sink, Change::Named(&name)),
            Event::Map(mapping, image) => {
                processes.entry(who.pid).or_default().space.map(&mapping, image);
                who.tell(sink, Change::Mapped(&mapping.path));
            }
        }
    }
}

fn take<'a>(sample: &'a data::Sample<'_>) -> Option<Taken<&'a [u8]>> {
    Some(Taken {
        who: Who { time_ns: sample.time()?, pid: sample.pid()?, tid: sample.tid()? },
        weight: sample.period().map_or(1, |events| events.try_into().unwrap_or(u32::MAX)),
        registers: sample.regs_user().and_then(|registers| Registers::from_perf(&registers.regs)),
        stack: sample.stack_user().unwrap_or_default(),
    })
}
