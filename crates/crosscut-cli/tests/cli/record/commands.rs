//! What is recorded of each OpenCL command.

use crosscut_trace::{Class, Outcome};

use super::{profiler_cli::ProfilerCli, programs::opencl, recorded::record};

#[test]
fn device_time_is_the_programs_own_sum_and_goes_to_the_function_that_enqueued_it() {
    let run = record(&[], &[&opencl("two_callers.c")]);
    for (caller, kernel, count) in
        [("heavy_caller", "zebra_stripes", 30), ("light_caller", "quokka_smile", 20)]
    {
        assert_eq!(run.number("commands", kernel, "count"), count);
        assert_eq!(run.number("commands", kernel, "device_ns"), run.printed(caller));
        assert_eq!(run.number("functions", caller, "device_ns"), run.printed(caller));
    }
    let total = run.printed("heavy_caller") + run.printed("light_caller");
    assert_eq!(run.number("functions", "main", "device_ns"), total);
    let stacks = run.folded("device");
    assert!(
        stacks
            .iter()
            .any(|(stack, _)| stack.ends_with("main;heavy_caller;run;launch;zebra_stripes")),
        "{stacks:?}"
    );
    assert!(stacks.iter().all(|(stack, _)| stack.starts_with("_start;")), "{stacks:?}");
}

#[test]
fn mozillas_loader_shows_the_kernels_and_the_device_weighted_tree() {
    let run = record(&[], &[&opencl("two_callers.c")]);
    run.sandbox.stdout(&["export", "run.crosscut", "-o", "profile.json.gz"]);
    let viewer = ProfilerCli::load(run.sandbox.path("profile.json.gz"));
    viewer.select(&format!("Queue 1 on {}", run.list("devices")[0]["name"].as_str().unwrap()));
    assert_eq!(viewer.marker_counts(["zebra_stripes", "quokka_smile"]), [30, 20]);
    assert_eq!((viewer.total("heavy_caller") * 1e6).round() as u64, run.printed("heavy_caller"));
}

#[test]
fn every_kind_of_command_is_counted_and_timed_and_a_refused_call_is_not() {
    let run = record(&[], &[&opencl("every_command.c")]);
    let once = "WRITE_BUFFER NDRANGE_KERNEL TASK NATIVE_KERNEL COPY_BUFFER FILL_BUFFER WRITE_BUFFER_RECT \
        COPY_BUFFER_RECT READ_BUFFER_RECT MIGRATE_MEM_OBJECTS MAP_BUFFER WRITE_IMAGE FILL_IMAGE COPY_IMAGE \
        COPY_IMAGE_TO_BUFFER COPY_BUFFER_TO_IMAGE READ_IMAGE MAP_IMAGE SVM_MEMFILL SVM_MEMCPY SVM_MAP SVM_UNMAP \
        SVM_FREE MARKER READ_BUFFER";
    let mut expected: Vec<_> = once
        .split(' ')
        .map(|kind| (kind, 1))
        .chain([("UNMAP_MEM_OBJECT", 2), ("BARRIER", 2)])
        .collect();
    let rows = run.list("commands").iter();
    let mut counted: Vec<_> =
        rows.map(|row| (row["type"].as_str().unwrap(), row["count"].as_u64().unwrap())).collect();
    counted.sort_unstable();
    expected.sort_unstable();
    assert_eq!(counted, expected);
    assert_eq!(
        (run.sum("commands", "untimed"), run.sum("commands", "failed")),
        (0, 0),
        "{}",
        run.stderr
    );
}

#[test]
fn stages_lie_between_the_enqueue_and_the_wait_on_the_hosts_clock() {
    let trace = record(&[], &[&opencl("two_callers.c")]).trace();
    let error_ns = trace.devices.rows()[0].clock_error_ns.unwrap();
    let class_of = |site| trace.operations[trace.sites[site].operation].class;
    let waits = trace.events.calls.iter().filter(|call| class_of(call.site) == Class::Wait);
    let waits: Vec<_> = waits.collect();
    assert_eq!((trace.events.commands.len(), waits.len()), (50, 50));
    for (command, wait) in trace.events.commands.iter().zip(waits) {
        let Outcome::Timed(stages) = command.outcome else { panic!("{command:?}") };
        let queued_ns = stages.queued_ns.unwrap();
        assert!(
            command.enqueue_ns <= queued_ns + error_ns && queued_ns <= command.return_ns + error_ns
        );
        assert!(
            stages.submit_ns.is_some() && stages.end_ns <= wait.end_ns + error_ns,
            "{command:?} {wait:?}"
        );
    }
}

#[test]
fn each_call_that_can_take_long_has_its_class_and_its_place() {
    let run = record(&[], &[&opencl("every_command.c")]);
    for (name, class, count) in [
        ("clBuildProgram", "build", 1),
        ("clEnqueueMapBuffer", "wait", 1),
        ("clEnqueueMapImage", "wait", 1),
        ("clEnqueueReadBuffer", "wait", 1),
        ("clFinish", "wait", 1),
        ("clCreateContext", "other", 1),
        ("clCreateBuffer", "other", 2),
        ("clCreateKernel", "other", 2),
        ("clSVMAlloc", "other", 1),
    ] {
        let row = run.row("calls", name);
        assert!(row["class"] == class && row["count"] == count && row["line"].is_u64(), "{row}");
    }
    assert!(!run.has("calls", "clSetKernelArg"));
}

#[test]
fn two_processes_share_one_trace_and_one_device() {
    let program = opencl("two_callers.c");
    let run = record(&["--no-enqueue-stacks"], &["sh", "-c", r#""$0" & "$0"; wait"#, &program]);
    assert_eq!((run.sum("commands", "count"), run.sum("commands", "untimed")), (100, 0));
    assert_eq!(run.list("devices").len(), 1);
    assert!(run.trace().sites.rows().iter().all(|site| site.stack.is_none()));
}
