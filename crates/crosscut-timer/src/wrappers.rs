//! Stand-ins for the C library's functions, which hide the timers from the program.
//!
//! Each has the contract of the function of its name, which is all that makes it `unsafe`.
#![allow(clippy::missing_safety_doc)]

use std::{
    ffi::{c_int, c_void},
    mem, ptr,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use crosscut_guest::{catching_panics, without_cancellation};
use libc::{
    SIG_DFL, SIG_IGN, pthread_attr_t, pthread_t, sighandler_t, sigset_t, stack_t, ucontext_t,
};

use crate::{
    real, signal_stack,
    timers::{self, SIGNAL},
};

/// A thread's function. `pthread_exit` and cancellation unwind through it.
pub type Routine = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;

/// What the program believes the signal's handler to be: the default, or "ignore".
static BELIEVED: AtomicUsize = AtomicUsize::new(SIG_DFL);

/// The C library's `sigjmp_buf`.
#[repr(C)]
pub struct JumpBuffer {
    registers: [u64; if cfg!(target_arch = "aarch64") { 22 } else { 8 }],
    has_mask: c_int,
    mask: sigset_t,
}

/// Installs `handler` unless the program has one of its own.
pub(crate) fn take_signal(handler: sighandler_t) -> bool {
    real::find_all();
    // SAFETY: all zeros is a valid action, and the call with a null changes nothing.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        real::sigaction(SIGNAL, ptr::null(), &raw mut action);
        BELIEVED.store(action.sa_sigaction, Relaxed);
        let is_free = matches!(action.sa_sigaction, SIG_DFL | SIG_IGN);
        action.sa_sigaction = handler;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        // None of the program's handlers may start on top of ours, and so on our stack.
        libc::sigfillset(&raw mut action.sa_mask);
        is_free && real::sigaction(SIGNAL, &raw const action, ptr::null_mut()) == 0
    }
}

pub(crate) fn is_signal_blocked() -> bool {
    // SAFETY: all zeros is a valid set, and a null leaves the mask as it is.
    unsafe {
        let mut mask = mem::zeroed();
        real::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &raw mut mask);
        libc::sigismember(&raw const mask, SIGNAL) == 1
    }
}

/// Gives the new thread a timer.
pub unsafe fn pthread_create(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    type Work = (Routine, *mut c_void);
    unsafe extern "C-unwind" fn begin(work: *mut c_void) -> *mut c_void {
        // SAFETY: this is the box from below. Nothing is left to drop when the routine runs.
        unsafe {
            let (routine, argument) = *Box::from_raw(work.cast::<Work>());
            catching_panics(|| without_cancellation(timers::start_thread));
            routine(argument)
        }
    }
    // SAFETY: these are the caller's arguments, and the box goes to one owner.
    unsafe {
        if !timers::is_running() {
            return real::pthread_create(thread, attributes, routine, argument);
        }
        let work = Box::into_raw(Box::new((routine, argument)));
        let status = real::pthread_create(thread, attributes, begin, work.cast());
        if status != 0 {
            drop(Box::from_raw(work));
        }
        status
    }
}

/// If the handler is still ours, notes the program's wish and gives the one that it believes in.
///
/// Programs often reset every signal, so only a real handler ends the sampling.
fn pretend(number: c_int, wanted: Option<sighandler_t>) -> Option<sighandler_t> {
    if number != SIGNAL || !timers::is_running() {
        return None;
    }
    if wanted.is_some_and(|handler| !matches!(handler, SIG_DFL | SIG_IGN)) {
        timers::stop();
        // SAFETY: this is what was there before, and setting it discards a pending signal.
        unsafe { real::signal(SIGNAL, BELIEVED.load(Relaxed)) };
        return None;
    }
    Some(wanted.map_or(BELIEVED.load(Relaxed), |handler| BELIEVED.swap(handler, Relaxed)))
}

/// Hides our handler, or gives the signal up.
pub unsafe fn sigaction(
    number: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> c_int {
    // SAFETY: these are the caller's arguments, and all zeros is a valid action.
    unsafe {
        let Some(handler) = pretend(number, new.as_ref().map(|new| new.sa_sigaction)) else {
            return real::sigaction(number, new, old);
        };
        if !old.is_null() {
            old.write(libc::sigaction { sa_sigaction: handler, ..mem::zeroed() });
        }
    }
    0
}

/// As [`sigaction`].
pub unsafe fn signal(number: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: these are the caller's arguments.
    pretend(number, Some(handler)).unwrap_or_else(|| unsafe { real::signal(number, handler) })
}

/// As [`sigaction`]. This is what `signal` means in strict ISO C.
pub unsafe fn __sysv_signal(number: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: these are the caller's arguments.
    pretend(number, Some(handler))
        .unwrap_or_else(|| unsafe { real::__sysv_signal(number, handler) })
}

/// Hides our alternate signal stack, and puts it back when the program has done with its own.
pub unsafe fn sigaltstack(new: *const stack_t, old: *mut stack_t) -> c_int {
    // SAFETY: these are the caller's arguments, or else our own stack.
    unsafe {
        let Some(ours) = signal_stack::ours() else { return real::sigaltstack(new, old) };
        let is_disabling = |new: &stack_t| new.ss_flags & libc::SS_DISABLE != 0;
        let new = new.as_ref().map(|new| if is_disabling(new) { ours } else { *new });
        let has_room = new.as_ref().map(signal_stack::has_room);
        // The timer stops before a small stack is in place, and starts only once it is gone.
        if has_room == Some(false) {
            timers::set_has_room(false);
        }
        let status = real::sigaltstack(new.as_ref().map_or(ptr::null(), ptr::from_ref), old);
        if status == 0 && has_room == Some(true) {
            timers::set_has_room(true);
        }
        if status == 0 && old.as_ref().is_some_and(signal_stack::is_ours) {
            old.write(signal_stack::NONE);
        }
        status
    }
}

/// Pauses the thread's timer while it blocks the signal.
pub unsafe fn pthread_sigmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int {
    // SAFETY: these are the caller's arguments.
    unsafe {
        follow_mask(how, new);
        real::pthread_sigmask(how, new, old)
    }
}

/// As [`pthread_sigmask`].
pub unsafe fn sigprocmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int {
    // SAFETY: these are the caller's arguments.
    unsafe {
        follow_mask(how, new);
        real::sigprocmask(how, new, old)
    }
}

/// As [`pthread_sigmask`], for the mask that the jump restores. `longjmp` is the same function.
pub unsafe fn siglongjmp(buffer: *const JumpBuffer, value: c_int) -> ! {
    // SAFETY: these are the caller's arguments, and no frame here has anything to drop.
    unsafe {
        follow_jump(buffer);
        real::siglongjmp(buffer, value)
    }
}

/// As [`siglongjmp`]. This is what that means under `_FORTIFY_SOURCE`.
pub unsafe fn __longjmp_chk(buffer: *const JumpBuffer, value: c_int) -> ! {
    // SAFETY: these are the caller's arguments, and no frame here has anything to drop.
    unsafe {
        follow_jump(buffer);
        real::__longjmp_chk(buffer, value)
    }
}

/// As [`pthread_sigmask`], for the mask of the context.
///
/// `swapcontext` has no wrapper. The context that it saved would point into the wrapper's frame,
/// which is gone after the first return, though a program may resume a context many times.
pub unsafe fn setcontext(new: *const ucontext_t) -> c_int {
    // SAFETY: this is the caller's argument, and no frame here has anything to drop.
    unsafe {
        follow_mask(libc::SIG_SETMASK, &raw const (*new).uc_sigmask);
        real::setcontext(new)
    }
}

unsafe fn follow_jump(buffer: *const JumpBuffer) {
    // SAFETY: the C library is about to read the same fields.
    unsafe {
        if (*buffer).has_mask != 0 {
            follow_mask(libc::SIG_SETMASK, &raw const (*buffer).mask);
        }
    }
}

/// The calling thread's mask is about to change as `sigprocmask` would change it.
unsafe fn follow_mask(how: c_int, new: *const sigset_t) {
    if new.is_null() || !timers::is_running() {
        return;
    }
    // SAFETY: the C library is about to read the same set.
    match (how, unsafe { libc::sigismember(new, SIGNAL) } == 1) {
        (libc::SIG_BLOCK, true) => timers::set_blocked(true),
        (libc::SIG_UNBLOCK, true) => timers::set_blocked(false),
        (libc::SIG_SETMASK, is_named) => timers::set_blocked(is_named),
        _ => {}
    }
}
