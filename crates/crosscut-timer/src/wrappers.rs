//! Stand-ins for the C library's functions, which hide the timers from the program.
//!
//! Each has the contract of the function of its name, which is all that makes it `unsafe`.
#![allow(clippy::missing_safety_doc)]

use std::{
    ffi::{CStr, c_int, c_void},
    mem, ptr,
    sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed},
};

use libc::{SIG_DFL, SIG_IGN, pthread_attr_t, pthread_t, sighandler_t, sigset_t};

use crate::timers::{self, SIGNAL};

/// A thread's function. `pthread_exit` and cancellation unwind through it.
pub type Routine = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;

/// What the program believes the signal's handler to be: the default, or "ignore".
static BELIEVED: AtomicUsize = AtomicUsize::new(SIG_DFL);

/// Declares `real::NAME` for each function that the next library in the search order defines.
macro_rules! real {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        mod real {
            use super::*;
            $(pub(super) unsafe fn $name($($parameter: $type),*) -> $result {
                static FOUND: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
                // SAFETY: the name ends in a zero, and the C library has that function with this type.
                unsafe {
                    if FOUND.load(Relaxed).is_null() {
                        let name = CStr::from_bytes_with_nul_unchecked(concat!(stringify!($name), "\0").as_bytes());
                        FOUND.store(libc::dlsym(libc::RTLD_NEXT, name.as_ptr()), Relaxed);
                    }
                    let function = mem::transmute::<*mut c_void, unsafe extern "C" fn($($type),*) -> $result>(FOUND.load(Relaxed));
                    function($($parameter),*)
                }
            })*
        }
    };
}

real! {
    fn pthread_create(thread: *mut pthread_t, attributes: *const pthread_attr_t, routine: Routine, argument: *mut c_void) -> c_int;
    fn sigaction(number: c_int, new: *const libc::sigaction, old: *mut libc::sigaction) -> c_int;
    fn signal(number: c_int, handler: sighandler_t) -> sighandler_t;
    fn __sysv_signal(number: c_int, handler: sighandler_t) -> sighandler_t;
    fn pthread_sigmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int;
    fn sigprocmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int;
}

/// Installs `handler` unless the program has one of its own.
pub(crate) fn take_signal(handler: sighandler_t) -> bool {
    // SAFETY: all zeros is a valid action, and the calls with nulls change nothing. They are made
    // so that the look-ups happen now, and not in one of the program's signal handlers.
    unsafe {
        real::sigprocmask(libc::SIG_BLOCK, ptr::null(), ptr::null_mut());
        let mut action: libc::sigaction = mem::zeroed();
        real::sigaction(SIGNAL, ptr::null(), &raw mut action);
        BELIEVED.store(action.sa_sigaction, Relaxed);
        let is_free = matches!(action.sa_sigaction, SIG_DFL | SIG_IGN);
        action.sa_sigaction = handler;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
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
            timers::start_thread();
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

/// Pauses the thread's timer while it blocks the signal.
pub unsafe fn pthread_sigmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int {
    // SAFETY: these are the caller's arguments.
    unsafe { change_mask(how, new, || real::pthread_sigmask(how, new, old)) }
}

/// As [`pthread_sigmask`].
pub unsafe fn sigprocmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int {
    // SAFETY: these are the caller's arguments.
    unsafe { change_mask(how, new, || real::sigprocmask(how, new, old)) }
}

unsafe fn change_mask(how: c_int, new: *const sigset_t, change: impl FnOnce() -> c_int) -> c_int {
    if new.is_null() || !timers::is_running() {
        return change();
    }
    // SAFETY: the C library is about to read the same set.
    let will_block = match (how, unsafe { libc::sigismember(new, SIGNAL) } == 1) {
        (libc::SIG_BLOCK, true) => true,
        (libc::SIG_UNBLOCK, true) => false,
        (libc::SIG_SETMASK, is_named) => is_named,
        _ => return change(),
    };
    if will_block != is_signal_blocked() {
        timers::set_paused(will_block);
    }
    change()
}
