//! Moves work that needs a deep stack off the program's.
//!
//! A hook can be called on a coroutine with a few kilobytes of stack and no guard page, and there
//! is no way to learn how much is left. So what happens at every event is kept shallow, and what
//! is deep but rare, such as parsing a library or starting PAPI, gets a stack of its own.
//!
//! Signals are blocked meanwhile. Otherwise one of the program's handlers could run on that stack,
//! and a garbage collector that stops threads by a signal would scan the wrong memory.

use std::{ptr, sync::Mutex};

use corosensei::stack::DefaultStack;

use crate::without_cancellation;

/// Only the pages that are touched take memory.
const STACK_BYTES: usize = 1 << 20;

/// A stack that is not in use. Making one takes about 10 µs, and freeing one interrupts the
/// program's other threads. Nobody waits for the lock: a fork can leave it held.
static SPARE: Mutex<Option<DefaultStack>> = Mutex::new(None);

/// Runs `work` on another stack, as [`without_cancellation`] would.
///
/// If there is no memory for a stack, it runs on the caller's.
#[inline(never)]
pub fn on_own_stack<T>(work: impl FnOnce() -> T) -> T {
    without_cancellation(|| {
        let Some(mut stack) = take_stack() else { return apart(work) };
        let blocked = BlockedSignals::new();
        let result = corosensei::on_stack(&mut stack, work);
        drop(blocked);
        keep_as_spare(stack);
        result
    })
}

fn take_stack() -> Option<DefaultStack> {
    let spare = SPARE.try_lock().ok().and_then(|mut spare| spare.take());
    spare.or_else(|| DefaultStack::new(STACK_BYTES).ok())
}

fn keep_as_spare(stack: DefaultStack) {
    if let Ok(mut spare) = SPARE.try_lock() {
        *spare = Some(stack);
    }
}

/// Keeps the variables of `work` out of the caller's frame.
#[inline(never)]
fn apart<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Holds the signal mask to go back to.
struct BlockedSignals(u64);

impl BlockedSignals {
    /// Blocking a signal that a fault raises would make the fault fatal. The C library keeps 32
    /// and 33 for itself, and its `setuid` waits until every thread has handled one.
    const LEFT_OPEN: [i32; 8] = [
        libc::SIGSEGV,
        libc::SIGBUS,
        libc::SIGFPE,
        libc::SIGILL,
        libc::SIGTRAP,
        libc::SIGSYS,
        32,
        33,
    ];

    fn new() -> Self {
        let left_open: u64 = Self::LEFT_OPEN.iter().map(|signal| 1 << (signal - 1)).sum();
        Self(change_mask(libc::SIG_BLOCK, !left_open))
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        change_mask(libc::SIG_SETMASK, self.0);
    }
}

/// Gives the earlier mask. This goes to the kernel directly, since the agent wraps the library's call.
fn change_mask(how: i32, mask: u64) -> u64 {
    let mut earlier = 0u64;
    // SAFETY: the kernel's signal set is one word, and both pointers are to one.
    unsafe {
        libc::syscall(
            libc::SYS_rt_sigprocmask,
            how,
            ptr::from_ref(&mask),
            &raw mut earlier,
            size_of::<u64>(),
        )
    };
    earlier
}
