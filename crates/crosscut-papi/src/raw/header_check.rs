//! Compares the declarations here with those that bindgen makes from the installed `papi.h`.

#![allow(unsafe_code)]

use std::mem::offset_of;

use papi_sys as sys;

use super::layout::{Component, Component5_7, Component7_0, Component7_2, bit_field_order};
use super::*;
use crate::{ComponentFeatures, Papi};

fn size_of_field<T, F>(_: fn(*const T) -> *const F) -> usize {
    size_of::<F>()
}

/// The offset and size of a field.
macro_rules! place {
    ($type:ty, $field:ident) => {{
        // SAFETY: the closure is never called.
        let size = size_of_field(|it: *const $type| unsafe { &raw const (*it).$field });
        (offset_of!($type, $field), size)
    }};
}

macro_rules! same_fields {
    ($ours:ty, $theirs:ty: $($field:ident)*) => {$(
        assert_eq!(place!($ours, $field), place!($theirs, $field), stringify!($theirs, $field));
    )*};
}

macro_rules! same_types {
    ($($type:ident: $($field:ident)*;)*) => {$(
        assert_eq!(std::alloc::Layout::new::<$type>(), std::alloc::Layout::new::<sys::$type>());
        same_fields!($type, sys::$type: $($field)*);
    )*};
}

#[test]
fn every_fixed_type_matches_the_header() {
    same_types! {
        PAPI_option_t: preload debug inherit granularity defgranularity domain defdomain attach cpu
            multiplex itimer hw_info shlib_info exe_info cmp_info addr events_file;
        PAPI_preload_info_t: lib_preload_env lib_preload_sep lib_dir_env lib_dir_sep;
        PAPI_debug_option_t: level handler;
        PAPI_inherit_option_t: eventset inherit;
        PAPI_granularity_option_t: def_cidx eventset granularity;
        PAPI_domain_option_t: def_cidx eventset domain;
        PAPI_attach_option_t: eventset tid;
        PAPI_cpu_option_t: eventset cpu_num;
        PAPI_multiplex_option_t: eventset ns flags;
        PAPI_itimer_option_t: itimer_num itimer_sig ns flags;
        PAPI_addr_range_option_t: eventset start end start_off end_off;
        PAPI_address_map_t: name text_start text_end data_start data_end bss_start bss_end;
        PAPI_exe_info_t: fullname address_info;
        PAPI_shlib_info_t: map count;
        PAPI_mh_tlb_info_t: type_ num_entries page_size associativity;
        PAPI_mh_cache_info_t: type_ size line_size num_lines associativity;
        PAPI_mh_level_t: tlb cache;
        PAPI_mh_info_t: levels level;
        PAPI_hw_info_t: ncpu threads cores sockets nnodes totalcpus vendor vendor_string model
            model_string revision cpuid_family cpuid_model cpuid_stepping cpu_max_mhz cpu_min_mhz
            mem_hierarchy virtualized virtual_vendor_string virtual_vendor_version mhz clock_mhz
            reserved;
    }
}

#[test]
fn the_event_buffer_begins_as_the_header_does_and_is_large_enough() {
    same_fields!(EventInfoBuffer, sys::PAPI_event_info_t:
        event_code symbol short_descr long_descr component_index units count);
    assert!(size_of::<EventInfoBuffer>() >= size_of::<sys::PAPI_event_info_t>());
}

#[test]
fn the_component_of_the_linked_version_matches_the_header() {
    match Layout::of(Papi::load().unwrap().version()).unwrap() {
        Layout::V5_7 => check_component(zeroed::<Component5_7>()),
        Layout::V7_0 => check_component(zeroed::<Component7_0>()),
        Layout::V7_2 => check_component(zeroed::<Component7_2>()),
    }
}

fn check_component<const R: usize, const A: usize, const P: usize>(_: Component<R, A, P>) {
    type Theirs = sys::PAPI_component_info_t;
    assert_eq!(size_of::<Component<R, A, P>>(), size_of::<Theirs>());
    same_fields!(Component<R, A, P>, Theirs: name short_name description version support_version
        kernel_version disabled_reason disabled num_cntrs num_mpx_cntrs num_preset_events
        num_native_events default_domain available_domains default_granularity
        available_granularities hardware_intr_sig component_type pmu_names reserved);
    assert_eq!(place!(Component<R, A, P>, index), place!(Theirs, CmpIdx));

    let setters = [
        Theirs::set_hardware_intr,
        Theirs::set_precise_intr,
        Theirs::set_posix1b_timers,
        Theirs::set_kernel_profile,
        Theirs::set_kernel_multiplex,
        Theirs::set_fast_counter_read,
        Theirs::set_fast_real_timer,
        Theirs::set_fast_virtual_timer,
        Theirs::set_attach,
        Theirs::set_attach_must_ptrace,
        Theirs::set_cntr_umasks,
        Theirs::set_cpu,
        Theirs::set_inherit,
    ];
    assert_eq!(setters.len(), ComponentFeatures::all().iter().count());
    for (set, feature) in setters.into_iter().zip(ComponentFeatures::all()) {
        let mut ours = zeroed::<Component<R, A, P>>();
        // SAFETY: the two types have the same size and alignment, and are plain data.
        set(unsafe { &mut *(&raw mut ours).cast::<Theirs>() }, 1);
        assert_eq!(bit_field_order(ours.bit_fields), feature.bits(), "{feature:?}");
    }
}

/// bindgen drops the constants that are casts, so the C compiler is asked.
#[test]
fn every_constant_matches_the_header() {
    let mut source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    let mut text = String::from("#include <papi.h>\n");
    for (name, value) in [CONSTANTS, ERRORS, PRESETS].concat() {
        text += &format!("_Static_assert((int)({name}) == {value}, \"{name}\");\n");
    }
    std::io::Write::write_all(&mut source, text.as_bytes()).unwrap();
    let include = std::env::var("PAPI_PREFIX").map(|prefix| format!("-I{prefix}/include"));
    let mut cc = std::process::Command::new("cc");
    assert!(cc.arg("-fsyntax-only").args(include).arg(source.path()).status().unwrap().success());
}
