//! Loading a copy of libpapi that shares nothing with the rest of the process.

use std::ffi::OsStr;

use super::api::{Api, failed};
use crate::Error;

/// What a thread must call before it enters a private copy.
pub(super) type Prepare = Box<dyn Fn() + Send + Sync>;

/// Loads libpapi in a new link-map namespace, with its own C library and environment.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(super) fn load(variable: &str, value: Option<&OsStr>) -> Result<(Api, Prepare), Error> {
    use std::ffi::{CString, c_char};
    use std::os::unix::ffi::OsStrExt;

    let library = super::api::find(|name| {
        let name = CString::new(name.as_bytes()).map_err(failed)?;
        // SAFETY: the name is a C string, and so is the message if there is one.
        unsafe {
            let handle = libc::dlmopen(libc::LM_ID_NEWLM, name.as_ptr(), libc::RTLD_LAZY);
            if handle.is_null() {
                return Err(failed(crate::raw::from_pointer(libc::dlerror()).unwrap_or_default()));
            }
            Ok(libloading::Library::from(libloading::os::unix::Library::from_raw(handle)))
        }
    })?;

    let others = std::env::vars_os().filter(|(name, _)| name != variable);
    let entries = others.chain(value.map(|value| (variable.into(), value.into())));
    let entries = entries.filter_map(|(name, value)| {
        CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()).ok()
    });
    let environment: Vec<_> =
        entries.map(CString::into_raw).chain([std::ptr::null_mut()]).collect();

    type UseLocale = unsafe extern "C" fn(libc::locale_t) -> libc::locale_t;
    // SAFETY: these are the C library's own types, and nothing runs in the new copy yet. Its
    // `environ` would otherwise point to an array that the program's next `setenv` may free.
    let use_locale = unsafe {
        **library.get::<*mut *mut *mut c_char>(b"environ").map_err(failed)? =
            environment.leak().as_mut_ptr();
        *library.get::<UseLocale>(b"uselocale").map_err(failed)?
    };
    // The new C library never sees a thread start, so its `isspace` would follow a null pointer.
    let prepare = move || {
        // SAFETY: -1 is `LC_GLOBAL_LOCALE`, and the library is never unloaded.
        unsafe { use_locale(-1_isize as libc::locale_t) };
    };
    Ok((Api::resolve(library)?, Box::new(prepare)))
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(super) fn load(_: &str, _: Option<&OsStr>) -> Result<(Api, Prepare), Error> {
    Err(failed("a private copy needs the GNU C library"))
}
