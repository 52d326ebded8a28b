//! The table of libpapi's functions.

use std::ffi::{OsStr, c_char, c_int, c_longlong, c_ulong};

use crate::Error;
use crate::raw::{EventInfoBuffer, PAPI_option_t};

const VARIABLE: &str = "CROSSCUT_PAPI_LIBRARY";

/// The unversioned name comes first, because it follows the user's choice of module or prefix.
const NAMES: [&str; 7] = [
    "libpapi.so",
    "libpapi.so.7.3",
    "libpapi.so.7.2",
    "libpapi.so.7.1",
    "libpapi.so.7.0",
    "libpapi.so.6.0",
    "libpapi.so.5",
];

macro_rules! api {
    ($(fn $name:ident($($argument:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Api {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl Api {
            /// Takes the functions from `library`, which then stays loaded for good.
            pub(super) fn resolve(library: libloading::Library) -> Result<Self, Error> {
                // SAFETY: these are the signatures in papi.h, and the library is never unloaded.
                let api = unsafe {
                    Self { $($name: *library.get(stringify!($name).as_bytes()).map_err(failed)?,)* }
                };
                std::mem::forget(library);
                Ok(api)
            }

            #[cfg(feature = "linked")]
            pub(super) fn shared() -> Result<Self, Error> {
                // SAFETY: only the Rust names of the pointed-to types differ, and the tests of
                // this feature compare those types field by field.
                unsafe {
                    Ok(Self { $($name: std::mem::transmute::<
                        *const (),
                        unsafe extern "C" fn($($argument),*) -> $result,
                    >(papi_sys::$name as *const ()),)* })
                }
            }
        }
    };
}

api! {
    fn PAPI_add_event(c_int, c_int) -> c_int;
    fn PAPI_assign_eventset_component(c_int, c_int) -> c_int;
    fn PAPI_cleanup_eventset(c_int) -> c_int;
    fn PAPI_create_eventset(*mut c_int) -> c_int;
    fn PAPI_destroy_eventset(*mut c_int) -> c_int;
    fn PAPI_enum_cmp_event(*mut c_int, c_int, c_int) -> c_int;
    fn PAPI_enum_event(*mut c_int, c_int) -> c_int;
    fn PAPI_event_name_to_code(*const c_char, *mut c_int) -> c_int;
    fn PAPI_get_cmp_opt(c_int, *mut PAPI_option_t, c_int) -> c_int;
    fn PAPI_get_event_info(c_int, *mut EventInfoBuffer) -> c_int;
    fn PAPI_get_opt(c_int, *mut PAPI_option_t) -> c_int;
    fn PAPI_library_init(c_int) -> c_int;
    fn PAPI_num_components() -> c_int;
    fn PAPI_num_events(c_int) -> c_int;
    fn PAPI_read(c_int, *mut c_longlong) -> c_int;
    fn PAPI_register_thread() -> c_int;
    fn PAPI_reset(c_int) -> c_int;
    fn PAPI_set_opt(c_int, *mut PAPI_option_t) -> c_int;
    fn PAPI_start(c_int) -> c_int;
    fn PAPI_state(c_int, *mut c_int) -> c_int;
    fn PAPI_stop(c_int, *mut c_longlong) -> c_int;
    fn PAPI_strerror(c_int) -> *mut c_char;
    fn PAPI_thread_init(unsafe extern "C" fn() -> c_ulong) -> c_int;
    fn PAPI_unregister_thread() -> c_int;
}

#[cfg(not(feature = "linked"))]
impl Api {
    pub(super) fn shared() -> Result<Self, Error> {
        // SAFETY: loading libpapi runs no code that could harm the process.
        Self::resolve(find(|name| unsafe { libloading::Library::new(name) }.map_err(failed))?)
    }
}

/// Opens the library that the environment names, or else the first that the system finds.
pub(super) fn find<T>(open: impl Fn(&OsStr) -> Result<T, Error>) -> Result<T, Error> {
    match std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        Some(path) => open(&path),
        None => {
            let [first, others @ ..] = NAMES.map(OsStr::new);
            open(first).or_else(|error| others.iter().find_map(|name| open(name).ok()).ok_or(error))
        }
    }
}

pub(super) fn failed(reason: impl ToString) -> Error {
    Error::NotLoaded { reason: reason.to_string() }
}
