//! The types of `papi.h` that change between versions.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::mem::offset_of;

use super::types::Plain;
use crate::Version;

/// The arrangement of `PAPI_component_info_t` in some versions of PAPI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// PAPI 5.7 and 6.0.
    V5_7,
    /// PAPI 7.0, 7.1 and the betas of 7.2.
    V7_0,
    /// PAPI 7.2 and 7.3.
    V7_2,
}

impl Layout {
    /// The layout of `version`, if it is known. The betas of 7.2 report that version, but have
    /// [`V7_0`](Self::V7_0).
    pub fn of(version: Version) -> Option<Self> {
        match (version.major, version.minor) {
            (5, 7) | (6, 0) => Some(Self::V5_7),
            (7, 0 | 1) => Some(Self::V7_0),
            (7, 2 | 3) => Some(Self::V7_2),
            _ => None,
        }
    }

    /// Tells the two layouts of PAPI 7 apart by a component's own bytes.
    ///
    /// 7.2 put a string after `disabled`. Before that numbers lay there, among them the component's
    /// domains and granularities, which are never all 0. A string has nothing after its first 0.
    ///
    /// # Safety
    ///
    /// `component` must point to a `PAPI_component_info_t` of PAPI 7.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn of_component(component: *const c_void) -> Self {
        const START: usize = offset_of!(Component7_0, added);
        const END: usize = offset_of!(Component7_0, hardware_intr_sig);
        // SAFETY: these bytes lie within the smaller layout.
        let bytes = unsafe { component.byte_add(START).cast::<[u8; END - START]>().read() };
        let is_string = bytes.iter().skip_while(|&&byte| byte != 0).all(|&byte| byte == 0);
        if is_string { Self::V7_2 } else { Self::V7_0 }
    }
}

pub(super) type Component5_7 = Component<128, 0, 40>;
pub(super) type Component7_0 = Component<1024, 1, 80>;
pub(super) type Component7_2 = Component<1024, 258, 80>;

/// The value of `disabled` in a component that starts when it is first used. New in 7.0.
pub(super) const PAPI_EDELAY_INIT: c_int = -26;

/// `PAPI_component_info_t`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Component<const REASON: usize, const ADDED: usize, const PMUS: usize> {
    pub name: [c_char; 128],
    pub short_name: [c_char; 64],
    pub description: [c_char; 128],
    pub version: [c_char; 64],
    pub support_version: [c_char; 64],
    pub kernel_version: [c_char; 64],
    pub disabled_reason: [c_char; REASON],
    pub disabled: c_int,
    /// The fields that 7.0 and 7.2 put here.
    pub added: [c_int; ADDED],
    pub index: c_int,
    pub num_cntrs: c_int,
    pub num_mpx_cntrs: c_int,
    pub num_preset_events: c_int,
    pub num_native_events: c_int,
    pub default_domain: c_int,
    pub available_domains: c_int,
    pub default_granularity: c_int,
    pub available_granularities: c_int,
    pub hardware_intr_sig: c_int,
    pub component_type: c_int,
    pub pmu_names: [*mut c_char; PMUS],
    pub reserved: [c_int; 8],
    pub bit_fields: c_uint,
}

impl<const R: usize, const A: usize, const P: usize> Plain for Component<R, A, P> {}

/// Converts between the word that holds C's bit-fields and one with the first field in bit 0.
pub(super) fn bit_field_order(word: c_uint) -> c_uint {
    if cfg!(target_endian = "big") { word.reverse_bits() } else { word }
}

/// The fields that every `PAPI_event_info_t` begins with, then room for the rest of the largest.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct EventInfoBuffer {
    pub event_code: c_uint,
    pub symbol: [c_char; 1024],
    pub short_descr: [c_char; 64],
    pub long_descr: [c_char; 1024],
    pub component_index: c_int,
    pub units: [c_char; 64],
    pub unused: [c_int; 6],
    pub count: c_uint,
    pub rest: [u8; 20_856],
}

impl Plain for EventInfoBuffer {}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use super::*;

    #[test]
    fn each_layout_has_the_size_that_a_c_compiler_gives_its_header() {
        assert_eq!((size_of::<Component5_7>(), offset_of!(Component5_7, index)), (1048, 644));
        assert_eq!((size_of::<Component7_0>(), offset_of!(Component7_0, index)), (2272, 1544));
        assert_eq!((size_of::<Component7_2>(), offset_of!(Component7_2, index)), (3296, 2572));
        assert_eq!(size_of::<EventInfoBuffer>(), 23_068);
    }
}
