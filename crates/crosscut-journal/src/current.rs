//! Gives each thread a stream in the journal that the process is writing.
//!
//! Nothing here locks, so it works after a fork, and nothing has a thread-local destructor, so it
//! works while a thread or the process is ending.

use std::{
    cell::{Cell, UnsafeCell},
    env, fs, io, iter,
    path::Path,
    ptr,
    sync::atomic::{
        AtomicBool, AtomicPtr, AtomicU32, AtomicU64,
        Ordering::{AcqRel, Acquire, Relaxed, Release},
    },
};

use crate::{Error, Journal, Record, Stream, errno};

/// The environment variable in which a recorder names its journal's folder.
pub const JOURNAL_VARIABLE: &str = "CROSSCUT_JOURNAL";

/// Null when nothing records, `UNREAD` until the environment is read, or else a leaked journal.
static CURRENT: AtomicPtr<Journal> = AtomicPtr::new(UNREAD);
const UNREAD: *mut Journal = ptr::dangling_mut();

/// The head of a list that only grows. A new thread takes over the seat of a dead one, so there
/// are about as many as there were ever threads at once.
static SEATS: AtomicPtr<Seat> = AtomicPtr::new(ptr::null_mut());

struct Seat {
    owner_tid: AtomicU32,
    desk: UnsafeCell<Desk>,
    next: *const Seat,
}

/// What only a seat's owner touches.
struct Desk {
    journal: *const Journal,
    /// `None` if it could not be made.
    stream: Option<Stream>,
}

thread_local! {
    /// Null before the first use, and `IN_USE` during each.
    static DESK: Cell<*mut Desk> = const { Cell::new(ptr::null_mut()) };
}
const IN_USE: *mut Desk = ptr::dangling_mut();

/// Whether the process may be recording. This is one load.
#[inline]
pub fn is_on() -> bool {
    !CURRENT.load(Relaxed).is_null()
}

/// The journal that was [installed](install), or else the one that [`JOURNAL_VARIABLE`] names.
#[inline]
pub fn current() -> Option<&'static Journal> {
    let journal = match CURRENT.load(Acquire) {
        UNREAD => errno::preserved(read_environment),
        journal => journal,
    };
    // SAFETY: it is null or leaked.
    unsafe { journal.as_ref() }
}

/// Makes every thread write to `journal`, or to nothing. Each journal installed leaks a page.
pub fn install(journal: Option<Journal>) {
    CURRENT.store(leak(journal), Release);
}

fn leak(journal: Option<Journal>) -> *mut Journal {
    journal.map_or(ptr::null_mut(), |journal| Box::into_raw(Box::new(journal)))
}

#[cold]
fn read_environment() -> *mut Journal {
    // Reading allocates, and an allocator may open spans of its own.
    if DESK.replace(IN_USE) == IN_USE {
        return ptr::null_mut();
    }
    let opened = env::var_os(JOURNAL_VARIABLE).map(|folder| Journal::open(Path::new(&folder)));
    // The program may have descriptors to spare again by its next event.
    static WAS_SHORT: AtomicBool = AtomicBool::new(false);
    if matches!(&opened, Some(Err(Error::Io(error))) if error.raw_os_error() == Some(libc::EMFILE))
    {
        WAS_SHORT.store(true, Relaxed);
        DESK.set(ptr::null_mut());
        return ptr::null_mut();
    }
    let opened = opened.and_then(Result::ok);
    if let Some(journal) = opened.as_ref().filter(|_| WAS_SHORT.load(Relaxed)) {
        journal.note_failure(&io::Error::from_raw_os_error(libc::EMFILE));
    }
    let found = leak(opened);
    DESK.set(ptr::null_mut());
    CURRENT.compare_exchange(UNREAD, found, AcqRel, Acquire).err().unwrap_or(found)
}

/// Runs `write` on this thread's stream in `journal`, which [`current`] gave.
///
/// Gives `None` without running it if the stream could not be made, or from within another `write`.
#[inline(always)]
pub fn with_stream<T>(
    journal: &'static Journal,
    write: impl FnOnce(&mut Stream) -> Option<T>,
) -> Option<T> {
    let mut desk = DESK.replace(IN_USE);
    if desk == IN_USE {
        return None;
    }
    // SAFETY: a desk is leaked and is its thread's alone, and `IN_USE` keeps out a second borrow.
    if unsafe { desk.as_ref() }.is_none_or(|desk| !ptr::eq(desk.journal, journal)) {
        desk = errno::preserved(|| prepare(desk, journal));
    }
    // SAFETY: as above, and it is not null now.
    let result = unsafe { &mut (*desk).stream }.as_mut().and_then(write);
    DESK.set(desk);
    result
}

#[cold]
fn prepare(desk: *mut Desk, journal: &'static Journal) -> *mut Desk {
    static TENANCIES: AtomicU64 = AtomicU64::new(0);
    let (pid, tid) = (std::process::id(), rustix::thread::gettid().as_raw_nonzero().get() as u32);
    // SAFETY: this thread owns the desk, and `IN_USE` keeps out a second borrow.
    let desk = unsafe { &mut *if desk.is_null() { take_seat(pid, tid) } else { desk } };
    if !ptr::eq(desk.journal, journal) || desk.stream.is_none() {
        *desk = Desk { journal, stream: journal.new_stream().ok() };
    }
    if let Some(stream) = &mut desk.stream {
        let names =
            ["/proc/self/comm", "/proc/thread-self/comm"].map(|f| fs::read(f).unwrap_or_default());
        let [process_name, name] =
            names.each_ref().map(|n| String::from_utf8_lossy(n.trim_ascii_end()));
        stream.tenancy = TENANCIES.fetch_add(1, Relaxed) + 1;
        stream.record(&Record::Thread { pid, tid, process_name: &process_name, name: &name });
    }
    desk
}

fn take_seat(pid: u32, tid: u32) -> *mut Desk {
    static WATCHES_FORKS: AtomicBool = AtomicBool::new(false);
    if !WATCHES_FORKS.swap(true, Relaxed) {
        // SAFETY: the handler only stores to memory.
        unsafe { libc::pthread_atfork(None, None, Some(leave_the_parents_seats)) };
    }
    // SAFETY: seats are leaked, and complete before they are listed.
    let follow = |seat: *const Seat| unsafe { seat.as_ref() };
    for seat in iter::successors(follow(SEATS.load(Acquire)), |seat| follow(seat.next)) {
        let owner = seat.owner_tid.load(Relaxed);
        if (owner == tid || is_dead(pid, owner))
            && seat.owner_tid.compare_exchange(owner, tid, Acquire, Relaxed).is_ok()
        {
            return seat.desk.get();
        }
    }
    let desk = UnsafeCell::new(Desk { journal: ptr::null(), stream: None });
    let seat = Box::leak(Box::new(Seat { owner_tid: tid.into(), desk, next: ptr::null() }));
    let _ = SEATS.fetch_update(Release, Acquire, |head| {
        seat.next = head;
        Some(&raw mut *seat)
    });
    seat.desk.get()
}

fn is_dead(pid: u32, tid: u32) -> bool {
    // SAFETY: signal 0 is never sent.
    let status = unsafe { libc::syscall(libc::SYS_tgkill, pid, tid, 0) };
    status != 0 && io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH)
}

/// The streams that a child inherits are shared with its parent, which goes on writing them.
extern "C" fn leave_the_parents_seats() {
    SEATS.store(ptr::null_mut(), Relaxed);
    DESK.set(ptr::null_mut());
}
