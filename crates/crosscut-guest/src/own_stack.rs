//! Moves work that needs a deep stack off the program's.
//!
//! A hook can be called on a coroutine with a few kilobytes of stack and no guard page, and there
//! is no way to learn how much is left. So what happens at every event is kept shallow, and what
//! is deep but rare, such as parsing a library or starting PAPI, gets a stack of its own.
//!
//! Signals are blocked meanwhile. Otherwise one of the program's handlers could run on that stack,
//! and a garbage collector that stops threads by a signal would scan the wrong memory.

use std::ptr;

use corosensei::stack::DefaultStack;

use crate::without_cancellation;

/// Only the pages that are touched take memory.
const STACK_BYTES: usize = 1 << 20;

/// Runs `work` on a new stack, as [`without_cancellation`] would. That takes about 10 µs.
///
/// If there is no memory for a stack, it runs on the caller's.
#[inline(never)]
pub fn on_own_stack<T>(work: impl FnOnce() -> T) -> T {
    without_cancellation(|| match DefaultStack::new(STACK_BYTES) {
        Ok(mut stack) => {
            let _blocked = BlockedSignals::new();
            corosensei::on_stack(&mut stack, work)
        }
        Err(_) => apart(work),
    })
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
