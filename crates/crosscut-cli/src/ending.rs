//! Makes `crosscut record` end as the program did, whatever happens once the trace is saved.

use std::panic::{self, AssertUnwindSafe};

/// Runs `work` in a child process, and says whether it finished.
///
/// Running out of memory aborts a process or gets it killed, and that must not replace the
/// program's exit status. If no process can be made, `work` runs in this one.
pub(crate) fn in_child(work: impl FnOnce()) -> bool {
    let finishes = || panic::catch_unwind(AssertUnwindSafe(work)).is_ok();
    // SAFETY: no other thread is running by now, the child never returns, and `status` is live.
    unsafe {
        // The child starts with all the memory that this process holds, in use or not.
        #[cfg(target_env = "gnu")]
        libc::malloc_trim(0);
        // If SIGCHLD were ignored, the child's status would be thrown away.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        match libc::fork() {
            -1 => finishes(),
            0 => libc::_exit(if finishes() { 0 } else { 1 }),
            child => {
                let mut status = -1;
                libc::waitpid(child, &raw mut status, 0);
                status == 0
            }
        }
    }
}

/// A shell stops a loop or a script at Ctrl-C only if its command died of SIGINT. Exiting with the
/// status 130 would tell it that the command had dealt with the signal.
pub(crate) fn die_of_interrupt() {
    // SAFETY: the default action is no handler.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_DFL);
        libc::raise(libc::SIGINT);
    }
}
