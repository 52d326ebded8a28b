//! The functions of NVTX's payload and counter extensions.
//!
//! NCCL begins its ranges with a core function and ends them with one of these, so a tool that
//! lacks them sees ranges that never end.

mod counters;
mod definitions;

use std::ffi::{c_int, c_void};

use crosscut_journal::monotonic_ns;

use self::{
    counters::{Batch, CounterAttributes, FLOAT64, INT64},
    definitions::{EnumAttributes, SchemaAttributes},
};
use crate::{
    attributes::Event,
    callbacks::{UNTRACKED, callbacks, numbered},
    notices,
    payloads::{Payload, Payloads, list},
    ranges::{self, UNRECORDED},
    registered::Domain,
};

const PAYLOAD_MODULE: u16 = 2;
const COUNTERS_MODULE: u16 = 4;
/// The payload extension has only gained functions within the version of this high byte.
const PAYLOAD_VERSION: u8 = 1;
/// Earlier versions of the counter extension have other functions under the same numbers.
const COUNTERS_VERSION: u16 = 0x0102;

/// `nvtxExtModuleInfo_t`, as far as it is read.
#[repr(C)]
pub struct ExtensionModule {
    nvtx_version: u16,
    size: u16,
    module_id: u16,
    version: u16,
    segment_count: usize,
    segments: *const Segment,
}

/// `nvtxExtModuleSegment_t`.
#[repr(C)]
struct Segment {
    id: usize,
    slot_count: usize,
    slots: *mut *const (),
}

/// Fills the table of one extension in one binary or library, and says whether it could.
///
/// # Safety
///
/// `module` must be what NVTX passes to `InitializeInjectionNvtxExtension`.
pub unsafe fn initialize_extension(module: *const ExtensionModule) -> bool {
    // SAFETY: the caller vouches for it.
    let Some(module) = (unsafe { module.as_ref() }) else { return false };
    let payload_functions = numbered![
        0 register_schema, 1 register_enum, 2 mark, 3 push, 4 pop, 5 start, 6 end,
        7 is_domain_enabled, 8 timestamp, 16 submit_deferred, 17 submit_deferred,
    ];
    let counter_functions = numbered![
        0 register_counter, 1 sample_int64, 2 sample_float64, 3 sample, 4 sample_without_value,
        5 submit_samples,
    ];
    let functions = match (module.module_id, module.version.to_be_bytes()) {
        (PAYLOAD_MODULE, [PAYLOAD_VERSION, _]) => payload_functions,
        (COUNTERS_MODULE, _) if module.version == COUNTERS_VERSION => counter_functions,
        (PAYLOAD_MODULE | COUNTERS_MODULE, _) => {
            crosscut_guest::catching_panics(|| notices::UNKNOWN_VERSION.give());
            return false;
        }
        // The memory extension describes heaps to debuggers. It has nothing that takes time.
        _ => return false,
    };
    // SAFETY: NVTX gives that many segments, each with that many slots.
    unsafe {
        for segment in list(module.segments, module.segment_count).iter().filter(|it| it.id == 0) {
            for &(id, function) in functions.iter().filter(|(id, _)| *id < segment.slot_count) {
                segment.slots.add(id).write(function);
            }
        }
    }
    true
}

callbacks! {
    fn register_schema(domain: Domain, given: Option<&SchemaAttributes>) -> u64 = 0; {
        given.map_or(0, |given| definitions::register_schema(domain, given))
    }
    fn register_enum(domain: Domain, given: Option<&EnumAttributes>) -> u64 = 0; {
        given.map_or(0, |given| definitions::register_enum(domain, given))
    }
    fn mark(domain: Domain, first: *const Payload, count: usize) {
        ranges::mark(domain, &Event::of_payloads(Payloads::new(first, count)));
    }
    fn push(domain: Domain, first: *const Payload, count: usize) -> c_int = UNTRACKED; {
        ranges::push(domain, &Event::of_payloads(Payloads::new(first, count)));
        UNTRACKED
    }
    fn pop(domain: Domain, first: *const Payload, count: usize) -> c_int = UNTRACKED; {
        if ranges::pop(domain).is_some() {
            ranges::describe_end(domain, Payloads::new(first, count));
        }
        UNTRACKED
    }
    fn start(domain: Domain, first: *const Payload, count: usize) -> u64 = UNRECORDED; {
        ranges::start(domain, &Event::of_payloads(Payloads::new(first, count)))
    }
    fn end(domain: Domain, id: u64, first: *const Payload, count: usize) {
        if ranges::end(id).is_some() {
            ranges::describe_end(domain, Payloads::new(first, count));
        }
    }
    fn is_domain_enabled(_domain: Domain) -> u8 = 1; { 1 }
    fn timestamp() -> i64 = 0; { monotonic_ns().cast_signed() }
    fn submit_deferred() { notices::DEFERRED.give() }

    fn register_counter(domain: Domain, given: Option<&CounterAttributes>) -> u64 = 0; {
        given.map_or(0, |given| counters::register(domain, given))
    }
    fn sample_int64(domain: Domain, id: u64, value: i64) {
        counters::sample(domain, id, Some(INT64), (&raw const value).cast(), size_of::<i64>())
    }
    fn sample_float64(domain: Domain, id: u64, value: f64) {
        counters::sample(domain, id, Some(FLOAT64), (&raw const value).cast(), size_of::<f64>())
    }
    fn sample(domain: Domain, id: u64, start: *const c_void, size: usize) {
        counters::sample(domain, id, None, start, size)
    }
    fn sample_without_value(domain: Domain, id: u64, reason: u8) {
        counters::sample_without_value(domain, id, reason)
    }
    fn submit_samples(domain: Domain, batch: Option<&Batch>) {
        if let Some(batch) = batch {
            counters::submit(domain, batch);
        }
    }
}
