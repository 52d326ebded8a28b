//! Lets helper threads keep pace with the thread that leads the run.
//!
//! A runtime's helper waits for work most of the time, and who ended such a wait is often not known. A
//! monitor sleeps in a loop until it is told to stop. Taken as the helper's own work, such waits would
//! pin it to the clock: once the main thread has waited for it, nothing done earlier could bring the
//! end forward, and the critical path would run through the idle helper in place of the work.
//!
//! So they count as ended by the *leader* of that moment. That is the thread whose end is the run's,
//! or else the thread that this was waiting for. A wait in which the helper was itself the leader for
//! half of the time, as a loader that reads slowly is, held the run up and stays as it is.

use std::collections::BTreeMap;

use crosscut_trace::{Activity, Id, Thread, ThreadState, Trace};

use super::{ends::End, steps::Step};
use crate::{
    Reason,
    blocked::call_of,
    context::Context,
    intervals::{Interval, Intervals, ThreadTimes},
};

/// A shorter wait is contention, and no sign that a thread has run out of work.
const SHORTEST_IDLE_NS: u64 = 1_000_000;

/// Parts of the names of the system calls in which a thread can wait for a request.
const LISTENING: [&str; 5] = ["read", "recv", "poll", "select", "accept"];

/// Who leads one rank, and when.
pub(super) struct Leaders {
    rank: Option<u32>,
    last: Id<Thread>,
    times: ThreadTimes,
    /// The same as the moments at which each takes over, in order.
    turns: Vec<(u64, Id<Thread>)>,
}

impl Leaders {
    pub(super) fn new(context: &Context, end: &End) -> Self {
        let mut times = ThreadTimes::from([(end.thread, Intervals::between(0, u64::MAX))]);
        context.handoffs.pass_to_awaited(&mut times);
        let turns = times.iter().flat_map(|(&thread, times)| {
            times.iter().map(move |(start_ns, _)| (start_ns, context.handoffs.leader(thread)))
        });
        let mut turns = Vec::from_iter(turns);
        turns.sort_unstable();
        Self { rank: end.rank, last: end.thread, times, turns }
    }

    /// The last thread up to `time_ns` to have led, apart from `helper`.
    fn last_before(&self, time_ns: u64, helper: Id<Thread>) -> Id<Thread> {
        let past = self.turns.partition_point(|&(start_ns, _)| start_ns <= time_ns);
        let mut threads = self.turns[..past].iter().map(|&(_, thread)| thread);
        threads.rfind(|&thread| thread != helper).unwrap_or(self.last)
    }
}

/// For each thread, the waits in which it may have had nothing to do, in order.
#[derive(Default)]
pub(super) struct IdleWaits(BTreeMap<Id<Thread>, Vec<IdleWait>>);

struct IdleWait {
    start_ns: u64,
    end_ns: u64,
    is_sleep: bool,
}

impl IdleWaits {
    /// Notes a state that has no waker.
    pub(super) fn add(&mut self, trace: &Trace, state: &ThreadState) {
        let &ThreadState { thread, activity, start_ns, end_ns, .. } = state;
        if activity != Activity::Blocked || end_ns.saturating_sub(start_ns) < SHORTEST_IDLE_NS {
            return;
        }
        let is_sleep = match call_of(trace, state.stack) {
            (Reason::Sleep, _) => true,
            (Reason::Lock | Reason::Unknown, _) => false,
            (Reason::Io, Some(call)) if LISTENING.iter().any(|part| call.contains(part)) => false,
            _ => return,
        };
        self.0.entry(thread).or_default().push(IdleWait { start_ns, end_ns, is_sleep });
    }

    /// The steps in which leaders end them, given the other steps.
    pub(super) fn into_steps(
        mut self,
        trace: &Trace,
        ranks: &[Leaders],
        steps: &[(u64, Step)],
    ) -> Vec<(u64, Step)> {
        self.0.retain(|&thread, _| ranks.iter().all(|leaders| leaders.last != thread));
        let mut wakes = Vec::new();
        if self.0.is_empty() {
            return wakes;
        }
        let agendas = Agendas::new(trace, steps);
        for (thread, waits) in self.0 {
            let rank = trace.processes[trace.threads[thread].process].rank;
            if let Some(leaders) = ranks.iter().find(|leaders| leaders.rank == rank) {
                end_waits(thread, &waits, leaders, &agendas, &mut wakes);
            }
        }
        wakes
    }
}

/// Adds the steps that end one helper's waits.
fn end_waits(
    thread: Id<Thread>,
    waits: &[IdleWait],
    leaders: &Leaders,
    agendas: &Agendas,
    wakes: &mut Vec<(u64, Step)>,
) {
    let all_led_ns = leaders.times.get(&thread).map_or(0, Intervals::total_ns);
    let mut leading = leaders.times.get(&thread).map(Intervals::cursor);
    // What a wait has left after the leader's last moment at work is made part of the next.
    let mut unfinished_from_ns = None;
    for (index, &IdleWait { start_ns, end_ns, is_sleep }) in waits.iter().enumerate() {
        let from_ns = unfinished_from_ns.take().unwrap_or(start_ns);
        let led_ns = leading.as_mut().map_or(0, |times| times.overlap_ns((start_ns, end_ns)));
        let next_start_ns = waits.get(index + 1).map_or(u64::MAX, |next| next.start_ns);
        // A sleep that leads to a launch, a wake-up or the end is part of that work.
        let acts = agendas.acts_between(thread, (end_ns, next_start_ns));
        // A monitor is waited for only until the end of its last round.
        let is_work = is_sleep && (acts || all_led_ns / 2 > end_ns - start_ns);
        if is_work || led_ns >= (end_ns - start_ns) / 2 {
            continue;
        }
        let waker = leaders.last_before(end_ns, thread);
        let time_ns = agendas.last_at_work_ns(waker, end_ns);
        if time_ns > start_ns {
            wakes.push((time_ns, Step::Wake { thread, waker, from_ns }));
        }
        if time_ns < end_ns {
            unfinished_from_ns = Some(from_ns);
        }
    }
}

/// What the other steps say of each thread.
struct Agendas {
    /// Its waits, apart and in order.
    waits: Vec<Vec<Interval>>,
    /// When it launched a command, woke another thread or ended, in order.
    acts_ns: Vec<Vec<u64>>,
}

impl Agendas {
    fn new(trace: &Trace, steps: &[(u64, Step)]) -> Self {
        let mut waits = vec![Vec::new(); trace.threads.len()];
        let mut acts_ns = vec![Vec::new(); trace.threads.len()];
        for &(time_ns, ref step) in steps {
            match *step {
                Step::Wait(ref wait) => waits[wait.thread.index()].push((wait.from_ns, time_ns)),
                Step::Wake { thread, waker, from_ns } => {
                    waits[thread.index()].push((from_ns, time_ns));
                    acts_ns[waker.index()].push(time_ns);
                }
                Step::Point(thread) | Step::Exit { thread, .. } => {
                    acts_ns[thread.index()].push(time_ns)
                }
                Step::Run(_) | Step::Join(_) => {}
            }
        }
        acts_ns.iter_mut().for_each(|times| times.sort_unstable());
        let merge = |waits: Vec<Interval>| Intervals::from_iter(waits).iter().collect();
        Self { waits: waits.into_iter().map(merge).collect(), acts_ns }
    }

    fn acts_between(&self, thread: Id<Thread>, (from_ns, to_ns): Interval) -> bool {
        let acts_ns = &self.acts_ns[thread.index()];
        let next = acts_ns.partition_point(|&time_ns| time_ns < from_ns);
        acts_ns.get(next).is_some_and(|&time_ns| time_ns <= to_ns)
    }

    /// The last moment up to `time_ns` at which a thread was not waiting. A node within a wait would
    /// turn the part before it into the thread's own work.
    fn last_at_work_ns(&self, thread: Id<Thread>, time_ns: u64) -> u64 {
        let waits = &self.waits[thread.index()];
        let next = waits.partition_point(|&(_, end_ns)| end_ns <= time_ns);
        waits.get(next).map_or(time_ns, |&(start_ns, _)| start_ns.min(time_ns))
    }
}
