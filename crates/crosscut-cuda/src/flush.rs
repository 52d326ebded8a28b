//! Has CUPTI deliver its records while the program runs, and the last of them as it exits.
//!
//! By itself CUPTI returns only full buffers, and a crash loses whatever it still holds. So a thread
//! of Crosscut's asks every [`PERIOD`] for the buffers whose commands are over. Only at exit is a
//! flush forced, since that gives up the times of commands that are still running. No flush waits
//! for a device.
//!
//! The exit handler is registered after libcupti was loaded, so it runs before that library's own.
//! It stops the thread first, which must not be inside CUPTI when those run.

use std::{
    sync::{
        Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use crosscut_capture::note;
use crosscut_guest::{catching_panics, on_own_stack, without_cancellation};
use crosscut_journal::{Record, cuda::Cuda};

use crate::{buffers, start::Session};

const PERIOD: Duration = Duration::from_millis(100);
/// For how long an exit waits for a flush that is under way. After that, it goes on without its own.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
struct State {
    is_flushing: bool,
    is_exiting: bool,
}

/// The lock is never held across a call of CUPTI's.
static STATE: Mutex<State> = Mutex::new(State { is_flushing: false, is_exiting: false });
static STATE_CHANGED: Condvar = Condvar::new();
/// Whether a call has succeeded, which shows that `cuInit` is over.
static IS_DRIVER_READY: AtomicBool = AtomicBool::new(false);

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn start() {
    // Signals are blocked there, and the thread inherits that, so it takes none of the program's.
    // If it cannot be made, records still come as buffers fill, and at exit.
    let _ = on_own_stack(|| thread::Builder::new().name("crosscut-cupti".into()).spawn(run));
    // SAFETY: the agent is never unloaded.
    unsafe { libc::atexit(at_exit) };
}

#[inline]
pub(crate) fn note_driver_is_ready() {
    if !IS_DRIVER_READY.load(Relaxed) {
        IS_DRIVER_READY.store(true, Relaxed);
    }
}

/// Not forced, since the commands of other contexts may still be running.
#[cold]
pub(crate) fn before_context_ends() {
    if let Some(session) = Session::unless_forked().filter(|_| !state().is_exiting) {
        without_cancellation(|| session.cupti.flush_finished());
    }
}

fn run() {
    let Some(session) = Session::get() else { return };
    while wait_for_turn() {
        if IS_DRIVER_READY.load(Relaxed) {
            catching_panics(|| {
                name_devices(session);
                session.cupti.flush_finished();
            });
        }
        state().is_flushing = false;
        STATE_CHANGED.notify_all();
    }
}

/// Sleeps for a period, and says whether to flush again.
fn wait_for_turn() -> bool {
    let woken = STATE_CHANGED.wait_timeout_while(state(), PERIOD, |state| !state.is_exiting);
    let (mut state, _) = woken.unwrap_or_else(PoisonError::into_inner);
    state.is_flushing = !state.is_exiting;
    state.is_flushing
}

/// Stops the thread, and says whether it is out of CUPTI.
fn stop_thread() -> bool {
    state().is_exiting = true;
    STATE_CHANGED.notify_all();
    let woken = STATE_CHANGED.wait_timeout_while(state(), PATIENCE, |state| state.is_flushing);
    woken.is_ok_and(|(state, _)| !state.is_flushing)
}

extern "C" fn at_exit() {
    let Some(session) = Session::unless_forked() else { return };
    let finish = || {
        if !stop_thread() {
            return;
        }
        if IS_DRIVER_READY.load(Relaxed) {
            name_devices(session);
        }
        if session.cupti.flush_everything().is_ok() {
            buffers::count_dropped(session);
            note(&Record::Cuda(Cuda::Finished));
        }
    };
    catching_panics(|| without_cancellation(finish));
}

/// The driver cannot be asked during `cuInit`, and must not be from a callback.
fn name_devices(session: &Session) {
    static ARE_NAMED: AtomicBool = AtomicBool::new(false);
    let Some(driver) = session.driver.as_ref().filter(|_| !ARE_NAMED.swap(true, Relaxed)) else {
        return;
    };
    for (ordinal, device) in (0..).zip(driver.devices()) {
        note(&Record::Cuda(Cuda::Device(ordinal, device)));
    }
}
