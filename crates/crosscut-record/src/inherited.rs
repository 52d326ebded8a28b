//! Undoes, for the program, what Rust's runtime changed in the recorder before `main`.
//!
//! That ignores SIGPIPE, and opens `/dev/null` in place of a closed standard stream.

use std::{
    mem, ptr,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

static PIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);
static STREAM_WAS_CLOSED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = note;

extern "C" fn note() {
    // SAFETY: all zeros is a valid action, and these calls change nothing.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGPIPE, ptr::null(), &raw mut action);
        PIPE_WAS_IGNORED.store(action.sa_sigaction == libc::SIG_IGN, Relaxed);
        for (stream, was_closed) in (0..).zip(&STREAM_WAS_CLOSED) {
            was_closed.store(libc::fcntl(stream, libc::F_GETFD) < 0, Relaxed);
        }
    }
}

/// For a forked child that is about to `exec`.
pub(crate) fn restore() {
    let on_pipe = if PIPE_WAS_IGNORED.load(Relaxed) { libc::SIG_IGN } else { libc::SIG_DFL };
    // SAFETY: that is no handler, and the streams stay open until the `exec`.
    unsafe {
        libc::signal(libc::SIGPIPE, on_pipe);
        for (stream, _) in (0..).zip(&STREAM_WAS_CLOSED).filter(|(_, was)| was.load(Relaxed)) {
            libc::fcntl(stream, libc::F_SETFD, libc::FD_CLOEXEC);
        }
    }
}
