//! Asks the dynamic linker for libraries.

use std::path::Path;

use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL};

/// The library of this name, if the program has loaded it from anywhere.
pub(crate) fn if_loaded(name: &str) -> Option<Library> {
    // SAFETY: nothing is loaded, so nothing runs.
    unsafe { Library::open(Some(name), RTLD_LAZY | libc::RTLD_NOLOAD) }.ok()
}

/// Loads a libcupti, without offering its symbols to the program.
pub(crate) fn load(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: CUPTI is made to be loaded at this point of a program's start.
    unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_LOCAL) }
}
