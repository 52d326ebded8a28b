//! Reads what the program passes to describe an event.

use std::{
    borrow::Cow,
    ffi::{CStr, c_char},
    ptr,
};

use widestring::U32CStr;

use crate::{payloads::Payloads, registered::Registered};

/// `NVTX_PAYLOAD_TYPE_EXT`: the payload points to those of the extension.
const EXTENDED_PAYLOAD: u32 = 0xDFBD_0009;

/// `nvtxEventAttributes_t`, up to version 3.
#[repr(C)]
pub(crate) struct Attributes {
    version: u16,
    size: u16,
    category: u32,
    colour: [u32; 2],
    payload_type: u32,
    /// Reserved, other than with an extended payload.
    payload_count: u32,
    payload: [u8; 8],
    message_type: i32,
    message: *const (),
}

/// A mark or the beginning of a range.
#[derive(Default)]
pub(crate) struct Event<'a> {
    pub(crate) text: Cow<'a, [u8]>,
    pub(crate) registered: Option<&'static Registered>,
    pub(crate) category: u32,
    payload: (u32, [u8; 8]),
    pub(crate) extended: Payloads<'a>,
}

impl<'a> Event<'a> {
    pub(crate) fn named(name: &'a str) -> Self {
        Self { text: name.as_bytes().into(), ..Self::default() }
    }

    pub(crate) fn of_payloads(extended: Payloads<'a>) -> Self {
        Self { extended, ..Self::default() }
    }

    pub(crate) fn name(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.text)
    }

    /// `None` unless the payload is a number. Other types are pointers.
    pub(crate) fn payload(&self) -> Option<impl FnOnce() -> String + use<>> {
        let (kind @ 1..=6, wide @ [a, b, c, d, ..]) = self.payload else { return None };
        Some(move || match kind {
            1 => u64::from_ne_bytes(wide).to_string(),
            2 => i64::from_ne_bytes(wide).to_string(),
            3 => f64::from_ne_bytes(wide).to_string(),
            4 => u32::from_ne_bytes([a, b, c, d]).to_string(),
            5 => i32::from_ne_bytes([a, b, c, d]).to_string(),
            _ => f32::from_ne_bytes([a, b, c, d]).to_string(),
        })
    }
}

/// What NVTX's `A`, `W` and `Ex` functions take a pointer to.
pub(crate) trait Form {
    /// # Safety
    ///
    /// `this` must not be null, and must be as NVTX requires for as long as the result lives.
    unsafe fn read_given<'a>(this: *const Self) -> Event<'a>;

    /// # Safety
    ///
    /// As `read_given`, but it may be null.
    #[inline]
    unsafe fn read<'a>(this: *const Self) -> Event<'a> {
        // SAFETY: the caller vouches for the rest.
        if this.is_null() { Event::default() } else { unsafe { Self::read_given(this) } }
    }
}

impl Form for c_char {
    #[inline]
    unsafe fn read_given<'a>(this: *const Self) -> Event<'a> {
        // SAFETY: the caller vouches for it.
        Event { text: unsafe { CStr::from_ptr(this) }.to_bytes().into(), ..Event::default() }
    }
}

/// `wchar_t`, which is UTF-32 on Linux.
impl Form for u32 {
    unsafe fn read_given<'a>(this: *const Self) -> Event<'a> {
        // SAFETY: the caller vouches for it.
        let text = unsafe { U32CStr::from_ptr_str(this) };
        Event { text: text.to_string_lossy().into_bytes().into(), ..Event::default() }
    }
}

impl Form for Attributes {
    #[inline]
    unsafe fn read_given<'a>(this: *const Self) -> Event<'a> {
        // SAFETY: every version has the fields above, and the type says what the message points to.
        unsafe {
            let Self { category, payload_type, payload, message_type, message, .. } = *this;
            let named = match (message_type, message.cast::<Registered>()) {
                (1, _) => c_char::read(message.cast()),
                (2, _) => u32::read(message.cast()),
                (3, handle) if !handle.is_null() => Event {
                    text: (*handle).text.as_bytes().into(),
                    registered: Some(&*handle),
                    ..Event::default()
                },
                _ => Event::default(),
            };
            let count = if payload_type == EXTENDED_PAYLOAD { (*this).payload_count } else { 0 };
            let first = ptr::with_exposed_provenance(usize::from_ne_bytes(payload));
            let extended = Payloads::new(first, count as usize);
            Event { category, payload: (payload_type, payload), extended, ..named }
        }
    }
}
