//! Holds each command's event until the command is over, then journals its times.
//!
//! Events are polled at calls that the program makes anyway, because callbacks come late or never.
//! No thread waits for another's poll, or relies on it: the process may die the moment that a wait
//! returns. So two threads can journal one outcome, and the last to read an event releases it.

use std::{
    collections::VecDeque,
    mem,
    ops::Range,
    sync::{Arc, Mutex, OnceLock},
};

use crosscut_journal::{CommandId, Outcome};
use crosscut_opencl::ProfilingCommand;

use crate::{cl::*, lock, observe::write, queue::Queue, route::next};

/// A program that never waits has its queue polled at every this many enqueues.
const POLL_EVERY: u64 = 32;
/// How many commands are polled between two takings of the lock.
const BATCH: usize = 32;
/// A poll of an out-of-order queue gives up after meeting this many commands that are not over.
const PATIENCE: usize = 32;

/// For a command that the driver will say nothing about.
pub(crate) const NO_TIMES: Outcome = Outcome::Times([0; 4]);

/// The queues that may have commands pending.
static BUSY: Mutex<Vec<Arc<Queue>>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
pub(crate) struct Pending {
    pub(crate) event: Handle,
    pub(crate) id: CommandId,
    /// Whether it waits for events, so that its end implies that of commands on other queues.
    pub(crate) has_wait_list: bool,
}

#[derive(Clone, Copy)]
struct Held {
    command: Pending,
    /// How many were held before it.
    number: u64,
    /// How many threads are polling it.
    readers: u32,
    is_over: bool,
}

#[derive(Default)]
pub(crate) struct Backlog {
    /// In the order of their numbers.
    held: VecDeque<Held>,
    next_number: u64,
    /// Where the last poll of an out-of-order queue gave up.
    resume_from: u64,
    /// Whether threads have taken turns, so that `held` may not be in the driver's order.
    is_shared: bool,
    is_listed: bool,
}

/// What a poll found.
#[derive(Default)]
struct Polled {
    had_wait_list: bool,
    gave_up_at: Option<u64>,
}

impl Backlog {
    #[inline]
    fn place_of(&self, number: u64) -> usize {
        match self.held.front() {
            Some(first) if first.number < number => {
                self.held.partition_point(|held| held.number < number)
            }
            _ => 0,
        }
    }

    /// Copies the first commands in `numbers`, whose events then stay valid until [`Self::check_in`].
    #[inline]
    fn check_out(&mut self, numbers: &Range<u64>, batch: &mut [Option<Held>]) -> usize {
        let wanted = self.held.range_mut(self.place_of(numbers.start)..);
        let wanted = wanted.take_while(|held| held.number < numbers.end);
        let mut count = 0;
        for (copy, held) in batch.iter_mut().zip(wanted.filter(|held| !held.is_over)) {
            (*copy, count) = (Some(*held), count + 1);
            held.readers += 1;
        }
        count
    }

    /// Leaves in `batch` the commands whose events the caller must release.
    #[inline]
    fn check_in(&mut self, batch: &mut [Option<Held>]) {
        let mut place = batch.iter().flatten().next().map_or(0, |copy| self.place_of(copy.number));
        for slot in batch {
            let Some(copy) = slot else { continue };
            while self.held.get(place).is_some_and(|held| held.number < copy.number) {
                place += 1;
            }
            let Some(held) = self.held.get_mut(place) else { continue };
            (held.readers, held.is_over) = (held.readers - 1, held.is_over || copy.is_over);
            match (held.is_over && held.readers == 0, place) {
                (true, 0) => _ = self.held.pop_front(),
                (true, _) => _ = self.held.remove(place),
                (false, _) => *slot = None,
            }
        }
    }

    fn number_of(&self, event: Handle) -> Option<u64> {
        self.held.iter().rfind(|held| held.command.event == event).map(|held| held.number)
    }
}

impl Queue {
    /// Takes over a reference to the command's event.
    #[inline]
    pub(crate) fn hold(self: &Arc<Self>, command: Pending) {
        let mut backlog = lock(&self.backlog);
        let number = backlog.next_number;
        backlog.next_number += 1;
        backlog.is_shared |=
            backlog.held.back().is_some_and(|last| last.command.id.stream() != command.id.stream());
        backlog.held.push_back(Held { command, number, readers: 0, is_over: false });
        let was_listed = mem::replace(&mut backlog.is_listed, true);
        drop(backlog);
        if !was_listed {
            lock(&BUSY).push(self.clone());
        }
        if (number + 1).is_multiple_of(POLL_EVERY) {
            self.settle(None);
        }
    }

    pub(crate) fn holds(&self, event: Handle) -> bool {
        lock(&self.backlog).number_of(event).is_some()
    }

    /// Journals the commands that are over, making sure to look at `awaited`.
    pub(crate) fn settle(&self, awaited: Option<Handle>) {
        if self.poll(awaited) {
            sweep();
        }
    }

    /// Returns whether a command with a wait list was over.
    fn poll(&self, awaited: Option<Handle>) -> bool {
        let out_of_order = self.description.out_of_order;
        let oldest = self.poll_range(0..u64::MAX, if out_of_order { PATIENCE } else { 1 });
        let mut had_wait_list = oldest.had_wait_list;
        let Some(reached) = oldest.gave_up_at else { return had_wait_list };

        let backlog = lock(&self.backlog);
        let hidden = awaited.filter(|_| out_of_order || backlog.is_shared);
        let (hidden, from) = (hidden.and_then(|e| backlog.number_of(e)), backlog.resume_from);
        drop(backlog);
        if let Some(number) = hidden {
            had_wait_list |= self.poll_range(number..number + 1, 1).had_wait_list;
        }
        if out_of_order {
            // Commands that never finish must not hide the later ones for ever.
            let later = self.poll_range(from.max(reached)..u64::MAX, PATIENCE);
            lock(&self.backlog).resume_from = later.gave_up_at.unwrap_or(0);
            had_wait_list |= later.had_wait_list;
        }
        had_wait_list
    }

    /// Gives up after `patience` commands that are not over.
    fn poll_range(&self, mut numbers: Range<u64>, mut patience: usize) -> Polled {
        let mut polled = Polled::default();
        while !numbers.is_empty() && polled.gave_up_at.is_none() {
            let mut backlog = lock(&self.backlog);
            if backlog.held.is_empty() {
                break;
            }
            numbers.end = numbers.end.min(backlog.next_number);
            let mut batch = [None; BATCH];
            let count = backlog.check_out(&numbers, &mut batch);
            drop(backlog);
            for copy in batch[..count].iter_mut().flatten() {
                copy.is_over = journal_if_over(&copy.command);
                polled.had_wait_list |= copy.is_over && copy.command.has_wait_list;
                numbers.start = copy.number + 1;
                patience -= usize::from(!copy.is_over);
                if patience == 0 {
                    polled.gave_up_at = Some(numbers.start);
                    break;
                }
            }
            lock(&self.backlog).check_in(&mut batch[..count]);
            for Held { command, .. } in batch[..count].iter().flatten() {
                next(command.event).release_event(command.event);
            }
            if count < BATCH {
                break;
            }
        }
        polled
    }
}

#[inline]
fn journal_if_over(&Pending { event, id, .. }: &Pending) -> bool {
    let next = next(event);
    let outcome = match info(next.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) {
        Some(CL_COMPLETE) => {
            let time = |stage: ProfilingCommand| {
                info(next.clGetEventProfilingInfo, event, stage.command())
            };
            // No true time is 0, so that stands for one that the driver would not give.
            Outcome::Times(ProfilingCommand::ALL.map(|stage| time(stage).unwrap_or(0)))
        }
        Some(..CL_COMPLETE) => Outcome::Failed,
        Some(_) => return false,
        None => NO_TIMES,
    };
    write(|stream| stream.outcome(id, outcome));
    true
}

fn busy_queues() -> Vec<Arc<Queue>> {
    let mut busy = lock(&BUSY);
    busy.retain(|queue| {
        let mut backlog = lock(&queue.backlog);
        backlog.is_listed = !backlog.held.is_empty();
        backlog.is_listed
    });
    busy.clone()
}

/// Journals the commands that are over on every queue.
pub(crate) fn sweep() {
    let queues = busy_queues();
    // A command found over may have waited for one that was not, when its queue had its turn.
    for _ in 0..queues.len() {
        if queues.iter().filter(|queue| queue.poll(None)).count() == 0 {
            break;
        }
    }
}

/// Call this once a driver is running, so that the sweep comes before that driver's own exit handlers.
pub(crate) fn sweep_at_exit() {
    static OWNER: OnceLock<u32> = OnceLock::new();
    extern "C" fn last_sweep() {
        // A forked child has its parent's events, but not the driver's threads.
        if OWNER.get() == Some(&std::process::id()) {
            busy_queues().iter().for_each(|queue| _ = queue.poll_range(0..u64::MAX, usize::MAX));
        }
    }
    if OWNER.set(std::process::id()).is_ok() {
        at_exit(last_sweep);
    }
}
