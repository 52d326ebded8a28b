//! Follows each thread on and off the CPUs, through perf_event's switch records.
//!
//! A dummy event gives those to any user. Each says when a thread left a CPU or got one and, on
//! leaving, whether it was preempted or blocked. None says when a blocked thread was woken, so its
//! wait for a CPU after that counts as blocked.
//!
//! A thread's records are spread over the CPUs' rings. The clock is read before the rings are, and
//! later records are kept for the next time, so that none is reported before an earlier one.
//!
//! Each drain also reads the stacks of the threads that have blocked since the last. So every wait
//! that outlasts the pause between drains gets its stack, and shorter ones are sampled.

use crosscut_journal::{Notice, RunState, monotonic_ns};
use foldhash::{HashMap, HashSet};
use perf_event::data::Record;
use perf_event_open_sys::bindings::{
    PERF_RECORD_MISC_COMM_EXEC, PERF_RECORD_MISC_SWITCH_OUT, PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
    PERF_RECORD_SWITCH,
};

use crate::{
    Observation,
    blocked::BlockedStacks,
    notices,
    proc::is_blocked,
    rate::SwitchLoad,
    rings::Rings,
    tree::{Sink, ThreadAt, Tree},
};

/// The most time that one drain spends on stacks. The threads that are left stay for the next.
const STACK_BUDGET_NS: u64 = 2_000_000;

pub(crate) struct Switches {
    rings: Rings,
    /// For each ring, the time of its latest record.
    latest_ns: Vec<u64>,
    unreported: Vec<(ThreadAt, Event)>,
    /// The process of each living thread.
    threads: HashMap<u32, u32>,
    /// The threads that are blocked at a place that has not been read.
    unsighted: HashSet<u32>,
    /// `None` if no stacks are wanted.
    stacks: Option<BlockedStacks>,
    is_on: bool,
    lost: u64,
    pub(crate) load: SwitchLoad,
}

#[derive(Clone, Copy)]
enum Event {
    Entered(RunState),
    Exec,
}

impl Switches {
    pub(crate) fn new(rings: Rings, wants_stacks: bool, is_on: bool) -> Self {
        Self {
            latest_ns: vec![0; rings.rings.len()],
            load: SwitchLoad::new(rings.rings.len()),
            rings,
            unreported: Vec::new(),
            threads: HashMap::default(),
            unsighted: HashSet::default(),
            stacks: wants_stacks.then(BlockedStacks::default),
            is_on,
            lost: 0,
        }
    }

    /// `threads` are those that are alive, by process and thread ID.
    pub(crate) fn set_enabled(&mut self, is_on: bool, threads: impl Iterator<Item = (u32, u32)>) {
        self.rings.set_enabled(is_on);
        self.is_on = is_on;
        if is_on {
            self.ask_states(threads);
        }
    }

    /// Learns the states of threads whose last switch was not seen.
    pub(crate) fn ask_states(&mut self, threads: impl Iterator<Item = (u32, u32)>) {
        for (pid, tid) in threads {
            // A switch while the state is being read is then later, and so prevails.
            let thread = ThreadAt { time_ns: monotonic_ns(), pid, tid };
            let state = match is_blocked(pid, tid) {
                Some(true) => RunState::Blocked,
                Some(false) => RunState::Running,
                None => RunState::Unknown,
            };
            self.unreported.push((thread, Event::Entered(state)));
        }
    }

    /// Reports the switches up to `now_ns`, which must have passed.
    pub(crate) fn report(&mut self, now_ns: u64, sink: Sink<'_>) {
        let lost_before = self.lost;
        self.collect(sink);
        self.unreported.sort_by_key(|(thread, _)| thread.time_ns);
        let due = self.unreported.partition_point(|(thread, _)| thread.time_ns <= now_ns);
        let later = self.unreported.split_off(due);
        for (thread, event) in std::mem::replace(&mut self.unreported, later) {
            self.apply(thread, event, sink);
        }
        if self.lost > lost_before {
            let threads: Vec<_> = self.threads.iter().map(|(&tid, &pid)| (pid, tid)).collect();
            self.ask_states(threads.into_iter());
        }
    }

    /// Reports the stacks of the threads that were blocked at the last [`report`](Self::report).
    pub(crate) fn report_stacks(&mut self, tree: &mut Tree, sink: Sink<'_>) {
        let Some(stacks) = self.stacks.as_mut().filter(|_| self.is_on) else { return };
        let deadline_ns = monotonic_ns() + STACK_BUDGET_NS;
        self.unsighted.retain(|&tid| {
            let time_ns = monotonic_ns();
            if time_ns >= deadline_ns {
                return true;
            }
            if let Some(thread) = self.threads.get(&tid).map(|&pid| ThreadAt { time_ns, pid, tid })
                && let Some(sighting) = stacks.look(tree, thread)
            {
                sighting.report(tree, thread, monotonic_ns(), sink);
            }
            false
        });
    }

    pub(crate) fn notices(&self) -> impl Iterator<Item = Notice> + use<> {
        let lost = (self.lost > 0).then(|| notices::switches_lost(self.lost));
        lost.into_iter().chain(self.stacks.as_ref().and_then(BlockedStacks::notice))
    }

    fn collect(&mut self, sink: Sink<'_>) {
        let rings = self.rings.rings.iter_mut().zip(&mut self.latest_ns);
        for (cpu, (ring, latest_ns)) in rings.enumerate() {
            while let Some(record) = ring.next_record() {
                let Some(writer) = writer_of(&record.to_contiguous()) else { continue };
                let has = |flag: u32| u32::from(record.misc()) & flag != 0;
                let previous_ns = std::mem::replace(latest_ns, writer.time_ns);
                if record.ty() == PERF_RECORD_SWITCH {
                    let state = match has(PERF_RECORD_MISC_SWITCH_OUT) {
                        false => RunState::Running,
                        true if has(PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) => RunState::Preempted,
                        true => RunState::Blocked,
                    };
                    if state == RunState::Running {
                        self.load.note_arrival(cpu, writer.tid);
                    } else if previous_ns > 0 {
                        self.load.note_running(writer.time_ns.saturating_sub(previous_ns));
                    }
                    self.unreported.push((writer, Event::Entered(state)));
                    continue;
                }
                match record.parse_record() {
                    Ok(Record::Fork(fork)) => {
                        self.load.note_start();
                        let child = ThreadAt { pid: fork.pid, tid: fork.tid, ..writer };
                        self.unreported.push((child, Event::Entered(RunState::Preempted)));
                    }
                    Ok(Record::Exit(exit)) => {
                        self.load.note_end(exit.tid);
                        let ended = ThreadAt { pid: exit.pid, tid: exit.tid, ..writer };
                        self.unreported.push((ended, Event::Entered(RunState::Unknown)));
                    }
                    Ok(Record::Comm(_)) if has(PERF_RECORD_MISC_COMM_EXEC) => {
                        self.unreported.push((writer, Event::Exec));
                    }
                    Ok(Record::Lost(lost)) => {
                        self.lost += lost.lost;
                        sink(Observation::SwitchesLost(previous_ns, writer.time_ns));
                    }
                    _ => {}
                }
            }
        }
    }

    fn apply(&mut self, thread: ThreadAt, event: Event, sink: Sink<'_>) {
        let ThreadAt { time_ns, pid, tid } = thread;
        let state = match event {
            Event::Entered(state) => state,
            Event::Exec => {
                // A thread other than the first that calls `exec` goes on under the first's ID.
                let others = self.threads.extract_if(|&other, &mut of| of == pid && other != tid);
                for (tid, _) in others {
                    sink(Observation::Switch { time_ns, pid, tid, state: RunState::Unknown });
                }
                RunState::Running
            }
        };
        if state == RunState::Unknown {
            self.threads.remove(&tid);
        } else {
            self.threads.insert(tid, pid);
        }
        if state == RunState::Blocked {
            self.unsighted.insert(tid);
        } else {
            self.unsighted.remove(&tid);
        }
        sink(Observation::Switch { time_ns, pid, tid, state });
    }
}

/// Every record ends in the IDs of the thread that caused it, and the time. One that has been reaped
/// has none.
fn writer_of(record: &[u8]) -> Option<ThreadAt> {
    let (rest, time_ns) = record.split_last_chunk()?;
    let (rest, tid) = rest.split_last_chunk()?;
    let [pid, tid] = [rest.last_chunk()?, tid].map(|bytes| u32::from_ne_bytes(*bytes));
    (tid != u32::MAX).then(|| ThreadAt { time_ns: u64::from_ne_bytes(*time_ns), pid, tid })
}
