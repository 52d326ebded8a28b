//! C strings.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char};

use crate::Error;

/// The text in a fixed array, which PAPI does not always end with a zero.
pub(crate) fn from_array(array: &[c_char]) -> String {
    let bytes = array.iter().map(|c| c.to_ne_bytes()[0]).take_while(|byte| *byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}

/// The text behind a pointer, unless that is null.
///
/// # Safety
///
/// `pointer` is null or points to a C string.
pub(crate) unsafe fn from_pointer(pointer: *const c_char) -> Option<String> {
    // SAFETY: it is not null, so the caller vouches for it.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

pub(super) fn to_owned(bytes: &[u8]) -> Result<CString, Error> {
    CString::new(bytes)
        .map_err(|_| Error::invalid("text, which holds a zero", String::from_utf8_lossy(bytes)))
}

pub(super) fn to_array<const N: usize>(text: &str) -> Result<[c_char; N], Error> {
    if text.len() >= N {
        return Err(Error::invalid("text, which is too long for its field", text));
    }
    let mut array = [0; N];
    for (slot, byte) in array.iter_mut().zip(to_owned(text.as_bytes())?.as_bytes()) {
        *slot = c_char::from_ne_bytes([*byte]);
    }
    Ok(array)
}
