//! Keeps the journal's system calls from changing the program's `errno`.

pub(crate) fn preserved<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: `errno` is this thread's own.
    unsafe {
        let programs = *libc::__errno_location();
        let result = work();
        *libc::__errno_location() = programs;
        result
    }
}
