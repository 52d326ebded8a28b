//! One queue's commands whose times have not been read yet, each with its event.
//!
//! This is only the bookkeeping. [`collect`](crate::collect) decides which to ask the driver about.
//!
//! No lock may be held across a driver call, so a thread *checks out* copies of some commands, asks
//! about them, and *checks in* the answers. Several threads can have one command checked out, and
//! the last to check in one that is over releases its event.

use std::{collections::VecDeque, ops::Range};

use crosscut_journal::CommandId;
use foldhash::HashMap;

use crate::cl::Handle;

/// A command to hold.
#[derive(Clone, Copy)]
pub(crate) struct Pending {
    pub(crate) event: Handle,
    /// `None` for one that is not recorded, and is held only because a wait for it tells of others.
    pub(crate) id: Option<CommandId>,
    /// Whether the program has the event too, and so can name it in a wait.
    pub(crate) is_shared: bool,
    /// Once this is complete, so is each command of its queue that has a lower number than this.
    pub(crate) follows: u64,
}

struct Held {
    command: Pending,
    /// How many its queue held before it.
    number: u64,
    /// How many of the program's callbacks the driver has yet to start for it.
    callbacks_due: u32,
    /// How many threads have it checked out.
    readers: u32,
    is_over: bool,
}

/// A command that is checked out. Its event stays valid until it is checked in.
#[derive(Clone, Copy)]
pub(crate) struct CheckedOut {
    pub(crate) event: Handle,
    pub(crate) id: Option<CommandId>,
    pub(crate) number: u64,
    pub(crate) status: Status,
}

/// What the driver said of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    /// It was not asked, or the command is not over.
    Pending,
    Complete,
    Failed,
}

/// `D` is a reference to a command on any queue.
pub(crate) struct Backlog<D> {
    /// In the order of their numbers.
    held: VecDeque<Held>,
    /// The numbers of those whose events the program has too.
    numbers: HashMap<Handle, u64>,
    /// By number, the commands of each wait list that [`Pending::follows`] does not cover. Few
    /// commands have any, and without them a [`Held`] is quick to move.
    wait_lists: HashMap<u64, Box<[D]>>,
    next_number: u64,
}

impl<D> Default for Backlog<D> {
    fn default() -> Self {
        Self {
            held: VecDeque::new(),
            numbers: HashMap::default(),
            wait_lists: HashMap::default(),
            next_number: 0,
        }
    }
}

impl<D> Backlog<D> {
    /// Takes over a reference to the command's event, and gives the command's number.
    #[inline(always)]
    pub(crate) fn hold(&mut self, command: Pending, wait_list: Option<Box<[D]>>) -> u64 {
        let number = self.next_number;
        self.next_number += 1;
        if command.is_shared {
            self.numbers.insert(command.event, number);
        }
        if let Some(wait_list) = wait_list {
            self.wait_lists.insert(number, wait_list);
        }
        self.held.push_back(Held { command, number, callbacks_due: 0, readers: 0, is_over: false });
        number
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.held.len()
    }

    /// The number and the journal's ID of the command whose event the program has.
    pub(crate) fn look_up(&self, event: Handle) -> Option<(u64, Option<CommandId>)> {
        let number = *self.numbers.get(&event)?;
        Some((number, self.held[self.find(number)?].command.id))
    }

    /// The [`Pending::follows`] of a command that is still held.
    pub(crate) fn follows(&self, number: u64) -> Option<u64> {
        self.find(number).map(|place| self.held[place].command.follows)
    }

    /// The number below which all commands lie but the newest `spared`.
    pub(crate) fn end_sparing(&self, spared: usize) -> u64 {
        let last = self.held.len().checked_sub(spared + 1);
        last.map_or(0, |place| self.held[place].number + 1)
    }

    /// Counts a callback that the program has set.
    pub(crate) fn expect_callback(&mut self, number: u64) {
        if let Some(place) = self.find(number) {
            self.held[place].callbacks_due += 1;
        }
    }

    /// Counts a callback as started, and says whether it was the last that was due.
    pub(crate) fn start_callback(&mut self, number: u64) -> bool {
        self.find(number).is_some_and(|place| {
            let due = &mut self.held[place].callbacks_due;
            *due = due.saturating_sub(1);
            *due == 0
        })
    }

    /// Fills the front of `batch` with the first commands among `numbers`, and says how many.
    /// With `spares_callbacks`, those that have a callback due are passed over.
    #[inline]
    pub(crate) fn check_out(
        &mut self,
        numbers: &Range<u64>,
        spares_callbacks: bool,
        batch: &mut [Option<CheckedOut>],
    ) -> usize {
        let first = self.place_of(numbers.start);
        let among = self.held.range_mut(first..).take_while(|held| held.number < numbers.end);
        let is_spared = |held: &Held| spares_callbacks && held.callbacks_due > 0;
        let wanted = among.filter(|held| !held.is_over && !is_spared(held));
        let mut count = 0;
        for (slot, held) in batch.iter_mut().zip(wanted) {
            let Pending { event, id, .. } = held.command;
            *slot = Some(CheckedOut { event, id, number: held.number, status: Status::Pending });
            held.readers += 1;
            count += 1;
        }
        count
    }

    /// Leaves in `batch` the commands whose events the caller must release, and adds to `implied`
    /// those that the complete ones waited for.
    #[inline]
    pub(crate) fn check_in(&mut self, batch: &mut [Option<CheckedOut>], implied: &mut Vec<D>) {
        for slot in batch {
            if slot.as_ref().is_some_and(|answer| !self.take_answer(answer, implied)) {
                *slot = None;
            }
        }
    }

    /// Checks one command in, and says whether the backlog has let go of it.
    #[inline]
    fn take_answer(&mut self, answer: &CheckedOut, implied: &mut Vec<D>) -> bool {
        let Some(place) = self.find(answer.number) else { return false };
        let held = &mut self.held[place];
        held.readers -= 1;
        held.is_over |= answer.status != Status::Pending;
        if answer.status != Status::Pending && !self.wait_lists.is_empty() {
            let wait_list = self.wait_lists.remove(&answer.number).unwrap_or_default();
            // A command fails as soon as one that it waits for does, while the others may run on.
            if answer.status == Status::Complete {
                implied.extend(wait_list);
            }
        }
        if !held.is_over || held.readers > 0 {
            return false;
        }
        if held.command.is_shared {
            self.numbers.remove(&answer.event);
        }
        match place {
            0 => self.held.pop_front(),
            _ => self.held.remove(place),
        };
        true
    }

    /// The place of the first command whose number is at least this.
    #[inline]
    fn place_of(&self, number: u64) -> usize {
        match self.held.front() {
            Some(first) if first.number < number => {
                self.held.partition_point(|held| held.number < number)
            }
            _ => 0,
        }
    }

    #[inline]
    fn find(&self, number: u64) -> Option<usize> {
        let place = self.place_of(number);
        (self.held.get(place)?.number == number).then_some(place)
    }
}
