//! Reads commands' times, once the program's own calls prove that they are over.
//!
//! Asking a driver about a command that may still be running is not harmless. ROCm then enqueues a
//! hidden marker, after which the GPU has to drain, and Rusticl blocks the caller until the GPU is
//! done. So the layer asks only when it has a *proof*:
//!
//! | the program | proves that this is over |
//! |---|---|
//! | returned from `clFinish` | all that the queue held when the call began |
//! | waited for an event, made a blocking call, or was told an event's end or its times | that command |
//! | had its last callback for a command return | that command |
//!
//! A complete command in turn proves those that it had to follow: the earlier ones of an in-order
//! queue, those before a barrier, and its wait list. [`bounds`](crate::bounds) has the exceptions.
//!
//! Nothing is asked from inside a callback, since a driver can hold the event's lock there. Such a
//! proof is put off until the next enqueue, wait or release on any thread.
//!
//! No thread waits for another's answers, or relies on them: the process may die the moment that a
//! wait returns. So two threads can journal one outcome.

use std::{
    cell::Cell,
    mem,
    ops::Range,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use crosscut_guest::catching_panics;
use crosscut_journal::{Journal, Outcome, current};
use crosscut_opencl::{DeviceNanos, EventTimes, ProfilingCommand};

use crate::{
    backlog::{CheckedOut, Status},
    cl::*,
    lock::lock,
    queue::{CommandRef, Queue},
    times::{NO_TIMES, timed},
};

/// How many commands are asked about between two takings of the lock. They are on the stack.
const BATCH: usize = 16;

/// The proofs that were put off, and whether there may be any.
static PUT_OFF: Mutex<Vec<(Arc<Queue>, Proof)>> = Mutex::new(Vec::new());
static HAS_PUT_OFF: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// What is known to be over on one queue.
#[derive(Clone, Copy)]
pub(crate) enum Proof {
    /// Every command whose number is below this.
    AllBelow(u64),
    /// The command of this number, and so all that it had to follow.
    Complete(u64),
    /// The command of this number, which may have failed before those that it was to follow ended.
    Ended(u64),
}

/// Journals the commands that `proof` shows to be over.
pub(crate) fn settle(queue: &Arc<Queue>, proof: Proof) {
    if is_in_callback() {
        return put_off(queue, proof);
    }
    catching_panics(|| follow(queue, proof));
    settle_put_off();
}

pub(crate) fn put_off(queue: &Arc<Queue>, proof: Proof) {
    lock(&PUT_OFF).push((queue.clone(), proof));
    HAS_PUT_OFF.store(true, Relaxed);
}

/// Acts on the proofs that callbacks have given. With none, this is one load.
#[inline]
pub(crate) fn settle_put_off() {
    #[cold]
    fn settle_all() {
        HAS_PUT_OFF.store(false, Relaxed);
        let proofs = mem::take(&mut *lock(&PUT_OFF));
        proofs.iter().for_each(|(queue, proof)| follow(queue, *proof));
    }
    if HAS_PUT_OFF.load(Relaxed) && !is_in_callback() {
        catching_panics(settle_all);
    }
}

/// Runs one of the program's event callbacks.
pub(crate) fn in_callback(callback: impl FnOnce()) {
    let was_in_callback = IS_IN_CALLBACK.replace(true);
    callback();
    IS_IN_CALLBACK.set(was_in_callback);
}

pub(crate) fn is_in_callback() -> bool {
    IS_IN_CALLBACK.get()
}

/// Acts on a proof, and on all that follow from it through wait lists.
fn follow(queue: &Queue, proof: Proof) {
    let mut implied = Vec::new();
    ask_proven(queue, proof, &mut implied);
    follow_wait_lists(implied);
}

fn follow_wait_lists(mut implied: Vec<CommandRef>) {
    while let Some(CommandRef { queue, number, .. }) = implied.pop() {
        ask_proven(&queue, Proof::Complete(number), &mut implied);
    }
}

/// Earlier commands come first, so a thread that finds a command gone need not look at those.
fn ask_proven(queue: &Queue, proof: Proof, implied: &mut Vec<CommandRef>) {
    let (below, itself) = match proof {
        Proof::AllBelow(end) => (end, 0..0),
        Proof::Ended(number) => (0, number..number + 1),
        Proof::Complete(number) => match lock(&queue.backlog).follows(number) {
            None => return,
            Some(follows) if follows == number => (number + 1, 0..0),
            Some(follows) => (follows, number..number + 1),
        },
    };
    for numbers in [0..below, itself] {
        ask(queue, numbers, false, implied);
    }
}

/// Asks, without any proof, about the commands among `numbers` up to the first that is not over.
/// Gives the number of that one.
pub(crate) fn ask_unproven(queue: &Queue, numbers: Range<u64>) -> Option<u64> {
    let mut implied = Vec::new();
    let unfinished = ask(queue, numbers, true, &mut implied);
    follow_wait_lists(implied);
    unfinished
}

/// With `stops_at_unfinished`, gives the number of the command that it stopped at.
fn ask(
    queue: &Queue,
    mut numbers: Range<u64>,
    stops_at_unfinished: bool,
    implied: &mut Vec<CommandRef>,
) -> Option<u64> {
    let mut unfinished = None;
    let journal = current();
    while !numbers.is_empty() && unfinished.is_none() {
        let mut batch = [None; BATCH];
        let spares_callbacks = queue.quirks.runs_callbacks_when_asked;
        let count = lock(&queue.backlog).check_out(&numbers, spares_callbacks, &mut batch);
        if count == 0 {
            break;
        }
        let batch = &mut batch[..count];
        for command in batch.iter_mut().flatten() {
            command.status = journal_if_over(queue.driver, command, journal);
            numbers.start = command.number + 1;
            if stops_at_unfinished && command.status == Status::Pending {
                unfinished = Some(command.number);
                break;
            }
        }
        lock(&queue.backlog).check_in(batch, implied);
        for command in batch.iter().flatten() {
            queue.driver.release_event(command.event);
        }
        if count < BATCH {
            break;
        }
    }
    unfinished
}

#[inline]
fn journal_if_over(
    next: &Dispatch,
    &CheckedOut { event, id, .. }: &CheckedOut,
    journal: Option<&'static Journal>,
) -> Status {
    let (status, outcome) =
        match info(next.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) {
            Some(CL_COMPLETE) => {
                // No true time is 0, so that stands for one that the driver would not give.
                let time = |stage: ProfilingCommand| {
                    DeviceNanos(
                        info(next.clGetEventProfilingInfo, event, stage.command()).unwrap_or(0),
                    )
                };
                (Status::Complete, timed(EventTimes::new(ProfilingCommand::ALL.map(time))))
            }
            Some(..CL_COMPLETE) => (Status::Failed, Outcome::Failed),
            Some(_) => return Status::Pending,
            None => (Status::Failed, NO_TIMES),
        };
    if let Some((journal, id)) = journal.zip(id) {
        crosscut_capture::outcome(journal, id, outcome);
    }
    status
}
