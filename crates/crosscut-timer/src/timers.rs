//! One CPU timer for each thread, and the handler of their signal.

use std::{
    cell::Cell,
    ffi::{c_int, c_void},
    fs::File,
    mem, ptr,
    sync::{
        OnceLock,
        atomic::{
            AtomicBool, AtomicU64,
            Ordering::{Relaxed, SeqCst},
        },
    },
};

use crosscut_guest::preserving_errno;
use crosscut_journal::monotonic_ns;
use crosscut_unwind::{Registers, own_stack_bounds};

use crate::{Incident, Sample, SampleBuffer, signal_stack, slots::TimerSlot, wrappers};

pub(crate) const SIGNAL: c_int = libc::SIGURG;

static BUFFER: OnceLock<SampleBuffer> = OnceLock::new();
static IS_RUNNING: AtomicBool = AtomicBool::new(false);
static PROGRAM_NS: AtomicU64 = AtomicU64::new(0);
/// Runs [`end_thread`]. Registering a thread-local's destructor instead takes the dynamic linker's
/// lock, and would deadlock a library whose constructor waits for a thread.
static AT_THREAD_END: OnceLock<libc::pthread_key_t> = OnceLock::new();

struct Thread {
    slot: Cell<Option<TimerSlot>>,
    stack: Cell<(u64, u64)>,
    has_room_for_signal: Cell<bool>,
    is_paused: Cell<bool>,
    /// What was left of the period when the timer was paused.
    remaining_ns: Cell<u64>,
}

thread_local! {
    static THREAD: Thread = const {
        Thread {
            slot: Cell::new(None),
            stack: Cell::new((0, 0)),
            has_room_for_signal: Cell::new(false),
            is_paused: Cell::new(true),
            remaining_ns: Cell::new(0),
        }
    };
}

/// Timers count against a limit that the program's own share.
extern "C" fn end_thread(_: *mut c_void) {
    THREAD.with(|thread| thread.slot.take().map(delete));
    preserving_errno(signal_stack::end);
}

/// Starts sampling the calling thread into the buffer in `file`, and each thread that
/// [`wrappers::pthread_create`] starts from now on.
pub fn start(file: &File) {
    let Some(buffer) = SampleBuffer::open(file) else { return };
    let buffer = BUFFER.get_or_init(|| buffer);
    buffer.count(Incident::Started, 1);
    if !wrappers::take_signal(on_signal as *const () as usize) {
        return buffer.count(Incident::SignalWanted, 1);
    }
    let mut key = 0;
    // SAFETY: the destructor ignores its argument.
    if unsafe { libc::pthread_key_create(&raw mut key, Some(end_thread)) } == 0 {
        AT_THREAD_END.get_or_init(|| key);
    }
    IS_RUNNING.store(true, SeqCst);
    // SAFETY: the handler makes only system calls.
    unsafe { libc::pthread_atfork(None, None, Some(start_process)) };
    THREAD.with(Thread::prepare_stacks);
    start_process();
}

/// A forked child inherits no timers.
extern "C" fn start_process() {
    TimerSlot::all().for_each(|slot| _ = slot.release());
    PROGRAM_NS.store(monotonic_ns(), Relaxed);
    THREAD.with(Thread::make_timer);
}

pub(crate) fn start_thread() {
    // SAFETY: the key is never deleted, and its value only has to be other than null.
    AT_THREAD_END.get().map(|&key| unsafe { libc::pthread_setspecific(key, ptr::dangling()) });
    THREAD.with(Thread::prepare_stacks);
    THREAD.with(Thread::make_timer);
}

pub(crate) fn is_running() -> bool {
    IS_RUNNING.load(SeqCst)
}

/// Stops for good, because the program wants the signal.
pub(crate) fn stop() {
    if IS_RUNNING.swap(false, SeqCst) {
        TimerSlot::all().for_each(delete);
        BUFFER.get().inspect(|buffer| buffer.count(Incident::SignalWanted, 1));
    }
}

/// The calling thread is about to block the signal, or to stop blocking it.
///
/// While it does, one of ours would be there for its `sigwait` to find.
pub(crate) fn set_blocked(is_blocked: bool) {
    THREAD.with(|thread| thread.set_paused(is_blocked || !thread.has_room_for_signal.get()));
}

/// Says whether the calling thread's alternate signal stack has room for the signal.
pub(crate) fn set_has_room(has_room: bool) {
    THREAD.with(|thread| thread.set_has_room(has_room));
    set_blocked(wrappers::is_signal_blocked());
}

impl Thread {
    fn prepare_stacks(&self) {
        let bounds = own_stack_bounds();
        self.stack.set((bounds.start, bounds.end));
        self.set_has_room(signal_stack::start());
    }

    fn set_has_room(&self, has_room: bool) {
        self.has_room_for_signal.set(has_room);
        if let Some(buffer) = BUFFER.get().filter(|_| !has_room) {
            buffer.count(Incident::SmallSignalStack, 1);
        }
    }

    fn make_timer(&self) {
        self.slot.set(None);
        self.is_paused.set(true);
        let Some(buffer) = BUFFER.get().filter(|_| is_running()) else { return };
        let (low, high) = self.stack.get();
        let Some(slot) = TimerSlot::reserve(low..high) else {
            return buffer.count(Incident::NoTimer, 1);
        };
        let Some(id) = create(slot) else {
            slot.release();
            return buffer.count(Incident::NoTimer, 1);
        };
        slot.set_timer(id);
        // Another thread may have stopped the others just before this one had an ID.
        if !is_running() {
            return delete(slot);
        }
        self.slot.set(Some(slot));
        set_blocked(wrappers::is_signal_blocked());
    }

    fn set_paused(&self, is_paused: bool) {
        if is_paused == self.is_paused.get() {
            return;
        }
        let timer = self.slot.get().and_then(TimerSlot::timer);
        let Some((timer, buffer)) = timer.zip(BUFFER.get()) else { return };
        let first_ns = match self.remaining_ns.get() {
            _ if is_paused => 0,
            0 => buffer.period_ns(),
            remaining_ns => remaining_ns,
        };
        // An `itimerspec` is the interval and then the time to the first expiry.
        let new = [buffer.period_ns(), first_ns].map(|ns| [ns / 1_000_000_000, ns % 1_000_000_000]);
        let mut old = [[0u64; 2]; 2];
        let arguments = [timer as usize, 0, &raw const new as usize, &raw mut old as usize];
        // This fails in the child of a `vfork`, which has these variables but not the timer.
        if system_call(libc::SYS_timer_settime, arguments) {
            let [seconds, ns] = old[1];
            self.remaining_ns.set(seconds * 1_000_000_000 + ns);
            self.is_paused.set(is_paused);
        }
    }
}

/// Makes a timer on the calling thread's CPU clock, whose signals name `slot`.
fn create(slot: TimerSlot) -> Option<i32> {
    // SAFETY: all zeros is a valid `sigevent`.
    let mut event: libc::sigevent = unsafe { mem::zeroed() };
    event.sigev_notify = libc::SIGEV_THREAD_ID;
    event.sigev_signo = SIGNAL;
    event.sigev_notify_thread_id = rustix::thread::gettid().as_raw_nonzero().get();
    // The handler cannot use a thread-local, because looking one up can allocate.
    event.sigev_value.sival_ptr = ptr::without_provenance_mut(slot.index());
    let mut id = 0;
    let clock = libc::CLOCK_THREAD_CPUTIME_ID as usize;
    let arguments = [clock, &raw const event as usize, &raw mut id as usize, 0];
    system_call(libc::SYS_timer_create, arguments).then_some(id)
}

fn delete(slot: TimerSlot) {
    if let Some(id) = slot.release() {
        system_call(libc::SYS_timer_delete, [id as usize, 0, 0, 0]);
    }
}

/// Says whether it succeeded, and leaves `errno` as the program had it.
fn system_call(number: libc::c_long, [a, b, c, d]: [usize; 4]) -> bool {
    // SAFETY: each caller here passes what its call takes.
    preserving_errno(|| unsafe { libc::syscall(number, a, b, c, d) }) == 0
}

extern "C" fn on_signal(_: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    let Some(buffer) = BUFFER.get().filter(|_| info.si_code == libc::SI_TIMER) else { return };
    // SAFETY: a timer's signal has these fields.
    let (id, value, overruns) = unsafe { (info.si_timerid(), info.si_value(), info.si_overrun()) };
    let Some(slot) = TimerSlot::of_signal(value.sival_ptr.addr(), id) else { return };
    let registers = Registers::from_signal(context);
    let top = if slot.stack().contains(&registers.sp) { slot.stack().end - 7 } else { 0 };
    // SAFETY: all from the stack pointer to the top of its stack is mapped. Bytes need no alignment,
    // and a volatile read is not made into a `memcpy`, which a sanitizer would check.
    let read =
        |address: u64| u64::from_ne_bytes(unsafe { (address as *const [u8; 8]).read_volatile() });
    let mut name = [0; 16];
    system_call(
        libc::SYS_prctl,
        [libc::PR_GET_NAME as usize, ptr::from_mut(&mut name).cast::<c_void>() as usize, 0, 0],
    );
    buffer.put(Sample {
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
