//! Kernels, copies and fills, and the calls that launch them.

use crosscut_trace::{Class, Launch, Ready};

use crate::*;

fn calls(trace: &Trace) -> Vec<(&str, Class)> {
    let operations = trace.events.calls.iter().map(|call| trace.sites[call.site].operation);
    operations.map(|id| (trace.operations[id].name(), trace.operations[id].class)).collect()
}

#[test]
fn nanoseconds_since_1970_are_exact() {
    let trace = read(file(&[
        event("kernel", "first", 7, "1712195495505582.001", "0.002", "\"device\": 0"),
        event("kernel", "second", 7, "1712195495505582.004", "1.123", "\"device\": 0"),
    ]));
    assert_eq!([times(&trace, "first"), times(&trace, "second")], [(0, 2), (3, 1126)]);
    assert_eq!(trace.run.start_unix_ns, Some(1_712_195_495_505_582_001));
}

#[test]
fn the_header_may_follow_the_events() {
    let header = r#"], "baseTimeNanoseconds": 1700000000000000000,
        "distributedInfo": {"backend": "nccl", "rank": 3, "world_size": 8, "pg_config": [{"rank": 5}]},
        "deviceProperties": [{"id": 0, "name": "Test GPU"}, {"id": 1, "name": "Another"}]}"#;
    let trace = read(file(&[launch("k", MAIN, 5)]).replace("]\n}", header));
    assert_eq!(trace.run.start_unix_ns, Some(1_700_000_000_000_005_000));
    assert_eq!((trace.processes.rows()[0].rank, trace.run.ranks), (Some(3), Some(8)));
    assert_eq!(Vec::from_iter(trace.devices.rows().iter().map(|it| &*it.name)), ["Test GPU"]);
}

#[test]
fn the_names_and_ids_of_2021_are_read() {
    let trace = read(
        r#"{"traceEvents": [
        {"ph": "X", "cat": "Operator", "name": "aten::mm", "pid": 9, "tid": "9", "ts": 10, "dur": 9,
         "args": {"Call stack": "/env/site-packages/torch/x.py(12): linear;train.py(46): <module>"}},
        {"ph": "X", "cat": "Runtime", "name": "cudaLaunchKernel", "pid": 9, "tid": "9", "ts": 11, "dur": 2,
         "args": {"correlation": 4}},
        {"ph": "X", "cat": "Kernel", "name": "k", "pid": 0, "tid": "stream 7", "ts": 20, "dur": 0,
         "args": {"device": 0, "stream": 7, "correlation": 4}},
        {"ph": "X", "cat": "Memset", "name": "Memset (Device)", "pid": 0, "tid": "stream 7", "ts": 21, "dur": 1,
         "args": {"device": 0, "stream": 7, "correlation": 5, "bytes": 64}},
        {"ph": "M", "name": "thread_name", "pid": 9, "tid": "9", "args": {"name": "thread 9 (python)"}}
        ]}"#,
    );
    assert_eq!(times(&trace, "k"), (10_000, 10_000));
    assert_eq!(spans_over(&trace, "k"), ["aten::mm"]);
    assert_eq!(functions_over(&trace, "k"), ["<module>", "linear"]);
    assert_eq!(trace.details[command(&trace, "MEMSET").detail.unwrap()].bytes, Some(64));
    assert_eq!((trace.threads.rows()[0].tid, &*trace.threads.rows()[0].name), (9, "python"));
}

#[test]
fn a_command_without_a_launch_gets_nothing_invented() {
    let trace = read(file(&[
        host("user_annotation", "all", MAIN, (0, 100)),
        on_device("kernel", "early", (10, 20), 3),
        on_device("kernel", "migration", (30, 40), 0),
        call("cudaEventQuery", MAIN, (5, 6), 0),
    ]));
    for name in ["early", "migration"] {
        let command = command(&trace, name);
        assert_eq!((command.launch, command.own_enqueue_ns()), (Launch::Unknown, None));
        assert_eq!(spans_over(&trace, name), [""; 0]);
    }
    assert_eq!(notices(&trace), [("commands-without-launch".into(), 2)]);
}

#[test]
fn a_graph_s_commands_share_one_call() {
    let trace = read(file(&[
        on_device("kernel", "a", (50, 60), 1),
        on_device("gpu_memset", "Memset (Device)", (60, 61), 1),
        call("hipGraphLaunch", MAIN, (0, 40), 1),
    ]));
    let launch = trace.events.calls.iter().next().unwrap();
    assert_eq!(calls(&trace), [("hipGraphLaunch", Class::Launch)]);
    assert_eq!(trace.events.commands.len(), 2);
    for command in trace.events.commands.iter() {
        assert_eq!(command.launch, Launch::Shared(launch.id.unwrap()));
        assert_eq!((command.own_enqueue_ns(), command.ready), (None, Ready::Unknown));
    }
}

#[test]
fn a_call_is_classed_by_its_name_and_by_what_it_launched() {
    let trace = read(file(&[
        call("INVALID", MAIN, (0, 1), 1),
        on_device("kernel", "k", (50, 60), 1),
        call("cudaMemcpyAsync", MAIN, (2, 3), 2),
        on_device("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", (60, 61), 2),
        call("cudaMemcpyAsync", MAIN, (4, 70), 3),
        on_device("gpu_memcpy", "Memcpy DtoH (Device -> Pageable)", (61, 62), 3),
        call("cudaStreamSynchronize", MAIN, (70, 71), 4),
        on_device("cuda_sync", "Stream Sync", (70, 71), 4),
        on_device("gpu_user_annotation", "step", (50, 62), 0),
        call("cudaMalloc", MAIN, (80, 90), 5),
    ]));
    let classes = Vec::from_iter(calls(&trace).into_iter().map(|(_, class)| class));
    assert_eq!(classes, [Class::Launch, Class::Launch, Class::Wait, Class::Wait, Class::Other]);
    let names = Vec::from_iter(trace.events.commands.iter().map(|it| name_of(&trace, &it)));
    assert_eq!(names, ["k", "MEMCPY_HTOD_PINNED", "MEMCPY_DTOH_PAGEABLE"]);
    assert_eq!(notices(&trace), []);
}

#[test]
fn times_that_cannot_be_true_stretch_nothing() {
    let at = |category, name, start, duration| {
        event(category, name, MAIN, start, duration, "\"correlation\": 1")
    };
    let trace = read(file(&[
        at("cpu_op", "outer", "1700000000000000", "50"),
        at("cuda_runtime", "cudaGraphLaunch", "1700000000000010", "5"),
        at("kernel", "sound", "1700000000000007", "5"),
        at("kernel", "zeros", "0", "0"),
        at("kernel", "at the epoch", "0", "5"),
        at("kernel", "backwards", "1700000000000030", "-5"),
        at("cpu_op", "endless", "1700000000000020", "1700000000000020"),
    ]));
    assert_eq!(trace.run.duration_ns, 50_000);
    for name in ["zeros", "at the epoch", "backwards"] {
        assert_eq!(command(&trace, name).outcome, Outcome::Untimed, "{name}");
    }
    let expected = [("import-impossible-times".into(), 1), ("commands-before-launch".into(), 1)];
    assert_eq!(notices(&trace), expected);
    assert_eq!(trace.run.notices()[1].figures["worst_ns"], 3_000);
}

#[test]
fn unknown_categories_are_counted_and_named() {
    let foreign = host("mtia_ccp_events", "work", 3, (0, 5));
    let trace = read(file(&[host("cpu_op", "op", MAIN, (0, 9)), foreign.clone(), foreign]));
    assert_eq!(notices(&trace), [("unknown-categories".into(), 2)]);
    assert!(trace.run.warnings[0].ends_with("mtia_ccp_events (2)"), "{:?}", trace.run.warnings);
}

#[test]
fn a_file_that_lacks_kernels_or_stacks_says_so() {
    let codes = |events: &[String]| {
        Vec::from_iter(read(file(events)).run.notices().into_iter().map(|notice| notice.code))
    };
    assert_eq!(codes(&[call("cudaLaunchKernel", MAIN, (0, 5), 1)]), ["pytorch-no-kernels"]);
    assert_eq!(codes(&[launch("k", MAIN, 1)]), ["no-enqueue-stacks"]);
    let overhead = host("overhead", "Activity Buffer Request", MAIN, (2, 9));
    assert_eq!(
        codes(&[host("cpu_op", "aten::mm", MAIN, (0, 5)), overhead]),
        ["events-not-imported"]
    );
}
