//! Processors that this machine is not: one with two kinds of core, and one with many offline.

use std::fs;

use crosscut_testkit::{
    counting::{assert_within_a_percent, stand_in_pmu},
    nvtx_headers,
};

use super::{
    confined::recorder,
    programs::build,
    recorded::Recorded,
    support::{Fields, Sandbox},
};

/// Records `two_cores.c` where CPU 0 and CPU 1 are of different kinds, as on Intel's hybrid processors.
fn on_hybrid(options: &[&str]) -> Recorded {
    let sandbox = Sandbox::new();
    for (name, type_id, cpus) in [("cpu_core", "4", "0"), ("cpu_atom", "10", "1")] {
        let folder = sandbox.path("pmus").join(name);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("type"), type_id).unwrap();
        fs::write(folder.join("cpus"), cpus).unwrap();
    }
    let program = build("two_cores.c", &[&nvtx_headers()]);
    let mut recorder = recorder(&sandbox, &["pmus"], options, &[&program]);
    recorder
        .env("LD_PRELOAD", stand_in_pmu(env!("CARGO_TARGET_TMPDIR")))
        .env("STAND_IN_HYBRID", "1");
    let output = recorder.output().unwrap();
    Recorded::read(sandbox, output).succeeded()
}

/// Under the stand-in, every hardware event counts page faults.
#[test]
fn a_hardware_event_is_the_sum_over_both_kinds_of_core() {
    let run = on_hybrid(&["-e", "instructions,cycles,page-faults"]);
    let in_span = run.row("spans", "both").field("counters");
    for event in ["instructions", "cycles"] {
        let faults = run.number("counters", "page-faults", "total");
        assert_within_a_percent(run.number("counters", event, "total"), faults);
        assert_eq!(run.row("counters", event).field("estimated"), false, "{}", run.stderr);
        assert_within_a_percent(in_span.field(event).as_u64().unwrap(), 20_000);
    }
    assert!(!run.warns("estimates"), "{}", run.stderr);
}

#[test]
fn an_event_that_one_kind_of_core_lacks_is_null_with_its_cure() {
    let run = on_hybrid(&["-e", "ref-cycles"]);
    assert!(run.row("counters", "ref-cycles").field("total").is_null());
    assert!(run.warns("taskset -c 0"), "{}", run.stderr);
}

#[test]
fn offline_cpus_get_no_ring_and_so_take_no_locked_memory() {
    let sandbox = Sandbox::new();
    let mut recorder =
        recorder(&sandbox, &[], &[], &["sh", "-c", "ls -l /proc/$PPID/fd | grep -c perf_event"]);
    let stand_in = stand_in_pmu(env!("CARGO_TARGET_TMPDIR"));
    let mut events = |possible: &str| {
        let output = recorder.env("LD_PRELOAD", &stand_in).env("STAND_IN_POSSIBLE_CPUS", possible);
        String::from_utf8(output.output().unwrap().stdout).unwrap().trim().parse::<u32>().unwrap()
    };
    let online = std::thread::available_parallelism().unwrap().get();
    assert_eq!(events(&(online + 126).to_string()), events("0"));
}
