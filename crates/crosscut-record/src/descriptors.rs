//! Lets go of the descriptors that the recorder inherited for the program.
//!
//! A pipe ends only when every copy of it is closed, so whoever reads the program's output would
//! otherwise wait for the recorder. A file that stays open keeps its mount busy and its locks held.

use std::{
    fs::{self, File},
    io::{self, IsTerminal},
    os::{fd::RawFd, unix::fs::MetadataExt},
    path::Path,
};

/// The descriptors that a program would inherit. Call this before any library can open its own.
pub(crate) fn inherited() -> Vec<RawFd> {
    let entries = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    // SAFETY: this request takes no pointer, and changes nothing.
    numbers.filter(|&fd| unsafe { libc::fcntl(fd, libc::F_GETFD) } == 0).collect()
}

/// Closes those of `inherited` that are not standard error, a standard stream on a terminal, or
/// the way to `output`. Standard input and output become `/dev/null`.
pub(crate) fn release(inherited: &[RawFd], output: &Path) {
    let Ok(null) = File::options().read(true).write(true).open("/dev/null") else { return };
    let is_output = |fd: RawFd| {
        let identity = |path: &Path| fs::metadata(path).ok().map(|it| (it.dev(), it.ino()));
        identity(output)
            .is_some_and(|it| identity(format!("/proc/self/fd/{fd}").as_ref()) == Some(it))
    };
    for fd in inherited.iter().copied().filter(|&fd| !is_output(fd)) {
        match fd {
            libc::STDIN_FILENO if io::stdin().is_terminal() => {}
            libc::STDOUT_FILENO if io::stdout().is_terminal() => {}
            libc::STDERR_FILENO => {}
            libc::STDIN_FILENO => _ = rustix::stdio::dup2_stdin(&null),
            libc::STDOUT_FILENO => _ = rustix::stdio::dup2_stdout(&null),
            // SAFETY: nothing in this process owns it, and the caller has asked for this.
            _ => _ = unsafe { libc::close(fd) },
        }
    }
}
