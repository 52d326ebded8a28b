//! Gives each thread a stream in the journal that the process is writing.
//!
//! Nothing here locks, so it works after a fork, and nothing has a thread-local destructor, so it
//! works while a thread or the process is ending.

use std::{
    cell::Cell,
    env, fs, io,
    path::Path,
    ptr,
    sync::atomic::{
        AtomicBool, AtomicPtr, AtomicU64,
        Ordering::{AcqRel, Acquire, Relaxed, Release},
    },
};

use crosscut_guest::on_own_stack;

use crate::{
    Error, Journal, Record, Stream,
    slots::{self, ThreadWriter},
};

/// The environment variable in which a recorder names its journal's folder.
pub const JOURNAL_VARIABLE: &str = "CROSSCUT_JOURNAL";

/// Null when nothing records, `UNREAD` until the environment is read, or else a leaked journal.
static CURRENT: AtomicPtr<Journal> = AtomicPtr::new(UNREAD);
const UNREAD: *mut Journal = ptr::dangling_mut();

thread_local! {
    /// Null before the first use, and `IN_USE` during each.
    static WRITER: Cell<*mut ThreadWriter> = const { Cell::new(ptr::null_mut()) };
}
const IN_USE: *mut ThreadWriter = ptr::dangling_mut();

/// Whether the process may be recording. This is one load.
#[inline]
pub fn is_on() -> bool {
    !CURRENT.load(Relaxed).is_null()
}

/// The journal that was [installed](install), or else the one that [`JOURNAL_VARIABLE`] names.
#[inline]
pub fn current() -> Option<&'static Journal> {
    let journal = match CURRENT.load(Acquire) {
        UNREAD => on_own_stack(read_environment),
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
    if WRITER.replace(IN_USE) == IN_USE {
        return ptr::null_mut();
    }
    let opened = env::var_os(JOURNAL_VARIABLE).map(|folder| Journal::open(Path::new(&folder)));
    // The program may have descriptors to spare again by its next event.
    static WAS_SHORT: AtomicBool = AtomicBool::new(false);
    if matches!(&opened, Some(Err(Error::Io(error))) if error.raw_os_error() == Some(libc::EMFILE))
    {
        WAS_SHORT.store(true, Relaxed);
        WRITER.set(ptr::null_mut());
        return ptr::null_mut();
    }
    let opened = opened.and_then(Result::ok);
    if let Some(journal) = opened.as_ref().filter(|_| WAS_SHORT.load(Relaxed)) {
        journal.note_failure(&io::Error::from_raw_os_error(libc::EMFILE));
    }
    let found = leak(opened);
    WRITER.set(ptr::null_mut());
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
    // In a library that was loaded late, each finding of a thread-local is a call.
    // SAFETY: the cell has no destructor, so it lasts as long as this thread, and it stays on this thread.
    let cell = unsafe { &*WRITER.with(ptr::from_ref) };
    let mut writer = cell.replace(IN_USE);
    if writer == IN_USE {
        return None;
    }
    // SAFETY: a writer is leaked and is its thread's alone, and `IN_USE` keeps out a second borrow.
    if unsafe { writer.as_ref() }.is_none_or(|writer| !ptr::eq(writer.journal, journal)) {
        writer = on_own_stack(|| prepare(writer, journal));
    }
    // SAFETY: as above, and it is not null now.
    let result = match unsafe { &mut (*writer).stream } {
        Some(stream) => write(stream),
        None => None,
    };
    cell.set(writer);
    result
}

/// Writes a record to the current journal, if there is one, even while recording is paused.
pub fn note(record: &Record<'_>) {
    if let Some(journal) = current() {
        with_stream(journal, |stream| stream.record(record));
    }
}

#[cold]
fn prepare(writer: *mut ThreadWriter, journal: &'static Journal) -> *mut ThreadWriter {
    static EPOCHS: AtomicU64 = AtomicU64::new(0);
    watch_forks();
    let pid = std::process::id();
    let tid = rustix::thread::gettid().as_raw_nonzero().get().cast_unsigned();
    let writer = if writer.is_null() { slots::take(pid, tid) } else { writer };
    // SAFETY: this thread owns the writer, and `IN_USE` keeps out a second borrow.
    let writer = unsafe { &mut *writer };
    if !ptr::eq(writer.journal, journal) || writer.stream.is_none() {
        *writer = ThreadWriter { journal, stream: journal.new_stream().ok() };
    }
    if let Some(stream) = &mut writer.stream {
        let process_name = &read_name("/proc/self/comm");
        let name = &read_name("/proc/thread-self/comm");
        stream.epoch = EPOCHS.fetch_add(1, Relaxed) + 1;
        stream.record(&Record::Thread { pid, tid, process_name, name });
    }
    writer
}

fn read_name(path: &str) -> String {
    String::from_utf8_lossy(fs::read(path).unwrap_or_default().trim_ascii_end()).into()
}

fn watch_forks() {
    extern "C" fn in_child() {
        slots::forget_all();
        WRITER.set(ptr::null_mut());
    }
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.swap(true, Relaxed) {
        // SAFETY: the handler only stores to memory.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}
