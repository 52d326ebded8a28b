//! Limits what is held for a program that never waits.
//!
//! These are the only cases in which the layer asks about a command without a proof that it is
//! over. It then starts from the oldest, and stops at the first that is not.
//!
//! - A queue holds over [`MOST_HELD`] commands.
//! - The program has released [`MOST_RELEASED_BYTES`] of buffers without a wait. On some drivers a
//!   held event keeps its command's buffers alive.
//! - It has released over [`MOST_ABANDONED`] queues that still had commands. A held event keeps its
//!   queue alive, and that can have a thread or a hardware queue of its own.
//! - The process is exiting.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use crosscut_guest::catching_panics;

use crate::{
    cl::at_exit,
    collect::{self, Proof, ask_unproven},
    lock::lock,
    queue::Queue,
};

const MOST_HELD: usize = 16_384;
/// Past that bound a queue is looked at once in this many enqueues.
const ENQUEUES_PER_LOOK: u64 = 256;
const MOST_RELEASED_BYTES: u64 = 1 << 30;
/// That bound leaves alone this many of a queue's newest commands, which are the likeliest to be running.
const NEWEST_SPARED: usize = 4;
const MOST_ABANDONED: usize = 16;

static RELEASED_BYTES: AtomicU64 = AtomicU64::new(0);
/// The released queues that still had commands, oldest first.
static ABANDONED: Mutex<VecDeque<Arc<Queue>>> = Mutex::new(VecDeque::new());

/// The queue has just been given the command of this number, and now holds `held`.
#[inline]
pub(crate) fn after_enqueue(queue: &Queue, number: u64, held: usize) {
    if held > MOST_HELD && number.is_multiple_of(ENQUEUES_PER_LOOK) {
        ask_oldest(queue, MOST_HELD);
    }
}

/// The program has learnt that `proof` holds. Acts on it, and counts released buffers afresh.
#[inline]
pub(crate) fn after_wait(queue: &Arc<Queue>, proof: Proof) {
    collect::settle(queue, proof);
    // Reading first keeps threads from writing to one cache line at every wait.
    if RELEASED_BYTES.load(Relaxed) != 0 {
        RELEASED_BYTES.store(0, Relaxed);
    }
}

pub(crate) fn before_buffer_release(bytes: u64) {
    if RELEASED_BYTES.fetch_add(bytes, Relaxed) >= MOST_RELEASED_BYTES {
        RELEASED_BYTES.store(bytes, Relaxed);
        every_queue().iter().for_each(|queue| ask_oldest(queue, NEWEST_SPARED));
    }
}

/// The program has released its last reference to the queue.
pub(crate) fn after_queue_release(queue: &Arc<Queue>) {
    let is_busy = |queue: &Arc<Queue>| lock(&queue.backlog).len() > 0;
    if !is_busy(queue) {
        return;
    }
    lock(&ABANDONED).push_back(queue.clone());
    // Looking at two for each that is added lets the list shrink again after it has had to grow.
    for _ in 0..2 {
        let oldest = {
            let mut abandoned = lock(&ABANDONED);
            if abandoned.len() > MOST_ABANDONED { abandoned.pop_front() } else { None }
        };
        let Some(oldest) = oldest else { return };
        ask_oldest(&oldest, 0);
        if is_busy(&oldest) {
            lock(&ABANDONED).push_back(oldest);
        }
    }
}

/// Call this once a driver is running, so that the layer comes before that driver's own exit handlers.
pub(crate) fn ask_at_exit() {
    static OWNER: OnceLock<u32> = OnceLock::new();
    extern "C" fn at_the_end() {
        // A forked child has its parent's events, but not the driver's threads.
        if OWNER.get() == Some(&std::process::id()) {
            catching_panics(|| every_queue().iter().for_each(|queue| ask_all(queue)));
        }
    }
    if OWNER.set(std::process::id()).is_ok() {
        at_exit(at_the_end);
    }
}

fn every_queue() -> Vec<Arc<Queue>> {
    let mut queues = Queue::all();
    // A released queue is no longer among those once its handle has been used again.
    queues.extend(lock(&ABANDONED).iter().cloned());
    queues
}

#[cold]
fn ask_oldest(queue: &Queue, spared: usize) {
    if collect::is_in_callback() {
        return;
    }
    let end = lock(&queue.backlog).end_sparing(spared);
    let unfinished = ask_unproven(queue, queue.resume_from.load(Relaxed)..end);
    // On an out-of-order queue, a command that never ends must not hide the later ones for ever.
    if queue.captured.is_out_of_order() {
        queue.resume_from.store(unfinished.map_or(0, |number| number + 1), Relaxed);
    }
}

fn ask_all(queue: &Queue) {
    let mut from = 0;
    while let Some(unfinished) = ask_unproven(queue, from..u64::MAX) {
        if !queue.captured.is_out_of_order() {
            break;
        }
        from = unfinished + 1;
    }
}
