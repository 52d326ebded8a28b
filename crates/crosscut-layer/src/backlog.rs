//! Holds each command's event until the command is over, then journals its times.
//!
//! Events are polled at calls that the program makes anyway, because callbacks come late or never.

use std::{
    collections::VecDeque,
    mem,
    sync::{Arc, Mutex, OnceLock},
};

use crosscut_journal::{CommandId, Outcome};
use crosscut_opencl::ProfilingCommand;

use crate::{cl::*, lock, observe::write, queue::Queue};

/// A program that never waits has its queue polled at every this many enqueues.
const POLL_EVERY: u32 = 32;
/// A poll of an out-of-order queue gives up after meeting this many commands that are not over.
const PATIENCE: usize = 32;

/// The queues that may have commands pending.
static BUSY: Mutex<Vec<Arc<Queue>>> = Mutex::new(Vec::new());

pub(crate) struct Pending {
    pub(crate) event: Handle,
    pub(crate) id: CommandId,
    /// Whether it waits for events, so that its end implies that of commands on other queues.
    pub(crate) has_wait_list: bool,
}

#[derive(Default)]
pub(crate) struct Backlog {
    commands: VecDeque<Pending>,
    enqueues: u32,
    is_listed: bool,
    /// A thread has taken the older commands away, so as to poll them without the lock.
    is_being_polled: bool,
    /// Another thread wanted a poll meanwhile.
    is_wanted_again: bool,
}

impl Queue {
    /// Takes over a reference to the command's event.
    #[inline]
    pub(crate) fn hold(self: &Arc<Self>, command: Pending) {
        let mut backlog = lock(&self.backlog);
        backlog.commands.push_back(command);
        backlog.enqueues = backlog.enqueues.wrapping_add(1);
        let is_due = backlog.enqueues.is_multiple_of(POLL_EVERY);
        let was_listed = mem::replace(&mut backlog.is_listed, true);
        drop(backlog);
        if !was_listed {
            lock(&BUSY).push(self.clone());
        }
        if is_due {
            self.settle(None);
        }
    }

    pub(crate) fn holds(&self, event: Handle) -> bool {
        lock(&self.backlog).commands.iter().rev().any(|command| command.event == event)
    }

    /// Journals the commands that are over, making sure to look at `awaited`.
    pub(crate) fn settle(&self, awaited: Option<Handle>) {
        if self.poll(awaited) {
            sweep();
        }
    }

    /// Returns whether a command with a wait list was over.
    fn poll(&self, awaited: Option<Handle>) -> bool {
        let mut backlog = lock(&self.backlog);
        if backlog.is_being_polled || backlog.commands.is_empty() {
            backlog.is_wanted_again = backlog.is_being_polled;
            return false;
        }
        backlog.is_being_polled = true;
        let (mut taken, mut had_wait_list) = (mem::take(&mut backlog.commands), false);
        loop {
            drop(backlog);
            had_wait_list |= self.retire_finished(&mut taken, awaited);
            backlog = lock(&self.backlog);
            taken.append(&mut backlog.commands);
            if !mem::take(&mut backlog.is_wanted_again) {
                (backlog.commands, backlog.is_being_polled) = (taken, false);
                return had_wait_list;
            }
        }
    }

    fn retire_finished(&self, commands: &mut VecDeque<Pending>, awaited: Option<Handle>) -> bool {
        let in_order = !self.description.out_of_order;
        if let Some(event) = awaited.filter(|_| !in_order)
            && let Some(place) = commands.iter().position(|command| command.event == event)
        {
            commands.swap(0, place);
        }
        let (mut had_wait_list, mut unfinished) = (false, 0);
        for _ in 0..commands.len() {
            let Some(command) = commands.pop_front() else { break };
            if self.retire(&command) {
                had_wait_list |= command.has_wait_list;
            } else if in_order {
                commands.push_front(command);
                break;
            } else {
                // At the back it cannot hide the others from the next poll.
                commands.push_back(command);
                unfinished += 1;
                if unfinished == PATIENCE {
                    break;
                }
            }
        }
        had_wait_list
    }

    /// If the command is over, journals it and lets go of its event.
    #[inline]
    fn retire(&self, command: &Pending) -> bool {
        let (next, event) = (self.next, command.event);
        let outcome = match info(next.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) {
            Some(CL_COMPLETE) => {
                let time = |stage: ProfilingCommand| {
                    info(next.clGetEventProfilingInfo, event, stage.command())
                };
                // No true time is 0, so that stands for one that the driver would not give.
                Some(Outcome::Times(ProfilingCommand::ALL.map(|stage| time(stage).unwrap_or(0))))
            }
            Some(..CL_COMPLETE) => Some(Outcome::Failed),
            Some(_) => return false,
            None => None,
        };
        if let Some(outcome) = outcome {
            write(|stream| stream.outcome(command.id, outcome));
        }
        next.release_event(event);
        true
    }
}

/// Journals the commands that are over on every queue.
pub(crate) fn sweep() {
    let mut busy = lock(&BUSY);
    busy.retain(|queue| {
        let mut backlog = lock(&queue.backlog);
        backlog.is_listed = backlog.is_being_polled || !backlog.commands.is_empty();
        backlog.is_listed
    });
    let queues = busy.clone();
    drop(busy);
    queues.iter().for_each(|queue| _ = queue.poll(None));
}

/// Call this once a driver is running, so that the sweep comes before that driver's own exit handlers.
pub(crate) fn sweep_at_exit() {
    static OWNER: OnceLock<u32> = OnceLock::new();
    extern "C" fn last_sweep() {
        // A forked child has its parent's events, but not the driver's threads.
        if OWNER.get() == Some(&std::process::id()) {
            sweep();
        }
    }
    if OWNER.set(std::process::id()).is_ok() {
        at_exit(last_sweep);
    }
}
