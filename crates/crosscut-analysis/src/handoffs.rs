//! Passes a thread's time on to the thread that it was waiting for.
//!
//! A thread waits for another in four ways:
//!
//! - It is blocked until the other wakes it.
//! - It does not exist until the other creates it.
//! - It has ended, and its process's main thread carries on.
//! - The other works for it, as PyTorch's autograd engine does, and has a span open.
//!
//! The thread that gets the time may be waiting too, so this is repeated a few times. Time is never
//! passed to a driver's thread, which only works for the device.

use std::collections::{BTreeMap, BTreeSet};

use crosscut_trace::{Id, Source, Thread, Trace};
use foldhash::HashMap;

use crate::{
    intervals::{Intervals, ThreadTimes},
    spans,
    states::StateTotals,
};

/// Longer chains are rare, and two threads that wake each other make one without end.
const MOST_HOPS: usize = 4;

/// For each thread, the threads that it waited for, and when.
type Waits = BTreeMap<Id<Thread>, Vec<(Id<Thread>, Intervals)>>;

pub(crate) struct Handoffs {
    waits: Waits,
    /// The same for the threads that work for each.
    workers: Waits,
    /// For each thread, the one that it works for, or else itself.
    leaders: Vec<Id<Thread>>,
    /// For each process, the thread that has its ID.
    main_threads: Vec<Option<Id<Thread>>>,
}

impl Handoffs {
    /// This takes the waits out of `states`.
    pub(crate) fn new<S: Source>(
        source: &S,
        states: &mut StateTotals,
        driver_threads: &[bool],
    ) -> Result<Self, S::Error> {
        let trace = source.tables();
        let leaders = leaders(trace);
        let mut main_threads = vec![None; trace.processes.len()];
        for (id, thread) in trace.threads.iter() {
            if thread.tid == trace.processes[thread.process].pid {
                main_threads[thread.process.index()] = Some(id);
            }
        }

        let mut waits = Waits::new();
        let is_watched = |thread: Id<Thread>| states.threads[thread.index()].extent.is_some();
        for ((waiter, waker), times) in std::mem::take(&mut states.waits) {
            if is_watched(waker) && !driver_threads[waker.index()] {
                waits.entry(waiter).or_default().push((waker, times.finish()));
            }
        }
        for (id, thread) in trace.threads.iter() {
            let main = main_threads[thread.process.index()].filter(|&main| main != id);
            if let Some((main, (_, end_ns))) = main.zip(states.threads[id.index()].extent) {
                waits.entry(id).or_default().push((main, Intervals::between(end_ns, u64::MAX)));
            }
        }

        let mut workers = Waits::new();
        let is_worker = |thread: Id<Thread>| leaders[thread.index()] != thread;
        if trace.threads.iter().any(|(thread, _)| is_worker(thread)) {
            for (worker, times) in spans::open_times(source, |span| is_worker(span.thread))? {
                workers.entry(leaders[worker.index()]).or_default().push((worker, times));
            }
        }
        Ok(Self { waits, workers, leaders, main_threads })
    }

    /// A thread and those that work for it take turns, and so count as one. This stands for them all.
    #[inline]
    pub(crate) fn leader(&self, thread: Id<Thread>) -> Id<Thread> {
        self.leaders[thread.index()]
    }

    pub(crate) fn main_thread(&self, process: usize) -> Option<Id<Thread>> {
        self.main_threads[process]
    }

    /// Whether `waiter` is `awaited`, or ever waited for it, if only by way of other threads.
    pub(crate) fn leads_to(&self, waiter: Id<Thread>, awaited: Id<Thread>) -> bool {
        let mut reached = BTreeSet::from([waiter]);
        let mut unvisited = vec![waiter];
        while let Some(thread) = unvisited.pop() {
            let next = self.waits.get(&thread).into_iter().flatten().map(|&(next, _)| next);
            unvisited.extend(next.filter(|&next| reached.insert(next)));
        }
        reached.contains(&awaited)
    }

    /// Moves leaders' times to their workers, where those were at work.
    pub(crate) fn pass_to_workers(&self, times: &mut ThreadTimes) {
        pass_on(&self.workers, times);
    }

    /// Moves each thread's times to whichever it was waiting for.
    pub(crate) fn pass_to_awaited(&self, times: &mut ThreadTimes) {
        self.pass_to_workers(times);
        for _ in 0..MOST_HOPS {
            if !pass_on(&self.waits, times) {
                break;
            }
        }
    }
}

fn leaders(trace: &Trace) -> Vec<Id<Thread>> {
    let threads = || trace.threads.iter();
    let by_tid: HashMap<_, _> = threads().map(|(id, it)| ((it.process, it.tid), id)).collect();
    let leader_of = |thread: &Thread| by_tid.get(&(thread.process, thread.works_for_tid?)).copied();
    threads().map(|(id, thread)| leader_of(thread).unwrap_or(id)).collect()
}

/// Makes one hop, and says whether any time moved.
fn pass_on(waits: &Waits, times: &mut ThreadTimes) -> bool {
    let mut moved = BTreeMap::<Id<Thread>, Vec<Intervals>>::new();
    for (thread, own) in times.iter_mut() {
        for (awaited, waiting) in waits.get(thread).into_iter().flatten() {
            let part = own.within(waiting);
            if part.total_ns() > 0 {
                *own = own.within(&waiting.complement());
                moved.entry(*awaited).or_default().push(part);
            }
        }
    }
    for (thread, parts) in &moved {
        let own = times.entry(*thread).or_default();
        *own = Intervals::union(parts.iter().chain([&*own])).into_owned();
    }
    !moved.is_empty()
}
