//! The symbols that loaders, CUDA, NVTX and the dynamic linker look for.
#![allow(non_snake_case)]

use std::{
    cell::Cell,
    env,
    ffi::{CStr, c_char, c_int, c_void},
    fs::File,
    panic, ptr,
};

use crosscut_guest::{catching_panics, without_cancellation};
use crosscut_journal::Journal;
use crosscut_timer::wrappers::{self, JumpBuffer, Routine};
use libc::{pthread_attr_t, pthread_t, sighandler_t, sigset_t, stack_t, ucontext_t};

const CL_INVALID_PLATFORM: i32 = -32;
const CL_PLATFORM_NOT_FOUND_KHR: i32 = -1001;

/// Exports each function as a plain call of another.
macro_rules! forward {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty = $call:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            // SAFETY: what is called has the contract of the function of this name.
            unsafe { $call }
        }
    )*};
}

forward! {
    fn clGetLayerInfo(name: u32, size: usize, value: *mut c_void, needed: *mut usize) -> i32
        = crosscut_layer::layer_info(name, size, value, needed);
    fn clInitLayer(entries: u32, beneath: *const c_void, entries_out: *mut u32, table_out: *mut *const c_void) -> i32
        = crosscut_layer::init_layer(entries, beneath, entries_out, table_out);
    fn clInitLayerWithProperties(entries: u32, beneath: *const c_void, entries_out: *mut u32,
        table_out: *mut *const c_void, _properties: *const u64) -> i32
        = crosscut_layer::init_layer(entries, beneath, entries_out, table_out);

    fn InitializeInjectionNvtx2(get_table: crosscut_nvtx::GetExportTable) -> c_int
        = crosscut_nvtx::initialize(get_table).into();
    fn InitializeInjectionNvtxExtension(module: *const crosscut_nvtx::ExtensionModule) -> c_int
        = crosscut_nvtx::initialize_extension(module).into();

    fn pthread_create(thread: *mut pthread_t, attributes: *const pthread_attr_t, routine: Routine, argument: *mut c_void) -> c_int
        = wrappers::pthread_create(thread, attributes, routine, argument);
    fn sigaction(number: c_int, new: *const libc::sigaction, old: *mut libc::sigaction) -> c_int
        = wrappers::sigaction(number, new, old);
    fn signal(number: c_int, handler: sighandler_t) -> sighandler_t = wrappers::signal(number, handler);
    fn __sysv_signal(number: c_int, handler: sighandler_t) -> sighandler_t = wrappers::__sysv_signal(number, handler);
    fn pthread_sigmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int = wrappers::pthread_sigmask(how, new, old);
    fn sigprocmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int = wrappers::sigprocmask(how, new, old);
    fn sigaltstack(new: *const stack_t, old: *mut stack_t) -> c_int = wrappers::sigaltstack(new, old);
    fn siglongjmp(buffer: *const JumpBuffer, value: c_int) -> ! = wrappers::siglongjmp(buffer, value);
    fn longjmp(buffer: *const JumpBuffer, value: c_int) -> ! = wrappers::siglongjmp(buffer, value);
    fn __longjmp_chk(buffer: *const JumpBuffer, value: c_int) -> ! = wrappers::__longjmp_chk(buffer, value);
    fn setcontext(new: *const ucontext_t) -> c_int = wrappers::setcontext(new);
}

/// CUDA's driver calls this during the first `cuInit`. On 0 it would unload the agent.
#[unsafe(no_mangle)]
extern "C" fn InitializeInjection() -> c_int {
    crosscut_cuda::initialize();
    1
}

/// There is nothing to undo, and programs still call OpenCL from later exit handlers.
#[unsafe(no_mangle)]
extern "C" fn clDeinitLayer() -> i32 {
    0
}

thread_local! {
    /// Only ocl-icd asks a driver for `clGetPlatformInfo` by name. It knows layers, and it chooses
    /// drivers by rules of its own, so wrapping would open some that the user had left out.
    static IS_OCL_ICD: Cell<bool> = const { Cell::new(false) };
}

/// A loader's first call to a driver. Where the agent is preloaded, it is also the program's own
/// call of the loader's function, which is passed on.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    type Find = unsafe extern "C" fn(*const c_char) -> *mut c_void;
    // SAFETY: the name is null or a string, and any library's function of this name has this type.
    unsafe {
        match name.as_ref().map(|name| CStr::from_ptr(name).to_bytes()) {
            Some(b"clIcdGetPlatformIDsKHR") => list_no_platforms as *mut c_void,
            Some(b"clGetPlatformInfo") => {
                IS_OCL_ICD.set(true);
                describe_no_platform as *mut c_void
            }
            Some(for_drivers) if for_drivers.starts_with(b"clIcd") => ptr::null_mut(),
            _ => {
                let loaders =
                    libc::dlsym(libc::RTLD_NEXT, c"clGetExtensionFunctionAddress".as_ptr());
                std::mem::transmute::<*mut c_void, Option<Find>>(loaders)
                    .map_or(ptr::null_mut(), |find| find(name))
            }
        }
    }
}

extern "C" fn list_no_platforms(
    _room: u32,
    _platforms: *mut c_void,
    count: Option<&mut u32>,
) -> i32 {
    if !IS_OCL_ICD.take() {
        catching_panics(crosscut_layer::wrap_drivers);
    }
    count.into_iter().for_each(|count| *count = 0);
    CL_PLATFORM_NOT_FOUND_KHR
}

extern "C" fn describe_no_platform() -> i32 {
    CL_INVALID_PLATFORM
}

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    // This is the hook of the agent's own copy of the standard library, not a Rust program's.
    // Hooks catch their panics, so the trace tells of them, and the program's output does not.
    panic::set_hook(Box::new(|_| _ = crosscut_journal::current().map(Journal::note_panic)));
    catching_panics(|| without_cancellation(start_timers));
}

fn start_timers() {
    let Some(buffer) = env::var_os(crosscut_timer::BUFFER_VARIABLE) else { return };
    // A program that drops LD_PRELOAD can still load the agent later, but then nothing is wrapped.
    let is_preloaded = env::var_os("LD_PRELOAD").is_some();
    if is_preloaded && let Ok(buffer) = File::options().read(true).write(true).open(buffer) {
        crosscut_timer::start(&buffer);
    }
}
