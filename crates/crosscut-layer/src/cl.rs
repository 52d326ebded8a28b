//! Calls the next layer or the driver.

mod generated;

use std::{ffi::c_void, ptr};

pub(crate) use generated::*;

/// A pointer that the layer only passes on.
pub(crate) type Opaque = *mut c_void;

/// Any OpenCL object. One only ever comes from the program or a driver, so giving it to a driver
/// is as sound as the program's own calls are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Handle(Opaque);

// SAFETY: OpenCL objects may be used from any thread.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub(crate) const NULL: Self = Self(ptr::null_mut());

    /// The driver's table, with which every object begins.
    pub(crate) fn table(self) -> *mut Dispatch {
        // SAFETY: a loader has just made the same read to find the hook that is asking.
        unsafe { self.0.cast::<*mut Dispatch>().as_ref() }.copied().unwrap_or(ptr::null_mut())
    }
}

/// The events that a command is to wait for, as the program gave them.
#[derive(Clone, Copy)]
pub(crate) struct WaitList(*const Handle, u32);

impl WaitList {
    pub(crate) const EMPTY: Self = Self(ptr::null(), 0);

    /// # Safety
    ///
    /// These must be the arguments of a call that is under way, and [`events`](Self::events) must
    /// be used only once the driver has accepted that call.
    pub(crate) unsafe fn new(count: u32, events: *const Handle) -> Self {
        Self(events, count)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0.is_null() || self.1 == 0
    }

    pub(crate) fn events(&self) -> &[Handle] {
        // SAFETY: the driver has read as many there.
        unsafe { list(self.0, self.1 as usize) }
    }
}

/// What a call gives when the table has no such function.
pub(crate) trait Missing {
    const RESULT: Self;
}

impl Missing for i32 {
    const RESULT: Self = CL_INVALID_VALUE;
}

impl Missing for () {
    const RESULT: Self = ();
}

impl Missing for Handle {
    const RESULT: Self = Self::NULL;
}

impl Missing for Opaque {
    const RESULT: Self = ptr::null_mut();
}

/// Calls an entry of a [`Dispatch`].
macro_rules! call {
    ($table:expr, $function:ident($($argument:expr),* $(,)?)) => {
        match $table.$function {
            Some(function) => function($($argument),*),
            None => $crate::cl::Missing::RESULT,
        }
    };
}

/// The shape of every `clGet…Info` that takes one object.
pub(crate) type Getter =
    Option<unsafe extern "C" fn(Handle, u32, usize, Opaque, *mut usize) -> i32>;

/// A type for which any bytes are a value.
pub(crate) trait Plain: Copy {
    const ZERO: Self;
}

macro_rules! plain {
    ($($type:ty = $zero:expr),*) => { $(impl Plain for $type { const ZERO: Self = $zero; })* };
}
plain!(i32 = 0, u64 = 0, usize = 0, [u8; 16] = [0; 16], Handle = Handle::NULL);

/// Asks for a value of fixed size.
#[inline]
pub(crate) fn info<T: Plain>(get: Getter, object: Handle, name: u32) -> Option<T> {
    let mut value = T::ZERO;
    // SAFETY: the driver writes at most the size that it is told.
    let status =
        unsafe { get?(object, name, size_of::<T>(), (&raw mut value).cast(), ptr::null_mut()) };
    (status == CL_SUCCESS).then_some(value)
}

/// Asks for text.
pub(crate) fn text(get: Getter, object: Handle, name: u32) -> Option<String> {
    let get = get?;
    // SAFETY: `read_text` gives room of the size that it states.
    read_text(|size, value, needed| unsafe { get(object, name, size, value, needed) })
}

fn read_text(get: impl Fn(usize, Opaque, *mut usize) -> i32) -> Option<String> {
    let mut size = 0;
    (get(0, ptr::null_mut(), &raw mut size) == CL_SUCCESS).then_some(())?;
    let mut bytes = vec![0u8; size];
    (get(size, bytes.as_mut_ptr().cast(), ptr::null_mut()) == CL_SUCCESS).then_some(())?;
    Some(String::from_utf8_lossy(&bytes).trim_end_matches('\0').trim().to_owned())
}

/// Answers a `clGet…Info` call with `bytes`.
///
/// # Safety
///
/// The last three arguments must be as the caller of that function gave them.
pub(crate) unsafe fn answer(bytes: &[u8], size: usize, value: Opaque, needed: *mut usize) -> i32 {
    if !value.is_null() && size < bytes.len() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: each pointer is null or has the room that was just checked.
    unsafe {
        if !value.is_null() {
            value.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        if let Some(needed) = needed.as_mut() {
            *needed = bytes.len();
        }
    }
    CL_SUCCESS
}

impl Dispatch {
    pub(crate) const ENTRIES: usize = size_of::<Self>() / size_of::<usize>();
    // SAFETY: every entry is an `Option` of a function, for which zero is `None`.
    pub(crate) const EMPTY: Self = unsafe { std::mem::zeroed() };

    pub(crate) fn retain_event(&self, event: Handle) {
        // SAFETY: see `Handle`.
        let _: i32 = unsafe { call!(self, clRetainEvent(event)) };
    }

    /// This may run the program's destructor callbacks, and so come back into the layer.
    pub(crate) fn release_event(&self, event: Handle) {
        // SAFETY: see `Handle`.
        let _: i32 = unsafe { call!(self, clReleaseEvent(event)) };
    }

    pub(crate) fn argument_text(&self, kernel: Handle, index: u32, name: u32) -> Option<String> {
        // SAFETY: `read_text` gives room of the size that it states.
        read_text(|size, value, needed| unsafe {
            call!(self, clGetKernelArgInfo(kernel, index, name, size, value, needed))
        })
    }

    /// The first 64 devices of a platform, and then nulls.
    pub(crate) fn devices(&self, platform: Handle) -> [Handle; 64] {
        let (mut devices, all) = ([Handle::NULL; 64], u32::MAX.into());
        // SAFETY: the driver writes at most as many as it is told.
        let _: i32 = unsafe {
            call!(self, clGetDeviceIDs(platform, all, 64, devices.as_mut_ptr(), ptr::null_mut()))
        };
        devices
    }

    /// The version of OpenCL that a platform implements, as in `(1, 2)`.
    pub(crate) fn version(&self, platform: Handle) -> Option<(u32, u32)> {
        let text = text(self.clGetPlatformInfo, platform, CL_PLATFORM_VERSION)?;
        let (major, minor) = text.split(' ').nth(1)?.split_once('.')?;
        major.parse().ok().zip(minor.parse().ok())
    }
}

/// Has the C library run `handler` when the process exits.
pub(crate) fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the agent is never unloaded, so the handler stays valid.
    unsafe { libc::atexit(handler) };
}

/// # Safety
///
/// `start` must be null or point to `count` values.
pub(crate) unsafe fn list<'a, T>(start: *const T, count: usize) -> &'a [T] {
    if start.is_null() || count == 0 {
        return &[];
    }
    // SAFETY: it is not null, and the caller vouches for the rest.
    unsafe { std::slice::from_raw_parts(start, count) }
}
