//! NVTX's counters. Each sample becomes a mark that has the counter's name, and its value as a field.

use std::ffi::{c_char, c_void};

use super::definitions::optional_text;
use crate::{
    attributes::Event,
    notices,
    payloads::{Payload, Payloads, list},
    ranges,
    registered::Domain,
    registry::Registry,
    schema::Type,
};

/// `NVTX_PAYLOAD_ENTRY_TYPE_INT64` and `_FLOAT64`.
pub(super) const INT64: u64 = 17;
pub(super) const FLOAT64: u64 = 44;
/// A batch's timestamps are a start or an end, and an interval.
const INTERVAL_FLAGS: u64 = 3 << 32;

/// `nvtxCounterAttr_t`.
#[repr(C)]
pub(super) struct CounterAttributes {
    size: usize,
    schema_id: u64,
    name: *const c_char,
    description: *const c_char,
    scope_id: u64,
    semantics: *const c_void,
    counter_id: u64,
}

/// `nvtxCounterBatch_t`. Its sizes are in bytes.
#[repr(C)]
pub(super) struct Batch {
    counter_id: u64,
    samples: *const c_void,
    samples_size: usize,
    flags: u64,
    timestamps: *const i64,
    timestamps_size: usize,
}

struct Counter {
    name: String,
    schema_id: u64,
}

static COUNTERS: Registry<Counter> = Registry::new();

/// # Safety
///
/// The attributes must be as `nvtxCounterRegister` requires.
pub(super) unsafe fn register(domain: Domain, given: &CounterAttributes) -> u64 {
    // SAFETY: the caller vouches for it.
    let name = unsafe { optional_text(given.name) }.unwrap_or_default();
    COUNTERS.add(domain, given.counter_id, Counter { name, schema_id: given.schema_id })
}

/// A sample of the type `type_id`, or else of the counter's own.
///
/// # Safety
///
/// `start` must point to `size` bytes of that type.
pub(super) unsafe fn sample(
    domain: Domain,
    counter_id: u64,
    type_id: Option<u64>,
    start: *const c_void,
    size: usize,
) {
    let Some(counter) = find(domain, counter_id) else { return };
    let payload = Payload { schema_id: type_id.unwrap_or(counter.schema_id), size, start };
    // SAFETY: the caller vouches for it.
    mark(domain, counter, || unsafe { values(domain, &payload) });
}

pub(super) fn sample_without_value(domain: Domain, counter_id: u64, reason: u8) {
    let text = ["0", "unchanged"].get(usize::from(reason)).copied().unwrap_or("unavailable");
    if let Some(counter) = find(domain, counter_id) {
        mark(domain, counter, || vec![("value".into(), text.into())]);
    }
}

/// A batch's own times are on a clock of the program's choosing, so they are kept only as fields.
///
/// # Safety
///
/// The batch must be as `nvtxCounterBatchSubmit` requires.
pub(super) unsafe fn submit(domain: Domain, batch: &Batch) {
    let Some(counter) = find(domain, batch.counter_id) else { return };
    let size = Type::of(domain, counter.schema_id).size().filter(|size| *size > 0);
    let size = size.unwrap_or(batch.samples_size.max(1));
    let has_one_each = batch.flags & INTERVAL_FLAGS == 0;
    // SAFETY: the caller vouches for it.
    let timestamps = unsafe { list(batch.timestamps, batch.timestamps_size / size_of::<i64>()) };
    for index in 0..batch.samples_size / size {
        let start = batch.samples.wrapping_byte_add(index * size);
        mark(domain, counter, || {
            // SAFETY: that many bytes of the batch lie there.
            let mut fields =
                unsafe { values(domain, &Payload { schema_id: counter.schema_id, size, start }) };
            let timestamp = timestamps.get(index).filter(|_| has_one_each);
            fields.extend(timestamp.map(|time| ("timestamp".into(), time.to_string())));
            fields
        });
    }
}

fn find(domain: Domain, counter_id: u64) -> Option<&'static Counter> {
    let counter = COUNTERS.find(domain, counter_id);
    if counter.is_none() {
        notices::UNKNOWN_COUNTER.give();
    }
    counter
}

unsafe fn values(domain: Domain, payload: &Payload) -> Vec<(String, String)> {
    // SAFETY: the caller vouches for it.
    ranges::fields_of(unsafe { Payloads::new(payload, 1) }.decode(domain, "value"))
}

fn mark(domain: Domain, counter: &Counter, fields: impl FnOnce() -> Vec<(String, String)>) {
    if ranges::mark(domain, &Event::named(&counter.name)).is_some() {
        crosscut_ranges::describe(fields);
    }
}
