//! CPU samples of native programs.

use std::process::Command;

use super::{
    profiler_cli::ProfilerCli,
    programs::build,
    recorded::{Recorded, record},
    support::{Fields, Sandbox, stdout_of},
};

fn samples(run: &Recorded, function: &str) -> u64 {
    run.number("functions", function, "total_samples")
}

#[test]
fn shares_are_within_three_points_without_frame_pointers() {
    let run = record(&[], &[&build("shares.cc", &[])]);
    let all = run.sum("functions", "self_samples");
    for (function, percent) in [("three_quarters", 75), ("one_quarter", 25), ("main", 100)] {
        assert!(
            (samples(&run, function) * 100).abs_diff(percent * all) <= 3 * all,
            "{}",
            run.stderr
        );
    }
    assert!(run.list("commands").is_empty() && run.list("devices").is_empty());

    run.sandbox.stdout(&["export", "run.crosscut", "-o", "profile.json"]);
    let viewer = ProfilerCli::load(run.sandbox.path("profile.json"));
    viewer.select("shares");
    assert_eq!(viewer.total("three_quarters") as u64, samples(&run, "three_quarters"));
}

#[test]
fn threads_children_templates_and_inlined_calls_are_named() {
    let run = record(&[], &[&build("shares.cc", &[]), "spread"]);
    assert!(samples(&run, "in_child") > 50, "{}", run.stderr);
    let has = |frames: [&str; 2]| {
        run.folded("cpu").iter().any(|(stack, _)| {
            stack.split_once(frames[0]).is_some_and(|(_, rest)| rest.contains(frames[1]))
        })
    };
    assert!(has(["model::Solver<float>::iterate", "inlined_step"]), "{:?}", run.folded("cpu"));
    assert_eq!(run.list("processes").len(), 2);
}

#[test]
fn a_stripped_program_is_named_by_its_debug_file() {
    let (folder, built) = (Sandbox::new(), build("shares.cc", &[]));
    let objcopy =
        |args: &[&str]| stdout_of(Command::new("objcopy").args(args).current_dir(folder.path(".")));
    objcopy(&["--only-keep-debug", &built, "shares.debug"]);
    objcopy(&["--strip-all", "--add-gnu-debuglink=shares.debug", &built, "shares"]);
    let run = record(&[], &[folder.path("shares").to_str().unwrap(), "spread"]);
    assert!(run.row("functions", "in_child")["file"].as_str().unwrap().ends_with("shares.cc"));
}

#[test]
fn a_program_that_is_deleted_while_it_runs_keeps_its_names() {
    let script = r#"cp "$0" copy; ./copy & sleep 0.5; rm copy; wait"#;
    let run = record(&[], &["sh", "-c", script, &build("shares.cc", &[])]);
    assert!(samples(&run, "three_quarters") > 0);
}

#[test]
fn without_samples_the_counts_are_null_and_not_zero() {
    let run = record(&["--no-samples"], &[&super::programs::opencl("two_callers.c")]);
    assert!(run.row("functions", "heavy_caller").field("self_samples").is_null());
    assert!(run.report.field("sample_event").is_null());
}
