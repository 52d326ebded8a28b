//! One CPU timer for each thread, and the handler of their signal.

use std::{
    cell::Cell,
    ffi::{c_int, c_void},
    fs::File,
    mem, ptr,
    sync::{
        OnceLock,
        atomic::{
            AtomicBool, AtomicI32, AtomicU64,
            Ordering::{Relaxed, SeqCst},
        },
    },
};

use crosscut_journal::monotonic_ns;
use crosscut_unwind::{Registers, own_stack_bounds};

use crate::{Notice, Sample, Tray, wrappers};

pub(crate) const SIGNAL: c_int = libc::SIGURG;
const NO_TIMER: i32 = -1;

static TRAY: OnceLock<Tray> = OnceLock::new();
static IS_RUNNING: AtomicBool = AtomicBool::new(false);
static PROGRAM_NS: AtomicU64 = AtomicU64::new(0);
/// Runs [`end_thread`]. Registering a thread-local's destructor instead takes the dynamic linker's
/// lock, and would deadlock a library whose constructor waits for a thread.
static AT_THREAD_END: OnceLock<libc::pthread_key_t> = OnceLock::new();
/// The kernel's ID for each thread's timer, so that any thread can stop them all.
static TIMERS: [AtomicI32; 4096] = [const { AtomicI32::new(NO_TIMER) }; 4096];

struct Thread {
    timer: Cell<Option<&'static AtomicI32>>,
    stack: Cell<(u64, u64)>,
    /// What was left of the period when the timer was paused.
    remaining_ns: Cell<u64>,
}

thread_local! {
    static THREAD: Thread = const { Thread { timer: Cell::new(None), stack: Cell::new((0, 0)), remaining_ns: Cell::new(0) } };
}

/// Timers count against a limit that the program's own share.
extern "C" fn end_thread(_: *mut c_void) {
    THREAD.with(|thread| thread.timer.take().map(delete));
}

/// Starts sampling the calling thread into the tray in `file`, and each thread that
/// [`wrappers::pthread_create`] starts from now on.
pub fn start(file: &File) {
    let Some(tray) = Tray::open(file) else { return };
    let tray = TRAY.get_or_init(|| tray);
    tray.count(Notice::Started, 1);
    if !wrappers::take_signal(on_signal as *const () as usize) {
        return tray.count(Notice::SignalWanted, 1);
    }
    let mut key = 0;
    // SAFETY: the destructor ignores its argument.
    if unsafe { libc::pthread_key_create(&raw mut key, Some(end_thread)) } == 0 {
        AT_THREAD_END.get_or_init(|| key);
    }
    IS_RUNNING.store(true, SeqCst);
    // SAFETY: the handler makes only system calls.
    unsafe { libc::pthread_atfork(None, None, Some(start_process)) };
    THREAD.with(Thread::note_stack);
    start_process();
}

/// A forked child inherits no timers.
extern "C" fn start_process() {
    TIMERS.iter().for_each(|timer| timer.store(NO_TIMER, Relaxed));
    PROGRAM_NS.store(monotonic_ns(), Relaxed);
    THREAD.with(Thread::make_timer);
}

pub(crate) fn start_thread() {
    // SAFETY: the key is never deleted, and its value only has to be other than null.
    AT_THREAD_END.get().map(|&key| unsafe { libc::pthread_setspecific(key, ptr::dangling()) });
    THREAD.with(Thread::note_stack);
    THREAD.with(Thread::make_timer);
}

pub(crate) fn is_running() -> bool {
    IS_RUNNING.load(SeqCst)
}

/// Stops for good, because the program wants the signal.
pub(crate) fn stop() {
    if IS_RUNNING.swap(false, SeqCst) {
        TIMERS.iter().for_each(delete);
        TRAY.get().inspect(|tray| tray.count(Notice::SignalWanted, 1));
    }
}

/// While a thread blocks the signal, one of ours would be there for its `sigwait` to find.
pub(crate) fn set_paused(is_paused: bool) {
    THREAD.with(|thread| thread.set_paused(is_paused));
}

impl Thread {
    fn note_stack(&self) {
        let bounds = own_stack_bounds();
        self.stack.set((bounds.start, bounds.end));
    }

    fn make_timer(&self) {
        self.timer.set(None);
        let Some(tray) = TRAY.get().filter(|_| is_running()) else { return };
        // SAFETY: all zeros is a valid `sigevent`.
        let mut event: libc::sigevent = unsafe { mem::zeroed() };
        event.sigev_notify = libc::SIGEV_THREAD_ID;
        event.sigev_signo = SIGNAL;
        event.sigev_notify_thread_id = rustix::thread::gettid().as_raw_nonzero().get();
        // Looking up a thread-local can allocate, so the handler is given the address.
        event.sigev_value.sival_ptr = self.stack.as_ptr().cast();
        let mut id = NO_TIMER;
        system_call(
            libc::SYS_timer_create,
            [
                libc::CLOCK_THREAD_CPUTIME_ID as usize,
                &raw const event as usize,
                &raw mut id as usize,
                0,
            ],
        );
        let claim = |slot: &&AtomicI32| {
            id != NO_TIMER && slot.compare_exchange(NO_TIMER, id, SeqCst, Relaxed).is_ok()
        };
        match TIMERS.iter().find(claim) {
            Some(slot) if !is_running() => delete(slot),
            Some(slot) => self.timer.set(Some(slot)),
            None => {
                delete(&AtomicI32::new(id));
                tray.count(Notice::NoTimer, 1);
            }
        }
        self.set_paused(wrappers::is_signal_blocked());
    }

    fn set_paused(&self, is_paused: bool) {
        let Some((timer, tray)) = self.timer.get().zip(TRAY.get()) else { return };
        let split = |ns: u64| [ns / 1_000_000_000, ns % 1_000_000_000];
        let first_ns =
            Some(self.remaining_ns.get()).filter(|ns| *ns > 0).unwrap_or(tray.period_ns());
        // An `itimerspec` is the interval and then the time to the first expiry.
        let (new, mut old) =
            ([tray.period_ns(), if is_paused { 0 } else { first_ns }].map(split), [[0u64; 2]; 2]);
        system_call(
            libc::SYS_timer_settime,
            [timer.load(Relaxed) as usize, 0, &raw const new as usize, &raw mut old as usize],
        );
        if is_paused && old[1] != [0, 0] {
            self.remaining_ns.set(old[1][0] * 1_000_000_000 + old[1][1]);
        }
    }
}

fn delete(slot: &AtomicI32) {
    let id = slot.swap(NO_TIMER, SeqCst);
    if id != NO_TIMER {
        system_call(libc::SYS_timer_delete, [id as usize, 0, 0, 0]);
    }
}

/// Leaves `errno` as the program had it.
fn system_call(number: libc::c_long, [a, b, c, d]: [usize; 4]) {
    // SAFETY: each caller here passes what its call takes, and `errno` is this thread's own.
    unsafe {
        let errno = libc::__errno_location();
        let programs = *errno;
        libc::syscall(number, a, b, c, d);
        *errno = programs;
    }
}

extern "C" fn on_signal(_: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    let Some(tray) = TRAY.get().filter(|_| info.si_code == libc::SI_TIMER) else { return };
    // SAFETY: a timer's signal has this field.
    let id = unsafe { info.si_timerid() };
    if TIMERS.iter().all(|timer| timer.load(Relaxed) != id) {
        return;
    }
    // SAFETY: the timer is ours, so its value is what `make_timer` put there.
    let ((low, high), overruns) =
        unsafe { (*info.si_value().sival_ptr.cast::<(u64, u64)>(), info.si_overrun()) };
    let registers = Registers::from_signal(context);
    let top = if (low..high).contains(&registers.sp) { high - 7 } else { 0 };
    // SAFETY: all from the stack pointer to the top of its stack is mapped. Bytes need no alignment,
    // and a volatile read is not made into a `memcpy`, which a sanitizer would check.
    let read =
        |address: u64| u64::from_ne_bytes(unsafe { (address as *const [u8; 8]).read_volatile() });
    let mut name = [0; 16];
    system_call(
        libc::SYS_prctl,
        [libc::PR_GET_NAME as usize, ptr::from_mut(&mut name).cast::<c_void>() as usize, 0, 0],
    );
    tray.put(Sample {
        pid: rustix::process::getpid().as_raw_nonzero().get() as u32,
        tid: rustix::thread::gettid().as_raw_nonzero().get() as u32,
        name,
        program_ns: PROGRAM_NS.load(Relaxed),
        time_ns: monotonic_ns(),
        weight: overruns.unsigned_abs().saturating_add(1),
        registers,
        stack: (registers.sp..top).step_by(8).map(read),
    });
}
