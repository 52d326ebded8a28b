//! The functions of libcupti that are used.

use std::{
    ffi::{CStr, c_char, c_void},
    ptr,
};

use libloading::os::unix::Library;

use crate::layout::{argument, result};

/// What a function of CUPTI's returns.
pub(crate) type Status = u32;

pub(crate) type CallCallback = unsafe extern "C" fn(*mut c_void, u32, u32, *const u8);
pub(crate) type LendCallback = unsafe extern "C" fn(*mut *mut u8, *mut usize, *mut usize);
pub(crate) type ReturnCallback = unsafe extern "C" fn(*mut c_void, u32, *mut u8, usize, usize);

/// CUPTI's handle for its one subscriber.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Subscriber(*mut c_void);

/// Declares the functions, by their names in the library.
macro_rules! functions {
    ($($field:ident = $name:ident($($type:ty),*);)*) => {
        /// A libcupti that stays loaded for good.
        pub(crate) struct Cupti {
            $($field: unsafe extern "C" fn($($type),*) -> Status,)*
        }

        impl Cupti {
            pub(crate) fn new(library: Library) -> Result<Self, libloading::Error> {
                // CUPTI leaves threads and exit handlers behind, even if it is of no use.
                let library = Box::leak(Box::new(library));
                // SAFETY: each function is given its type from `cupti.h`.
                unsafe { Ok(Self { $($field: *library.get(stringify!($name).as_bytes())?,)* }) }
            }
        }
    };
}

functions! {
    get_version = cuptiGetVersion(*mut u32);
    get_result_string = cuptiGetResultString(Status, *mut *const c_char);
    get_callback_name = cuptiGetCallbackName(u32, u32, *mut *const c_char);
    subscribe = cuptiSubscribe(*mut Subscriber, CallCallback, *mut c_void);
    unsubscribe = cuptiUnsubscribe(Subscriber);
    enable_callback = cuptiEnableCallback(u32, Subscriber, u32, u32);
    register_clock = cuptiActivityRegisterTimestampCallback(extern "C" fn() -> u64);
    register_buffers = cuptiActivityRegisterCallbacks(LendCallback, ReturnCallback);
    enable = cuptiActivityEnable(u32);
    disable = cuptiActivityDisable(u32);
    flush_all = cuptiActivityFlushAll(u32);
    get_next_record = cuptiActivityGetNextRecord(*mut u8, usize, *mut *const u8);
    get_dropped = cuptiActivityGetNumDroppedRecords(*mut c_void, u32, *mut usize);
}

fn checked(status: Status) -> Result<(), Status> {
    if status == result::SUCCESS { Ok(()) } else { Err(status) }
}

/// The text that `get` points to, which CUPTI keeps for good.
fn constant_text(get: impl FnOnce(*mut *const c_char) -> Status) -> Option<&'static str> {
    let mut text = ptr::null();
    checked(get(&raw mut text)).ok()?;
    // SAFETY: it is null or one of the library's constants, and the library is never unloaded.
    unsafe { text.as_ref().and_then(|text| CStr::from_ptr(text).to_str().ok()) }
}

impl Cupti {
    pub(crate) fn version(&self) -> Result<u32, Status> {
        let mut version = 0;
        // SAFETY: the pointer is to a live integer.
        checked(unsafe { (self.get_version)(&raw mut version) }).map(|()| version)
    }

    /// Such as `CUPTI_ERROR_UNKNOWN`.
    pub(crate) fn status_name(&self, status: Status) -> String {
        // SAFETY: the pointer is to a live one.
        let name = constant_text(|text| unsafe { (self.get_result_string)(status, text) });
        name.map_or_else(|| format!("error {status}"), String::from)
    }

    /// The names of the driver's functions, in the order of their callbacks' IDs.
    pub(crate) fn callback_names(&self) -> impl Iterator<Item = &'static str> {
        (0..u16::MAX.into()).map_while(|id| {
            // SAFETY: the pointer is to a live one.
            constant_text(|text| unsafe {
                (self.get_callback_name)(argument::DRIVER_DOMAIN, id, text)
            })
        })
    }

    pub(crate) fn subscribe(&self, callback: CallCallback) -> Result<Subscriber, Status> {
        let mut subscriber = Subscriber(ptr::null_mut());
        // SAFETY: the pointer is to a live handle, and the callback needs no data.
        checked(unsafe { (self.subscribe)(&raw mut subscriber, callback, ptr::null_mut()) })?;
        Ok(subscriber)
    }

    pub(crate) fn unsubscribe(&self, subscriber: Subscriber) {
        // SAFETY: only `subscribe` makes such a handle.
        unsafe { (self.unsubscribe)(subscriber) };
    }

    pub(crate) fn enable_callback(&self, subscriber: Subscriber, id: u32) -> Result<(), Status> {
        // SAFETY: only `subscribe` makes such a handle.
        checked(unsafe { (self.enable_callback)(1, subscriber, argument::DRIVER_DOMAIN, id) })
    }

    pub(crate) fn register_clock(&self, now_ns: extern "C" fn() -> u64) -> Result<(), Status> {
        // SAFETY: the agent is never unloaded.
        checked(unsafe { (self.register_clock)(now_ns) })
    }

    pub(crate) fn register_buffers(
        &self,
        lend: LendCallback,
        take_back: ReturnCallback,
    ) -> Result<(), Status> {
        // SAFETY: the agent is never unloaded.
        checked(unsafe { (self.register_buffers)(lend, take_back) })
    }

    pub(crate) fn enable(&self, kind: u32) -> Result<(), Status> {
        // SAFETY: it takes no pointer.
        checked(unsafe { (self.enable)(kind) })
    }

    pub(crate) fn disable(&self, kind: u32) {
        // SAFETY: it takes no pointer.
        unsafe { (self.disable)(kind) };
    }

    /// Has CUPTI return the buffers in which every command is over. It does not wait for a device.
    pub(crate) fn flush_finished(&self) {
        // SAFETY: it takes no pointer.
        unsafe { (self.flush_all)(0) };
    }

    /// Has CUPTI return every buffer. Commands that are not over then have no times.
    pub(crate) fn flush_everything(&self) -> Result<(), Status> {
        // SAFETY: it takes no pointer.
        checked(unsafe { (self.flush_all)(argument::FORCED_FLUSH) })
    }

    /// Moves `record` on to the next in a buffer, or from null to the first.
    ///
    /// # Safety
    ///
    /// CUPTI has just returned that buffer, with `length` valid bytes.
    pub(crate) unsafe fn next_record(
        &self,
        buffer: *mut u8,
        length: usize,
        record: &mut *const u8,
    ) -> Result<(), Status> {
        // SAFETY: the caller's promise.
        checked(unsafe { (self.get_next_record)(buffer, length, record) })
    }

    /// How many records were dropped since this was last asked.
    pub(crate) fn take_dropped(&self) -> u64 {
        let mut dropped = 0;
        // SAFETY: a null context stands for all of them, and the pointer is to a live integer.
        unsafe { (self.get_dropped)(ptr::null_mut(), 0, &raw mut dropped) };
        dropped as u64
    }
}
