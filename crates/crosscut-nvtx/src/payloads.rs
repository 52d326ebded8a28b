//! Reads the payloads that the program attaches to an event.

use std::{ffi::c_void, ptr, slice};

use crate::{
    decode::{Decoded, Decoder, Pointers},
    registered::{Domain, Registered},
    schema::Type,
};

/// The schema ID of a payload that is only there for others to point into.
const REFERENCED: u64 = 1022;

/// `nvtxPayloadData_t`.
#[repr(C)]
pub(crate) struct Payload {
    pub(crate) schema_id: u64,
    pub(crate) size: usize,
    pub(crate) start: *const c_void,
}

/// The payloads of one event, with every pointer in them as NVTX requires.
#[derive(Clone, Copy, Default)]
pub(crate) struct Payloads<'a>(&'a [Payload]);

impl<'a> Payloads<'a> {
    /// # Safety
    ///
    /// `first` must be null, or point to `count` payloads that are as NVTX requires during `'a`.
    #[inline]
    pub(crate) unsafe fn new(first: *const Payload, count: usize) -> Self {
        // SAFETY: the caller vouches for it.
        Self(unsafe { list(first, count) })
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// What has no name of its own is called `name`.
    #[inline(never)]
    pub(crate) fn decode(self, domain: Domain, name: &str) -> Decoded {
        let mut decoder = Decoder::new(&self);
        for payload in self.0.iter().filter(|it| it.size != 0 && it.schema_id != REFERENCED) {
            let kind = Type::of(domain, payload.schema_id);
            let bytes = match (payload.size, kind) {
                // The program has left it to the tool to find the size.
                (usize::MAX, Type::Text(unit)) => self.anywhere(payload.start as usize, unit, None),
                (usize::MAX, _) => kind
                    .size()
                    .and_then(|size| self.anywhere(payload.start as usize, size, Some(1))),
                _ => self.bytes_of(payload),
            };
            match bytes {
                Some(bytes) => decoder.add(name, kind, bytes),
                None => decoder.add(name, Type::Unknown, &[]),
            }
        }
        decoder.finish()
    }

    fn bytes_of(&self, payload: &Payload) -> Option<&[u8]> {
        self.anywhere(payload.start as usize, 1, Some(payload.size))
    }
}

impl Pointers for Payloads<'_> {
    fn registered(&self, handle: usize) -> Option<&str> {
        // SAFETY: a handle is null, or one that `registered::register` gave.
        let registered = unsafe { ptr::with_exposed_provenance::<Registered>(handle).as_ref() };
        registered.map(|registered| registered.text.as_str())
    }

    fn in_event(&self, address: usize) -> Option<&[u8]> {
        let rest_of = |payload: &Payload| {
            self.bytes_of(payload)?.get(address.checked_sub(payload.start as usize)?..)
        };
        self.0.iter().filter_map(rest_of).find(|rest| !rest.is_empty())
    }

    fn anywhere(&self, address: usize, size: usize, count: Option<usize>) -> Option<&[u8]> {
        let start = ptr::with_exposed_provenance::<u8>(address);
        if start.is_null() {
            return None;
        }
        // SAFETY: the program has said that this many elements, or a zero, lie there.
        unsafe {
            let is_zero = |index: &usize| {
                slice::from_raw_parts(start.add(index * size), size).iter().all(|&byte| byte == 0)
            };
            let count = count.or_else(|| (0..).find(is_zero).map(|index| index + 1))?;
            let length = count.checked_mul(size).filter(|&length| length <= isize::MAX as usize)?;
            Some(slice::from_raw_parts(start, length))
        }
    }
}

/// # Safety
///
/// `first` must be null, or point to `count` values.
#[inline]
pub(crate) unsafe fn list<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: it is not null, and the caller vouches for the rest.
    if first.is_null() || count == 0 { &[] } else { unsafe { slice::from_raw_parts(first, count) } }
}
