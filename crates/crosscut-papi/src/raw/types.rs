//! The types of `papi.h` that are the same in every supported version.

use std::ffi::{c_char, c_int, c_uint, c_ulong, c_void};

use super::{
    PAPI_HUGE_STR_LEN, PAPI_MAX_MEM_HIERARCHY_LEVELS, PAPI_MAX_STR_LEN, PAPI_MH_MAX_LEVELS,
};

const MAX: usize = PAPI_MAX_STR_LEN as usize;
const HUGE: usize = PAPI_HUGE_STR_LEN as usize;

/// Declares C structures, each with a zero value.
macro_rules! c_structs {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, Debug)]
        pub struct $name { $(pub $field: $type),* }

        impl Default for $name {
            fn default() -> Self {
                zeroed()
            }
        }

        impl Plain for $name {}
    )*};
}

/// A C type of numbers, raw pointers and optional functions, so that zero bytes are a value of it.
pub(crate) trait Plain: Copy {}

#[allow(unsafe_code)]
pub(crate) fn zeroed<T: Plain>() -> T {
    // SAFETY: `Plain` is implemented only in `raw`, for types that zero bytes are valid for.
    unsafe { std::mem::zeroed() }
}

/// The argument of `PAPI_get_opt` and `PAPI_set_opt`. The default is all zeros.
#[repr(C)]
#[derive(Clone, Copy)]
pub union PAPI_option_t {
    pub preload: PAPI_preload_info_t,
    pub debug: PAPI_debug_option_t,
    pub inherit: PAPI_inherit_option_t,
    pub granularity: PAPI_granularity_option_t,
    pub defgranularity: PAPI_granularity_option_t,
    pub domain: PAPI_domain_option_t,
    pub defdomain: PAPI_domain_option_t,
    pub attach: PAPI_attach_option_t,
    pub cpu: PAPI_cpu_option_t,
    pub multiplex: PAPI_multiplex_option_t,
    pub itimer: PAPI_itimer_option_t,
    pub hw_info: *mut PAPI_hw_info_t,
    pub shlib_info: *mut PAPI_shlib_info_t,
    pub exe_info: *mut PAPI_exe_info_t,
    pub cmp_info: *mut PAPI_component_info_t,
    pub addr: PAPI_addr_range_option_t,
    pub events_file: *mut c_char,
}

impl Plain for PAPI_option_t {}

impl Default for PAPI_option_t {
    fn default() -> Self {
        zeroed()
    }
}

/// Opaque, because its fields depend on the [`Layout`](super::Layout).
#[repr(C)]
pub struct PAPI_component_info_t {
    _opaque: [u8; 0],
}

c_structs! {
    PAPI_preload_info_t {
        lib_preload_env: [c_char; MAX],
        lib_preload_sep: c_char,
        lib_dir_env: [c_char; MAX],
        lib_dir_sep: c_char,
    }
    PAPI_debug_option_t { level: c_int, handler: Option<unsafe extern "C" fn(c_int) -> c_int> }
    PAPI_inherit_option_t { eventset: c_int, inherit: c_int }
    PAPI_granularity_option_t { def_cidx: c_int, eventset: c_int, granularity: c_int }
    PAPI_domain_option_t { def_cidx: c_int, eventset: c_int, domain: c_int }
    PAPI_attach_option_t { eventset: c_int, tid: c_ulong }
    PAPI_cpu_option_t { eventset: c_int, cpu_num: c_uint }
    PAPI_multiplex_option_t { eventset: c_int, ns: c_int, flags: c_int }
    PAPI_itimer_option_t { itimer_num: c_int, itimer_sig: c_int, ns: c_int, flags: c_int }
    PAPI_addr_range_option_t {
        eventset: c_int,
        start: *mut c_void,
        end: *mut c_void,
        start_off: c_int,
        end_off: c_int,
    }
    PAPI_address_map_t {
        name: [c_char; HUGE],
        text_start: *mut c_void,
        text_end: *mut c_void,
        data_start: *mut c_void,
        data_end: *mut c_void,
        bss_start: *mut c_void,
        bss_end: *mut c_void,
    }
    PAPI_exe_info_t { fullname: [c_char; HUGE], address_info: PAPI_address_map_t }
    PAPI_shlib_info_t { map: *mut PAPI_address_map_t, count: c_int }
    PAPI_mh_tlb_info_t { type_: c_int, num_entries: c_int, page_size: c_int, associativity: c_int }
    PAPI_mh_cache_info_t {
        type_: c_int,
        size: c_int,
        line_size: c_int,
        num_lines: c_int,
        associativity: c_int,
    }
    PAPI_mh_level_t {
        tlb: [PAPI_mh_tlb_info_t; PAPI_MH_MAX_LEVELS as usize],
        cache: [PAPI_mh_cache_info_t; PAPI_MH_MAX_LEVELS as usize],
    }
    PAPI_mh_info_t {
        levels: c_int,
        level: [PAPI_mh_level_t; PAPI_MAX_MEM_HIERARCHY_LEVELS as usize],
    }
    PAPI_hw_info_t {
        ncpu: c_int,
        threads: c_int,
        cores: c_int,
        sockets: c_int,
        nnodes: c_int,
        totalcpus: c_int,
        vendor: c_int,
        vendor_string: [c_char; MAX],
        model: c_int,
        model_string: [c_char; MAX],
        revision: f32,
        cpuid_family: c_int,
        cpuid_model: c_int,
        cpuid_stepping: c_int,
        cpu_max_mhz: c_int,
        cpu_min_mhz: c_int,
        mem_hierarchy: PAPI_mh_info_t,
        virtualized: c_int,
        virtual_vendor_string: [c_char; MAX],
        virtual_vendor_version: [c_char; MAX],
        mhz: f32,
        clock_mhz: c_int,
        reserved: [c_int; 8],
    }
}
