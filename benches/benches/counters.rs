//! A counter read against the raw call beneath it.

#![allow(unsafe_code, missing_docs)]

use std::ffi::{c_int, c_longlong};
use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use crosscut_benches::compare;
use crosscut_counters::ThreadCounters;
use crosscut_papi::Papi;
use perf_event_open_sys::bindings::*;
use perf_event_open_sys::{ioctls, perf_event_open};

/// Reads of `counters`, or why its one event cannot be counted.
fn reader(mut counters: ThreadCounters) -> Result<impl FnMut(), String> {
    counters.readings().remove(0).count.map_err(|why| why.to_string())?;
    let mut counts = [None];
    Ok(move || counters.read(black_box(&mut counts)))
}

fn perf_event(criterion: &mut Criterion) {
    let mut attr = perf_event_attr::default();
    attr.size = size_of_val(&attr) as u32;
    attr.type_ = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_PAGE_FAULTS.into();
    attr.read_format =
        (PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
            .into();
    attr.set_exclude_kernel(1);
    // SAFETY: the attribute is initialised.
    let fd = unsafe { perf_event_open(&mut attr, 0, -1, -1, 0) };
    let read = || {
        let mut words = [0_u64; 4];
        // SAFETY: the buffer has the stated size.
        assert_eq!(unsafe { libc::read(fd, words.as_mut_ptr().cast(), 32) }, 32);
        words
    };
    let check_and_read = || {
        // SAFETY: the request writes one `u64`.
        unsafe { ioctls::ID(fd, &mut 0) };
        read()
    };

    let events = ["page-faults".parse().unwrap()];
    compare(criterion, "perf_event", reader(ThreadCounters::open(&events)).unwrap(), read);
    let mut guest = reader(ThreadCounters::open_as_guest(&events)).unwrap();
    compare(criterion, "guest, against ioctl and read", &mut guest, check_and_read);
    compare(criterion, "guest, against read alone", &mut guest, read);
}

fn papi(criterion: &mut Criterion) {
    let events = ["perf::PAGE-FAULTS:u=1".parse().unwrap()];
    let ours = match reader(ThreadCounters::open(&events)) {
        Ok(ours) => ours,
        Err(why) => return eprintln!("cannot benchmark PAPI: {why}"),
    };
    // A thread runs one set, so the raw call reads that same one: the first that PAPI made.
    let version = Papi::load().unwrap().version();
    let name = std::env::var("CROSSCUT_PAPI_LIBRARY").unwrap_or(format!("libpapi.so.{version}"));
    // SAFETY: the library is already loaded, and this is the signature in papi.h.
    let (_library, papi_read) = unsafe {
        let library = libloading::Library::new(name).unwrap();
        let read =
            library.get::<unsafe extern "C" fn(c_int, *mut c_longlong) -> c_int>(b"PAPI_read");
        let read = *read.unwrap();
        (library, read)
    };
    // SAFETY: the set has one event.
    compare(criterion, "papi", ours, || assert_eq!(unsafe { papi_read(0, &mut 0) }, 0));
}

criterion_group!(benches, perf_event, papi);
criterion_main!(benches);
