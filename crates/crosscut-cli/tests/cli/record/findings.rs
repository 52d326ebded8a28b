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
    let run = |variant| record(&["--verbosity", "detailed"], &[&opencl("faults.c"), id, variant]);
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
fn a_healthy_program_raises_nothing_and_its_idle_time_adds_up() {
    let run = record(&[], &[&opencl("faults.c"), "healthy", "2"]);
    assert!(run.list("findings").is_empty(), "{}", run.stderr);
    let device = &run.report["devices"][0];
    let parts = device["idle"]["parts"].as_array().unwrap().iter();
    let idle_ns: u64 = parts.map(|part| part["time_ns"].as_u64().unwrap()).sum();
    assert_eq!(run.report["duration_ns"], idle_ns + device["busy_ns"].as_u64().unwrap());
}
