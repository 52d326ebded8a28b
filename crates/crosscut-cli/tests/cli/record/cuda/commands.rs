//! What a healthy program's trace holds. The scripted device takes exactly the time that it is told.

use crosscut_trace::Launch;
use serde_json::json;

use super::{ZEBRA, record_scene, scenes, use_scripted_cuda};
use crate::{record::recorded::record_with, support::Fields};

#[test]
fn every_kernel_copy_and_fill_is_timed_and_a_refused_launch_makes_none() {
    let run = record_scene(&[], "everything");
    for (name, work) in [
        (ZEBRA, [5, 5000]),
        ("quokka", [1, 300]),
        ("MEMCPY_HTOD_PAGEABLE", [1, 1000]),
        ("MEMCPY_HTOD_PINNED", [1, 2000]),
        ("MEMCPY_PTOP", [1, 500]),
        ("MEMCPY_DTOH_PAGEABLE", [1, 4000]),
        ("MEMSET", [1, 64]),
    ] {
        assert_eq!(run.work(name), work, "{name}");
    }
    assert_eq!(run.tally(), [11, 0, 0]);
    assert_eq!(run.row("commands", ZEBRA).field("type"), "KERNEL");
    assert_eq!(run.list("devices")[0].field("name"), "Scripted GPU");
    assert!(run.list("devices")[0].field("clock_error_ns").is_null());
    assert_eq!(run.cuda_notices(), []);
    assert!(run.stderr.contains("untried on a GPU"), "{}", run.stderr);
}

#[test]
fn device_time_is_charged_to_the_stack_and_the_ranges_that_launched_it() {
    let run = record_scene(&[], "everything");
    assert_eq!(run.number("spans", "upload", "device_ns"), 3064);
    assert_eq!(run.number("spans", "compute", "device_ns"), 5300);
    assert_eq!(run.number("functions", "launch", "device_ns"), 5000);
    let folded = run.folded("device");
    let (stack, _) = folded.iter().find(|(_, ns)| *ns == 5000).unwrap();
    assert!(stack.ends_with("main;everything;launch;compute;zebra(float*)"), "{stack}");
}

#[test]
fn waits_loads_and_allocations_are_calls_and_a_pageable_copy_is_a_wait() {
    let run = record_scene(&[], "everything");
    for (name, class, count) in [
        ("cuStreamSynchronize", "wait", 1),
        ("cuMemcpyHtoD", "wait", 1),
        ("cuMemcpyDtoHAsync", "wait", 1),
        ("cuMemcpyHtoDAsync", "launch", 1),
        ("cuLaunchKernel", "launch", 6),
        ("cuModuleLoadData", "build", 2),
        ("cuMemAlloc", "other", 1),
    ] {
        let row = run.row("calls", name);
        assert_eq!(
            [row.field("class"), row.field("count")],
            [&json!(class), &json!(count)],
            "{name}"
        );
    }
}

#[test]
fn records_from_many_buffers_are_all_joined() {
    let run = record_scene(&[], "many");
    assert_eq!([run.work(ZEBRA), run.work("quokka")], [[10_000, 10_000]; 2]);
    assert_eq!(run.cuda_notices(), []);
}

#[test]
fn a_graph_s_commands_share_its_launch_and_a_captured_launch_runs_nothing() {
    let run = record_scene(&[], "graph");
    assert_eq!(run.work(ZEBRA), [3 * 499, 3 * 49_900]);
    assert_eq!(run.work("MEMSET"), [3, 30]);
    assert_eq!(run.tally(), [3 * 500 + 2, 0, 0]);
    assert_eq!(run.number("spans", "replay", "device_ns"), 3 * 49_910);
    assert_eq!(run.number("functions", "capture", "device_ns"), 1);
    let trace = run.trace();
    let shared = trace.events.commands.iter().filter(|it| matches!(it.launch, Launch::Shared(_)));
    assert_eq!(shared.count(), 3 * 500);
    assert_eq!(run.cuda_notices(), []);
}

#[test]
fn loading_at_a_first_launch_is_one_build() {
    let run = record_scene(&[], "lazy_loading");
    let row = run.row("calls", "loading at launch");
    assert_eq!([row.field("class"), row.field("count")], [&json!("build"), &json!(1)]);
    // The scripted driver says 2 ms. Ticks are converted to the host's clock to a microsecond or so.
    assert!(run.number("calls", "loading at launch", "total_ns").abs_diff(2_000_000) < 50_000);
}

#[test]
fn calls_that_share_a_correlation_id_lack_no_command() {
    let run = record_scene(&[], "shared_correlation");
    assert_eq!((run.tally(), run.work("MEMSET")), ([2, 0, 0], [2, 200]));
}

#[test]
fn a_command_without_a_launch_is_kept_and_counted() {
    let run = record_scene(&[], "without_launch");
    assert_eq!(run.work("stray"), [1, 50]);
    let notice = run.only_cuda_notice();
    assert_eq!((notice.code.as_str(), notice.figures["count"]), ("commands-without-launch", 1));
}

#[test]
fn each_thread_s_work_goes_to_its_own_device_and_range() {
    let run = record_scene(&[], "two_devices");
    assert_eq!(run.number("devices", "Scripted GPU (GPU 0)", "busy_ns"), 500 * 20);
    assert_eq!(run.number("devices", "Scripted GPU (GPU 1)", "busy_ns"), 500 * 30);
    assert_eq!(run.number("spans", "first", "device_ns"), 500 * 20);
    assert_eq!(run.number("spans", "second", "device_ns"), 500 * 30);
}

#[test]
fn processes_share_a_device_though_their_correlation_ids_collide() {
    let script = format!("{0} kernels & {0} layers; wait", scenes());
    let run = record_with(&["--cuda"], &["sh", "-c", &script], use_scripted_cuda).succeeded();
    assert_eq!(run.list("devices").len(), 1);
    assert_eq!(run.number("functions", "kernels", "device_ns"), 10_000);
    assert_eq!(run.number("functions", "layers", "device_ns"), 3 * 142);
}

#[test]
fn tensorrt_s_and_pytorch_s_ranges_give_time_by_layer() {
    let run = record_scene(&[], "layers");
    for (name, device_ns) in
        [("aten::mm", 300), ("/conv1/Conv + /relu/Relu", 120), ("ExecutionContext::enqueueV3", 126)]
    {
        let row = run.list("spans").iter().find(|it| it["name"].as_str().unwrap().ends_with(name));
        assert_eq!([&row.unwrap()["count"], &row.unwrap()["device_ns"]], [3, device_ns], "{name}");
    }
    assert!(run.trace().details.is_empty());
}

#[test]
fn sizes_and_shapes_are_kept_only_when_detailed() {
    let run = record_scene(&["--verbosity", "detailed"], "layers");
    let trace = run.trace();
    let fields = Vec::from_iter(trace.details.rows().iter().flat_map(|it| it.fields.clone()));
    for (key, value) in [
        ("shapes", "[[8, 4], [4, 2]]"),
        ("grid", "[7, 1, 1]"),
        ("block", "[32, 1, 1]"),
        ("registers", "24"),
        ("shared_memory", "512"),
    ] {
        assert!(fields.contains(&(key.into(), value.into())), "{key} in {fields:?}");
    }
    let run = record_scene(&["--verbosity", "detailed"], "everything");
    assert_eq!(run.number("commands", "MEMCPY_PTOP", "bytes"), 500);
}

#[test]
fn verbosity_none_keeps_times_and_no_name() {
    let run = record_scene(&["--verbosity", "none"], "layers");
    assert_eq!(run.work("KERNEL"), [9, 3 * 142]);
    let everything = format!("{:?}", run.trace());
    for name in ["zebra", "quokka", "aten", "conv1"] {
        assert!(!everything.contains(name), "{name}");
    }
}

#[test]
fn the_program_keeps_its_errno_and_its_signals() {
    let run = record_scene(&[], "looks_around");
    assert_eq!([run.printed("errno"), run.printed("signal")], [4242, libc::SIGUSR1 as u64]);
}
