//! A `Recording` inside the program, with and without the command line around it.
#![allow(unsafe_code)]

use std::{
    hint::black_box,
    process::Output,
    ptr::{null, null_mut},
};

use cl_sys::*;
use crosscut::{
    Error, Options, Recording,
    opencl::{CommandType, EventTimes},
    span,
};
use crosscut_testkit::counting::{assert_within_a_percent, touch_pages};

use super::{
    recorded::{Recorded, record_self, self_command},
    support::Sandbox,
};

#[inline(never)]
fn grind() {
    black_box((0..20_000_000u64).fold(0, |sum, n| black_box(sum ^ n)));
}

/// Hands over three writes, and prints their device time.
#[inline(never)]
fn upload(recording: &Recording) {
    let (mut platform, mut device, data) = (null_mut(), null_mut(), [0u8; 4096]);
    let (handed, mut total_ns) = (recording.queue("my device"), 0);
    // SAFETY: each call gets handles from the calls before it.
    unsafe {
        clGetPlatformIDs(1, &mut platform, null_mut());
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut());
        let context = clCreateContext(null(), 1, &device, None, null_mut(), null_mut());
        let queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, null_mut());
        let buffer = clCreateBuffer(context, 0, data.len(), null_mut(), null_mut());
        for size in [4096, 4096, 1 << 30, 4096] {
            let mut event = null_mut();
            let write = || match clEnqueueWriteBuffer(
                queue,
                buffer,
                0,
                0,
                size,
                data.as_ptr().cast(),
                0,
                null(),
                &mut event,
            ) {
                CL_SUCCESS => Ok(()),
                refused => Err(refused),
            };
            if let Ok(((), command)) = handed.transfer(CommandType(CL_COMMAND_WRITE_BUFFER), write)
            {
                clFinish(queue);
                let times = EventTimes::read(event).unwrap();
                total_ns += times.running().unwrap().as_nanos();
                command.finished(times);
            }
        }
    }
    println!("\nwrites {total_ns}");
}

fn program(trace: &str) {
    let mut options = Options::default();
    options.events = vec!["page-faults".into()];
    drop(span!("before"));
    Recording::start(options.clone()).map(|_discarded| drop(span!("discarded"))).unwrap();
    let recording = Recording::start(options).unwrap();
    assert!(matches!(Recording::start(Options::default()), Err(Error::AlreadyRecording)));
    for work in [&(|| touch_pages(5_000)) as &dyn Fn(), &grind] {
        let _span = span!("host");
        work();
    }
    let uploading = span!("upload");
    upload(&recording);
    drop(uploading);
    recording.finish().unwrap().save(trace).unwrap();
    drop(span!("after"));
}

fn assert_holds_only_its_own_interval(run: &Recorded) {
    let mut spans: Vec<_> =
        run.list("spans").iter().map(|span| span["name"].as_str().unwrap()).collect();
    spans.sort_unstable();
    assert_eq!((spans, run.number("spans", "host", "count")), (vec!["host", "upload"], 2));
    assert_within_a_percent(
        run.row("spans", "host")["counters"]["page-faults"].as_u64().unwrap(),
        5_000,
    );
    assert!(run.number("counters", "page-faults", "total") > 5_000);
    assert!(run.number("functions", "cli::record::in_process::grind", "total_samples") > 0);
    assert_eq!(
        (run.sum("commands", "count"), run.number("spans", "upload", "device_ns")),
        (3, run.printed("writes"))
    );
    let [(stack, _)] = &run.folded("device")[..] else { panic!("the writes have one stack") };
    assert!(
        stack.contains("in_process::upload;") && stack.ends_with(";upload;WRITE_BUFFER"),
        "{stack}"
    );
    assert!(!stack.contains("crosscut_capture"), "{stack}");
}

#[test]
fn a_recording_makes_the_same_trace_without_the_command_line() {
    let (sandbox, command) = (Sandbox::new(), self_command(|| program("run.crosscut")));
    let output = std::process::Command::new(&command[0])
        .args(&command[1..])
        .current_dir(sandbox.path("."))
        .output();
    assert_holds_only_its_own_interval(&Recorded::read(sandbox, output.unwrap()).succeeded());
}

#[test]
fn a_signal_that_the_program_blocks_does_not_go_to_the_recordings_thread() {
    let run = record_self(&[], || {
        let _recording = Recording::start(Options::default()).unwrap();
        let tasks = std::fs::read_dir("/proc/self/task").unwrap();
        let mut statuses =
            tasks.map(|task| std::fs::read_to_string(task.unwrap().path().join("status")).unwrap());
        let ours = statuses.find(|status| status.starts_with("Name:\tcrosscut\n")).unwrap();
        let blocked = ours.lines().find_map(|line| line.strip_prefix("SigBlk:\t")).unwrap();
        println!("\nblocked {}", u64::from_str_radix(blocked, 16).unwrap());
    });
    assert_eq!(run.printed("blocked") >> (libc::SIGTERM - 1) & 1, 1);
}

#[test]
fn under_the_command_line_it_gives_its_interval_and_nothing_is_recorded_twice() {
    let outer = record_self(&["-e", "page-faults"], || program("inner.crosscut")).succeeded();
    assert_eq!(
        ["before", "discarded", "upload", "after"].map(|name| outer.number("spans", name, "count")),
        [1; 4]
    );
    assert_eq!(outer.sum("commands", "count"), 3);

    std::fs::rename(outer.sandbox.path("inner.crosscut"), outer.sandbox.path("run.crosscut"))
        .unwrap();
    let output =
        Output { status: Default::default(), stdout: outer.stdout.into(), stderr: Vec::new() };
    assert_holds_only_its_own_interval(&Recorded::read(outer.sandbox, output));
}
