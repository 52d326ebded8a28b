//! Leaves the C library's state for the calling thread as the program had it.

use std::{ffi::c_int, ptr};

const PTHREAD_CANCEL_DISABLE: c_int = 1;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, earlier: *mut c_int) -> c_int;
}

/// Runs `work` and puts `errno` back, since the program may be about to read it.
#[inline]
pub fn preserving_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the location is this thread's own, for as long as the thread lives.
    let (location, saved) = unsafe { (libc::__errno_location(), *libc::__errno_location()) };
    let result = work();
    // SAFETY: as above.
    unsafe { *location = saved };
    result
}

/// As [`preserving_errno`], for work that opens, reads or writes files.
///
/// Those calls are cancellation points. A thread that `pthread_cancel` was called on would end in
/// them, at a place where the program has none. The request stays pending for the program's next.
pub fn without_cancellation<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(c_int);

    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: this is the state that the thread had, and the C library accepts a null.
            unsafe { pthread_setcancelstate(self.0, ptr::null_mut()) };
        }
    }

    let mut earlier = Restore(0);
    // SAFETY: the pointer is to a live integer.
    unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &raw mut earlier.0) };
    preserving_errno(work)
}
