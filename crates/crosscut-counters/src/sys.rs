//! The system calls that have no safe wrapper.

#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use perf_event_open_sys::bindings::{self, perf_event_attr};
use perf_event_open_sys::ioctls;

use crate::PerfEvent;

/// Whom an event counts, and from when.
#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    /// The calling thread, once [`enable`] is called on the group's leader.
    Group { leader: Option<BorrowedFd<'a>> },
    /// A thread and all that it starts, from now or from its next `exec`.
    Tree { tid: u32, at_exec: bool },
}

/// Reads give the count, time enabled and time running; in a group, the number of events, those
/// times and then each count.
pub(crate) fn open(event: PerfEvent, scope: Scope<'_>) -> io::Result<OwnedFd> {
    let mut attr = perf_event_attr::default();
    attr.size = size_of::<perf_event_attr>() as u32;
    attr.type_ = event.kind;
    attr.config = event.config;
    attr.set_exclude_user((!event.user).into());
    attr.set_exclude_kernel((!event.kernel).into());
    attr.set_exclude_hv(1);
    let mut format =
        bindings::PERF_FORMAT_TOTAL_TIME_ENABLED | bindings::PERF_FORMAT_TOTAL_TIME_RUNNING;
    let (tid, leader) = match scope {
        Scope::Group { leader } => {
            format |= bindings::PERF_FORMAT_GROUP;
            attr.set_disabled(leader.is_none().into());
            (0, leader.map_or(-1, |leader| leader.as_raw_fd()))
        }
        Scope::Tree { tid, at_exec } => {
            attr.set_inherit(1);
            attr.set_disabled(at_exec.into());
            attr.set_enable_on_exec(at_exec.into());
            // To the kernel, 0 is the caller and -1 is everyone.
            let tid = i32::try_from(tid).ok().filter(|tid| *tid > 0);
            (tid.ok_or(io::Error::from_raw_os_error(libc::ESRCH))?, -1)
        }
    };
    attr.read_format = format.into();
    let flags = bindings::PERF_FLAG_FD_CLOEXEC.into();
    // SAFETY: the attribute is initialised and states its own size.
    match unsafe { perf_event_open_sys::perf_event_open(&mut attr, tid, -1, leader, flags) } {
        ..0 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        fd => Ok(unsafe { OwnedFd::from_raw_fd(fd) }),
    }
}

/// Starts the group that `leader` leads.
pub(crate) fn enable(leader: BorrowedFd<'_>) -> io::Result<()> {
    // SAFETY: this request takes no pointer.
    match unsafe { ioctls::ENABLE(leader.as_raw_fd(), bindings::PERF_IOC_FLAG_GROUP) } {
        ..0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// The kernel's unique number for the event behind `fd`, or `None` for anything else.
#[inline]
pub(crate) fn event_id(fd: RawFd) -> Option<u64> {
    let mut id = 0;
    // SAFETY: the request writes one `u64`, and no other kind of file knows it.
    (unsafe { ioctls::ID(fd, &mut id) } == 0).then_some(id)
}

/// Fills the front of `words`, and says how many it filled.
#[inline]
pub(crate) fn read(fd: BorrowedFd<'_>, words: &mut [u64]) -> io::Result<usize> {
    // SAFETY: the bytes are those of `words`, for which any value is valid.
    let bytes = unsafe {
        std::slice::from_raw_parts_mut(words.as_mut_ptr().cast::<u8>(), size_of_val(words))
    };
    Ok(rustix::io::read(fd, bytes)? / size_of::<u64>())
}

/// Whether the process has a descriptor of this number.
pub(crate) fn is_open(fd: RawFd) -> bool {
    // SAFETY: this request takes no pointer, and changes nothing.
    unsafe { libc::fcntl(fd, libc::F_GETFD) >= 0 }
}

pub(crate) fn close_on_exec(fd: RawFd) {
    // SAFETY: this request takes no pointer.
    unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
}

/// Whether a library whose file name starts with `prefix` is loaded in the caller's namespace.
pub(crate) fn is_loaded(prefix: &str) -> bool {
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        prefix: *mut libc::c_void,
    ) -> libc::c_int {
        // SAFETY: the loader passes a valid entry with a name, and the pointer given below.
        let (path, prefix) =
            unsafe { (std::ffi::CStr::from_ptr((*info).dlpi_name), *prefix.cast::<&str>()) };
        let name = path.to_bytes().rsplit(|byte| *byte == b'/').next();
        name.is_some_and(|name| name.starts_with(prefix.as_bytes())).into()
    }
    // SAFETY: `visit` matches the pointer, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw const prefix).cast_mut().cast()) != 0 }
}

static FORKS: AtomicU32 = AtomicU32::new(0);

/// From now on, [`forks`] is one more in a forked child than in its parent.
pub(crate) fn watch_forks() {
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
    }
    static WATCHING: AtomicBool = AtomicBool::new(false);
    if !WATCHING.swap(true, Relaxed) {
        // SAFETY: the handler only adds to an atomic.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

#[inline]
pub(crate) fn forks() -> u32 {
    FORKS.load(Relaxed)
}
