//! Tells the waits of idle worker pools from those that hold a program up.
//!
//! Sixty-four threads that wait for work are blocked for 64 times the length of the run, and would
//! bury everything else. A wait is a pool's if its thread is the driver's. Otherwise its thread must
//! not be a process's main one or feed a device, the wait must not be for a mutex, and:
//!
//! - several threads of the process spend half of their time on one condition variable, or nine
//!   tenths in one other wait for a thread or a descriptor; or
//! - one thread does, and has no code of the program's on its stack, as a runtime's helper has not.
//!
//! Any other such thread's wait in the same stack then counts too.

use crosscut_trace::{Id, Sample, Series, Source, StackId, Thread, ThreadState, Trace};
use foldhash::{HashMap, HashSet};

use crate::{
    Reason,
    blame::Blames,
    blocked::call_of,
    states::{StateTotals, ThreadTotals},
    tally::Sums,
    window::Window,
};

/// Parts of the names under which C libraries and Rust take a lock.
const LOCKING: [&str; 4] = ["mutex_lock", "lock_wait", "rwlock", "lock_contended"];
const CONDITION: [&str; 4] = ["cond_wait", "cond_timedwait", "cond_clockwait", "Condvar"];

/// The waits in which pools of threads had nothing to do.
#[derive(Clone, Debug)]
pub struct IdlePools {
    driver_threads: Vec<bool>,
    waits: HashSet<(Id<Thread>, StackId)>,
}

impl IdlePools {
    /// Finds them in a trace.
    pub fn of(trace: &Trace) -> Self {
        let Ok(pools) = Self::read(trace);
        pools
    }

    /// The same for a trace whose events may still be in their file.
    ///
    /// # Errors
    ///
    /// If the events cannot be read.
    pub fn read<S: Source>(source: &S) -> Result<Self, S::Error> {
        let trace = source.tables();
        let states = StateTotals::read(source, &Window::whole(trace), |_| {})?;
        let mut samples = Series::default();
        source.for_each(|sample: Sample| samples.push(sample))?;
        let blames = Blames::new(trace);
        let driver_threads = blames.driver_threads(samples.iter(), &states);
        Ok(Self::new(trace, &blames, &states, driver_threads))
    }

    /// Whether a blocked thread was only waiting for work.
    pub fn contains(&self, state: &ThreadState) -> bool {
        self.holds(state.thread, state.stack)
    }

    pub(crate) fn new(
        trace: &Trace,
        blames: &Blames,
        states: &StateTotals,
        driver_threads: Vec<bool>,
    ) -> Self {
        let feeders: HashSet<_> =
            trace.sites.rows().iter().filter(|it| it.queue.is_some()).map(|it| it.thread).collect();
        let can_idle = |id: Id<Thread>| {
            let thread = &trace.threads[id];
            thread.tid != trace.processes[thread.process].pid && !feeders.contains(&id)
        };
        let mut waiters = HashMap::<_, Vec<Id<Thread>>>::default();
        for ((id, thread), totals) in trace.threads.iter().zip(&states.threads) {
            if let Some(stack) = usual_wait(trace, totals).filter(|_| can_idle(id)) {
                waiters.entry((thread.process, stack)).or_default().push(id);
            }
        }
        waiters.retain(|&(_, stack), threads| {
            threads.len() > 1 || blames.of(Some(stack)).own.is_none()
        });
        // A worker that got a job waits less than the others, but in the same place.
        let mut waits = HashSet::default();
        for ((id, thread), totals) in trace.threads.iter().zip(&states.threads) {
            let stacks = totals.blocked.iter().filter_map(|((stack, _), _)| stack);
            let of_pools = stacks.filter(|&stack| waiters.contains_key(&(thread.process, stack)));
            waits.extend(of_pools.filter(|_| can_idle(id)).map(|stack| (id, stack)));
        }
        Self { driver_threads, waits }
    }

    pub(crate) fn holds(&self, thread: Id<Thread>, stack: Option<StackId>) -> bool {
        self.driver_threads[thread.index()]
            || stack.is_some_and(|stack| self.waits.contains(&(thread, stack)))
    }
}

/// The stack in which a thread spends so much of its time that it may be waiting for work.
fn usual_wait(trace: &Trace, totals: &ThreadTotals) -> Option<StackId> {
    let by_stack: Sums<_> = totals.blocked.iter().map(|((stack, _), ns)| (stack, ns)).collect();
    let stack = by_stack.largest()?;
    let passes_through = |parts: &[&str]| {
        let mut names =
            trace.stacks.frames(stack).map(|frame| &trace.functions[frame.function].name);
        names.any(|name| parts.iter().any(|part| name.contains(part)))
    };
    let can_be_for_work = match call_of(trace, stack) {
        (Reason::Lock, _) => !passes_through(&LOCKING),
        (_, call) => call.is_some_and(|call| call.contains("poll")),
    };
    let least_tenths = if passes_through(&CONDITION) { 5 } else { 9 };
    stack.filter(|_| {
        can_be_for_work && by_stack.get(stack) >= totals.watched_ns() / 10 * least_tenths
    })
}
