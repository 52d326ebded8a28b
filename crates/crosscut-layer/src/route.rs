//! Gets the hooks between the program and its drivers, so that each call meets them once.
//!
//! There are two routes, and the recorder sets up both, since it cannot know the program's loader:
//!
//! - A loader that knows *layers* calls [`init_layer`], and gets a table of hooks to call in place
//!   of its own.
//! - One that does not is given the agent as a driver without platforms. Asked for those, it calls
//!   [`wrap_drivers`], which opens the real drivers and writes the hooks into their tables.

use std::{
    ffi::{c_char, c_void},
    mem::{MaybeUninit, offset_of},
    ptr, slice,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use crosscut_capture::note;
use crosscut_guest::catching_panics;
use crosscut_journal::Record;
use libloading::Library;

use crate::{
    cl::*,
    dispatch::{BENEATH, WRAPPED, Wrapped, wrapped},
    hooks, lists, notices,
    vendors::installed_drivers,
};

/// Keeps `value` for good, and in sight of a leak checker, which would otherwise fail the program.
fn keep<T>(value: T) -> &'static T {
    static KEPT: std::sync::Mutex<Vec<usize>> = std::sync::Mutex::new(Vec::new());
    let value = Box::leak(Box::new(value));
    let _ = KEPT.try_lock().map(|mut kept| kept.push(ptr::from_ref(value).addr()));
    value
}

/// `clGetLayerInfo`.
///
/// # Safety
///
/// As that function's.
pub unsafe fn layer_info(name: u32, size: usize, value: *mut c_void, needed: *mut usize) -> i32 {
    let bytes: &[u8] = match name {
        CL_LAYER_API_VERSION => &CL_LAYER_API_VERSION_100.to_ne_bytes(),
        CL_LAYER_NAME => b"Crosscut\0",
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: these are the caller's own.
    unsafe { answer(bytes, size, value, needed) }
}

/// `clInitLayer`.
///
/// # Safety
///
/// As that function's.
pub unsafe fn init_layer(
    entries: u32,
    beneath: *const c_void,
    entries_out: *mut u32,
    table_out: *mut *const c_void,
) -> i32 {
    if beneath.is_null() || entries_out.is_null() || table_out.is_null() {
        return CL_INVALID_VALUE;
    }
    let entries = Dispatch::ENTRIES.min(entries as usize);
    // SAFETY: the loader's table has at least that many entries.
    let mut table = unsafe { copy(beneath.cast(), entries) };
    catching_panics(|| lists::restore("OPENCL_LAYERS"));
    if crosscut_journal::current().is_some() {
        BENEATH.get_or_init(|| table);
        table.clGetPlatformIDs.inspect(|&function| keep_loaded(function as *const c_void));
        hooks::install(&mut table);
        hooks::install_for_layer(&mut table);
        note(&Record::Intercepting);
    }
    // SAFETY: neither pointer is null, and the table is never freed.
    unsafe {
        *entries_out = entries as u32;
        *table_out = ptr::from_ref(keep(table)).cast();
    }
    CL_SUCCESS
}

/// The layer calls the loader until the process ends, so the program's `dlclose` must not unmap it.
fn keep_loaded(code: *const c_void) {
    let mut library = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` fills it in when it succeeds, and with these flags `dlopen` runs no code.
    unsafe {
        if libc::dladdr(code, library.as_mut_ptr()) != 0 {
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            libc::dlopen(library.assume_init().dli_fname, flags);
        }
    }
}

/// Opens the drivers that the loader is about to, and puts the hooks in their tables.
pub fn wrap_drivers() {
    // This library is among the drivers, and so is asked for its platforms again.
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    if HAS_BEGUN.swap(true, Relaxed) || crosscut_journal::current().is_none() {
        return;
    }
    lists::restore("OCL_ICD_FILENAMES");
    for path in installed_drivers() {
        // SAFETY: the loader runs the same libraries' initialisers next.
        let Ok(library) = (unsafe { Library::new(&path) }) else { continue };
        for platform in platforms(keep(library)).unwrap_or_default() {
            match wrap(platform) {
                Some(()) => note(&Record::Intercepting),
                None => note(&notices::untraced_driver(&path).into()),
            }
        }
    }
}

fn platforms(driver: &Library) -> Option<Vec<Handle>> {
    type List = unsafe extern "C" fn(u32, *mut Handle, *mut u32) -> i32;
    type Find = unsafe extern "C" fn(*const c_char) -> Option<List>;
    let (mut platforms, mut count) = (vec![Handle::NULL; WRAPPED.len()], 0);
    // SAFETY: `cl_khr_icd` gives these their types, and the driver lists no more than it is told.
    let status = unsafe {
        let find = driver.get::<Find>(b"clGetExtensionFunctionAddress").ok()?;
        let list = find(c"clIcdGetPlatformIDsKHR".as_ptr())?;
        list(0, ptr::null_mut(), &raw mut count);
        count = count.min(WRAPPED.len() as u32);
        list(count, platforms.as_mut_ptr(), ptr::null_mut())
    };
    platforms.truncate(count as usize);
    (status == CL_SUCCESS).then_some(platforms)
}

fn wrap(platform: Handle) -> Option<()> {
    let table = platform.table();
    if wrapped().any(|driver| driver.table == table as usize) {
        return Some(());
    }
    // A table ends with the last function of the version that its driver was written for.
    let first_of_1_1 = offset_of!(Dispatch, clSetEventCallback);
    // SAFETY: every driver has the entries of OpenCL 1.0.
    let bytes = match unsafe { copy(table, first_of_1_1 / size_of::<usize>()) }.version(platform)? {
        (1, 0) => first_of_1_1,
        (1, 1) => offset_of!(Dispatch, clCreateSubDevices),
        (1, _) => offset_of!(Dispatch, clEnqueueAcquireEGLObjectsKHR),
        (2, 0) => offset_of!(Dispatch, clCloneKernel),
        (2, _) => offset_of!(Dispatch, clSetProgramReleaseCallback),
        _ => size_of::<Dispatch>(),
    };
    let entries = bytes / size_of::<usize>();
    // SAFETY: the driver has that many entries.
    let original = unsafe { copy(table, entries) };
    let free = WRAPPED.iter().find(|slot| slot.get().is_none())?;
    let mut hooked = original;
    hooks::install(&mut hooked);
    // SAFETY: each hook has the type of the entry that it replaces.
    unsafe {
        overwrite(
            free.get_or_init(|| Wrapped { table: table as usize, entries, original }),
            &hooked,
        )
    }
}

/// # Safety
///
/// `table` must have `entries` entries, which must be no more than a [`Dispatch`] has.
unsafe fn copy(table: *const Dispatch, entries: usize) -> Dispatch {
    let mut copy = Dispatch::EMPTY;
    // SAFETY: both have that many.
    unsafe { (&raw mut copy).cast::<usize>().copy_from_nonoverlapping(table.cast(), entries) };
    copy
}

/// # Safety
///
/// The entries of `with` must be fit to stand for the driver's own.
unsafe fn overwrite(driver: &Wrapped, with: &Dispatch) -> Option<()> {
    // SAFETY: the table has that many entries and its driver is never unloaded. Its pages are often
    // read-only, and they stay writable because they may also hold the driver's variables.
    unsafe {
        let start = driver.table & !(libc::sysconf(libc::_SC_PAGESIZE) as usize - 1);
        let length = driver.table - start + driver.entries * size_of::<usize>();
        (libc::mprotect(start as Opaque, length, libc::PROT_READ | libc::PROT_WRITE) == 0)
            .then_some(())?;
        let slots = slice::from_raw_parts(driver.table as *const AtomicUsize, driver.entries);
        let entries = slice::from_raw_parts(ptr::from_ref(with).cast::<usize>(), driver.entries);
        slots.iter().zip(entries).for_each(|(slot, entry)| slot.store(*entry, Relaxed));
    }
    Some(())
}
