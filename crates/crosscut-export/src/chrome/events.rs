//! Writes single events, naming each process and lane when it is first used.

use std::io::{self, Write};

use crosscut_trace::{Id, Process, Thread, Trace};
use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::timeline::{Track, process_name};

/// A row of the viewer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Lane {
    Main(Track),
    Overflow(Track, usize),
    Samples(Id<Thread>),
}

#[derive(Default, Serialize)]
pub(super) struct Event<'a> {
    pub(super) ph: &'static str,
    pub(super) cat: &'static str,
    pub(super) name: &'a str,
    pub(super) pid: u64,
    pub(super) tid: u64,
    /// In microseconds.
    pub(super) ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) dur: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) id: Option<u64>,
    /// Binds the head of an arrow to the slice around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) bp: Option<&'static str>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub(super) args: Map<String, Value>,
}

impl<'a> Event<'a> {
    pub(super) fn at(ph: &'static str, cat: &'static str, name: &'a str, time_ns: u64) -> Self {
        Self { ph, cat, name, ts: time_ns as f64 / 1e3, ..Self::default() }
    }

    pub(super) fn between(cat: &'static str, name: &'a str, start_ns: u64, end_ns: u64) -> Self {
        let dur = Some(end_ns.saturating_sub(start_ns) as f64 / 1e3);
        Self { dur, ..Self::at("X", cat, name, start_ns) }
    }

    pub(super) fn flow(ph: &'static str, id: u64, time_ns: u64) -> Self {
        Self {
            id: Some(id),
            bp: (ph == "f").then_some("e"),
            ..Self::at(ph, "flow", "launch", time_ns)
        }
    }

    fn naming(what: &'a str, name: String) -> Self {
        let args = Map::from_iter([("name".into(), name.into())]);
        Self { args, ..Self::at("M", "__metadata", what, 0) }
    }
}

/// Hands out real IDs where they are free, and otherwise IDs past any that Linux gives.
#[derive(Default)]
struct Numbers(HashSet<(Option<u64>, u64)>);

impl Numbers {
    /// A thread's ID need only be free in its process, since two hosts can use the same.
    fn take(&mut self, pid: Option<u64>, real: Option<u32>) -> u64 {
        let spare = (1 << 22) + self.0.len() as u64..;
        let mut candidates = real.filter(|&id| id > 0).map(u64::from).into_iter().chain(spare);
        candidates.find(|&id| self.0.insert((pid, id))).unwrap_or_default()
    }
}

pub(super) struct Events<'a, W> {
    trace: &'a Trace,
    out: W,
    separator: &'static str,
    pids: (Numbers, HashMap<Option<Id<Process>>, u64>),
    tids: (Numbers, HashMap<Lane, (u64, u64)>),
}

impl<'a, W: Write> Events<'a, W> {
    pub(super) fn new(trace: &'a Trace, out: W) -> Self {
        Self { trace, out, separator: "\n", pids: Default::default(), tids: Default::default() }
    }

    pub(super) fn write(&mut self, lane: Lane, event: Event) -> io::Result<()> {
        let (pid, tid) = match self.tids.1.get(&lane) {
            Some(&known) => known,
            None => self.open(lane)?,
        };
        self.emit(&Event { pid, tid, ..event })
    }

    pub(super) fn write_to_process(
        &mut self,
        process: Option<Id<Process>>,
        event: Event,
    ) -> io::Result<()> {
        let pid = self.pid(process)?;
        self.emit(&Event { pid, tid: pid, ..event })
    }

    fn emit(&mut self, event: &Event) -> io::Result<()> {
        self.out.write_all(std::mem::replace(&mut self.separator, ",\n").as_bytes())?;
        Ok(serde_json::to_writer(&mut self.out, event)?)
    }

    fn pid(&mut self, process: Option<Id<Process>>) -> io::Result<u64> {
        if let Some(&known) = self.pids.1.get(&process) {
            return Ok(known);
        }
        let pid = self.pids.0.take(None, process.map(|id| self.trace.processes[id].pid));
        self.pids.1.insert(process, pid);
        let name = Event::naming("process_name", process_name(self.trace, process));
        self.emit(&Event { pid, tid: pid, ..name }).map(|()| pid)
    }

    fn open(&mut self, lane: Lane) -> io::Result<(u64, u64)> {
        let trace = self.trace;
        // Samples come last, so by now it is known whether their thread has a row of its own.
        let shown_as = match lane {
            Lane::Samples(thread)
                if !self.tids.1.contains_key(&Lane::Main(Track::Thread(thread))) =>
            {
                Lane::Main(Track::Thread(thread))
            }
            _ => lane,
        };
        let (track, suffix) = match shown_as {
            Lane::Main(track) => (track, String::new()),
            Lane::Overflow(track, lane) => (track, format!(" ({})", lane + 1)),
            Lane::Samples(thread) if trace.run.sampling.is_none() => {
                (Track::Thread(thread), " (functions)".into())
            }
            Lane::Samples(thread) => (Track::Thread(thread), " (samples)".into()),
        };
        let real = match shown_as {
            Lane::Main(Track::Thread(thread)) => Some(trace.threads[thread].tid),
            _ => None,
        };
        let pid = self.pid(track.process(trace))?;
        let tid = self.tids.0.take(Some(pid), real);
        self.tids.1.insert(lane, (pid, tid));
        let name = Event::naming("thread_name", track.name(trace) + &suffix);
        self.emit(&Event { pid, tid, ..name }).map(|()| (pid, tid))
    }
}
