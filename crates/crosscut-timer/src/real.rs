//! The C library's own functions, beneath the wrappers.

use std::{
    ffi::{CStr, c_int, c_void},
    mem, ptr,
    sync::atomic::{AtomicPtr, Ordering::Relaxed},
};

use libc::{pthread_attr_t, pthread_t, sighandler_t, sigset_t, stack_t, ucontext_t};

use crate::wrappers::{JumpBuffer, Routine};

/// Declares each function as the next library in the search order defines it, and `find_all`.
macro_rules! real {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        struct Addresses {
            $($name: AtomicPtr<c_void>,)*
        }

        static FOUND: Addresses = Addresses { $($name: AtomicPtr::new(ptr::null_mut()),)* };

        /// Looks them all up now, which must not happen later in one of the program's signal
        /// handlers, or on a small stack.
        pub(crate) fn find_all() {
            $(find(&FOUND.$name, concat!(stringify!($name), "\0"));)*
        }

        $(pub(crate) unsafe fn $name($($parameter: $type),*) -> $result {
            type Function = unsafe extern "C" fn($($type),*) -> $result;
            let address = find(&FOUND.$name, concat!(stringify!($name), "\0"));
            // SAFETY: the C library has that function with this type, and the caller keeps its contract.
            unsafe { mem::transmute::<*mut c_void, Function>(address)($($parameter),*) }
        })*
    };
}

real! {
    fn pthread_create(thread: *mut pthread_t, attributes: *const pthread_attr_t, routine: Routine, argument: *mut c_void) -> c_int;
    fn sigaction(number: c_int, new: *const libc::sigaction, old: *mut libc::sigaction) -> c_int;
    fn signal(number: c_int, handler: sighandler_t) -> sighandler_t;
    fn __sysv_signal(number: c_int, handler: sighandler_t) -> sighandler_t;
    fn sigaltstack(new: *const stack_t, old: *mut stack_t) -> c_int;
    fn pthread_sigmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int;
    fn sigprocmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int;
    fn siglongjmp(buffer: *const JumpBuffer, value: c_int) -> !;
    fn __longjmp_chk(buffer: *const JumpBuffer, value: c_int) -> !;
    fn setcontext(new: *const ucontext_t) -> c_int;
}

/// `name` ends in a zero.
fn find(known: &AtomicPtr<c_void>, name: &str) -> *mut c_void {
    if known.load(Relaxed).is_null() {
        let name = CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default();
        // SAFETY: the name is a C string.
        known.store(unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) }, Relaxed);
    }
    known.load(Relaxed)
}
