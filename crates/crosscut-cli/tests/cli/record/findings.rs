//! Findings in real recordings of planted faults and their mended twins.

use serde_json::Value;

use super::{
    programs::opencl,
    recorded::{Recorded, record},
};

fn finding<'a>(run: &'a Recorded, id: &str) -> Option<&'a Value> {
    run.list("findings").iter().find(|finding| finding["id"] == id)
}

/// The message for the planted fault, which must blame `function` on the line that holds `code`.
fn planted_and_mended(id: &str, function: &str, code: &str) -> String {
    planted_as(id, id, function, code)
}

/// The same for a fault whose name in `faults.c` is not its finding's.
fn planted_as(fault: &str, id: &str, function: &str, code: &str) -> String {
    let run =
        |variant| record(&["--verbosity", "detailed"], &[&opencl("faults.c"), fault, variant]);
    let (planted, mended) = (run("planted"), run("mended"));
    assert_eq!(finding(&mended, id), None);
    let found = finding(&planted, id).unwrap_or_else(|| panic!("{}", planted.stderr));
    assert!(planted.stderr.contains(id) && found["function"] == function, "{found}");
    let text = std::fs::read_to_string(found["file"].as_str().unwrap()).unwrap();
    let line = text.lines().nth(found["line"].as_u64().unwrap() as usize - 1).unwrap();
    assert!(line.contains(code), "{found}");
    found["message"].as_str().unwrap().into()
}

#[test]
fn a_wait_after_every_launch_is_found() {
    let message = planted_and_mended("sync-after-every-launch", "await_step", "clFinish");
    assert!(message.contains("from main (faults.c:"), "{message}");
}

#[test]
fn tiny_kernels_are_found() {
    let message = planted_and_mended("tiny-kernels", "step", "clEnqueueNDRangeKernel");
    assert!(message.contains("zebra_stripes"), "{message}");
}

#[test]
fn needless_copies_are_found() {
    let message = planted_and_mended("transfer-bound", "upload", "clEnqueueWriteBuffer");
    assert!(message.contains("1.34 GB at"), "{message}");
}

#[test]
fn repeated_builds_are_found() {
    let message = planted_and_mended("repeated-build", "compile", "clBuildProgram");
    assert!(message.contains("5 more times"), "{message}");
}

#[test]
fn slow_host_code_is_found() {
    let message = planted_and_mended("host-bound", "burn", "volatile");
    assert!(message.contains("waited for the host"), "{message}");
}

#[test]
fn a_run_that_mostly_compiles_is_found() {
    let message = planted_and_mended("build-bound", "compile_afresh", "clBuildProgram");
    assert!(message.contains("in 13 calls"), "{message}");
}

#[test]
fn buffers_created_with_a_copy_are_found() {
    let message =
        planted_as("copy-at-creation", "transfer-bound", "create_with_copy", "clCreateBuffer");
    assert!(message.contains("671 MB at"), "{message}");
}

#[test]
fn blocking_copies_are_found() {
    let message = planted_and_mended("blocking-copy", "fetch", "clEnqueueReadBuffer");
    assert!(message.starts_with("30 copies"), "{message}");
}

#[test]
fn a_sleeping_host_is_found_and_a_busy_bystander_is_not_blamed() {
    let message = planted_as("bystander", "host-bound", "fetch_batch", "usleep");
    assert!(message.contains("asleep") && !message.contains("burn"), "{message}");
}

#[test]
fn a_healthy_program_raises_nothing_and_its_idle_time_adds_up() {
    let run = record(&[], &[&opencl("faults.c"), "healthy", "2"]);
    assert!(run.list("findings").is_empty(), "{}", run.stderr);
    let device = &run.report["devices"][0];
    let parts = device["idle"]["parts"].as_array().unwrap().iter();
    let idle_ns: u64 = parts.map(|part| part["time_ns"].as_u64().unwrap()).sum();
    assert_eq!(run.report["duration_ns"], idle_ns + device["busy_ns"].as_u64().unwrap());
}
