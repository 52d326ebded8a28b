//! Tests against the real kernel and real PAPI.

#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

mod guest;
mod names;
mod process;
mod refusals;
mod thread;

use std::process::Command;

use crosscut_counters::{Event, Reading};

/// A qualifier leaves the name to PAPI, though the kernel has the same event.
const FAULTS_IN_PAPI: &str = "perf::PAGE-FAULTS:u=1";

fn events(names: &[&str]) -> Vec<Event> {
    names.iter().map(|name| name.parse().unwrap()).collect()
}

#[track_caller]
fn count(reading: &Reading) -> u64 {
    *reading.count.as_ref().unwrap()
}

/// Chooses the PAPI that counts on any processor.
fn papi_7_2(command: &mut Command) {
    command.env("CROSSCUT_PAPI_LIBRARY", crosscut_testkit::tool("papi-7.2/lib/libpapi.so"));
}

fn stand_in_pmu(command: &mut Command) {
    command
        .env("LD_PRELOAD", crosscut_testkit::counting::stand_in_pmu(env!("CARGO_TARGET_TMPDIR")));
}
