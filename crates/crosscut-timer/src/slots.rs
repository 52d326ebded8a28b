//! The process's timers, where any thread can stop them and the signal's handler can find its own.

use std::{
    ops::Range,
    sync::atomic::{
        AtomicI32, AtomicU64, AtomicUsize,
        Ordering::{Relaxed, SeqCst},
    },
};

const SLOTS: usize = 4096;
const NO_TIMER: i32 = -1;
/// A slot that a thread has taken, and whose timer it is about to make.
const RESERVED: i32 = -2;

/// The kernel's ID for each timer.
static IDS: [AtomicI32; SLOTS] = [const { AtomicI32::new(NO_TIMER) }; SLOTS];
/// The low and the high end of the stack of each timer's thread.
static STACKS: [[AtomicU64; 2]; SLOTS] = [const { [const { AtomicU64::new(0) }; 2] }; SLOTS];
/// Where the search for a free slot starts, so that it does not pass every busy one each time.
static NEXT: AtomicUsize = AtomicUsize::new(0);

/// The place of one thread's timer.
#[derive(Clone, Copy)]
pub(crate) struct TimerSlot(usize);

impl TimerSlot {
    /// A free slot, for a thread with this stack.
    pub(crate) fn reserve(stack: Range<u64>) -> Option<Self> {
        let first = NEXT.load(Relaxed);
        let take = |&index: &usize| {
            IDS[index].compare_exchange(NO_TIMER, RESERVED, SeqCst, Relaxed).is_ok()
        };
        let index = (first..first + SLOTS).map(|index| index % SLOTS).find(take)?;
        NEXT.store(index + 1, Relaxed);
        STACKS[index][0].store(stack.start, Relaxed);
        STACKS[index][1].store(stack.end, Relaxed);
        Some(Self(index))
    }

    /// The slot that a signal names, if it is from that slot's timer and not one of the program's.
    pub(crate) fn of_signal(index: usize, timer_id: i32) -> Option<Self> {
        (IDS.get(index)?.load(Relaxed) == timer_id).then_some(Self(index))
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..SLOTS).map(Self)
    }

    pub(crate) fn index(self) -> usize {
        self.0
    }

    pub(crate) fn stack(self) -> Range<u64> {
        let [low, high] = &STACKS[self.0];
        low.load(Relaxed)..high.load(Relaxed)
    }

    pub(crate) fn set_timer(self, id: i32) {
        IDS[self.0].store(id, SeqCst);
    }

    pub(crate) fn timer(self) -> Option<i32> {
        Some(IDS[self.0].load(Relaxed)).filter(|id| *id >= 0)
    }

    /// Frees the slot, and gives its timer to only one caller.
    pub(crate) fn release(self) -> Option<i32> {
        Some(IDS[self.0].swap(NO_TIMER, SeqCst)).filter(|id| *id >= 0)
    }
}
