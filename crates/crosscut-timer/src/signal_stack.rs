//! Gives each thread a stack for the timer's signal.
//!
//! The kernel puts the interrupted registers on the handler's stack, which takes 1 to 11 KiB. On a
//! coroutine's stack, or one that is nearly full, that would overwrite the program's data. A thread
//! has only one alternate stack, so ours stands aside while the program has set its own.

use std::{
    cell::Cell,
    mem::{self, ManuallyDrop},
    ptr,
};

use corosensei::stack::{DefaultStack, Stack};
use libc::{SS_DISABLE, stack_t};

use crate::real;

/// A handler of the program's that asks for an alternate stack, and has none, runs here too.
/// Only the pages that are touched take memory.
const STACK_BYTES: usize = 256 << 10;

/// What `sigaltstack` reports for a thread that has no alternate stack.
pub(crate) const NONE: stack_t =
    stack_t { ss_sp: ptr::null_mut(), ss_flags: SS_DISABLE, ss_size: 0 };

thread_local! {
    /// It has no destructor, for the reason that timers have none.
    static OURS: Cell<Option<ManuallyDrop<DefaultStack>>> = const { Cell::new(None) };
}

/// Makes the calling thread's stack, and says whether the signal now has room.
pub(crate) fn start() -> bool {
    OURS.set(DefaultStack::new(STACK_BYTES).ok().map(ManuallyDrop::new));
    let installed = installed();
    if installed.ss_flags & SS_DISABLE == 0 {
        return has_room(&installed);
    }
    ours().is_some_and(|ours| install(&ours))
}

/// Frees the calling thread's stack.
pub(crate) fn end() {
    // A thread that exits from within a handler is still on it, and then it cannot be removed.
    let is_unused = !is_ours(&installed()) || install(&NONE);
    if let Some(stack) = OURS.take().filter(|_| is_unused) {
        drop(ManuallyDrop::into_inner(stack));
    }
}

pub(crate) fn ours() -> Option<stack_t> {
    let stack = OURS.take()?;
    let (low, high) = (stack.limit().get(), stack.base().get());
    OURS.set(Some(stack));
    Some(stack_t { ss_sp: ptr::with_exposed_provenance_mut(low), ss_flags: 0, ss_size: high - low })
}

pub(crate) fn is_ours(stack: &stack_t) -> bool {
    ours().is_some_and(|ours| ours.ss_sp == stack.ss_sp)
}

/// The kernel accepts smaller stacks than this, but kills the program if a signal does not fit.
pub(crate) fn has_room(stack: &stack_t) -> bool {
    stack.ss_size >= libc::SIGSTKSZ
}

fn installed() -> stack_t {
    // SAFETY: all zeros is a valid value, and a null changes nothing.
    unsafe {
        let mut stack = mem::zeroed();
        real::sigaltstack(ptr::null(), &raw mut stack);
        stack
    }
}

fn install(stack: &stack_t) -> bool {
    // SAFETY: it is ours or none, and ours is freed only once it is no longer installed.
    unsafe { real::sigaltstack(stack, ptr::null_mut()) == 0 }
}
