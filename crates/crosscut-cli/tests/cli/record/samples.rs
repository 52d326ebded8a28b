//! CPU samples of native programs.

use std::process::Command;

use super::{
    confined::puppet,
    profiler_cli::ProfilerCli,
    programs::build,
    recorded::{Recorded, record},
    support::{Fields, Sandbox, stdout_of},
    windows::within_duration,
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
    let script = r#"cp "$0" copy; exec ./copy"#;
    let (sandbox, mut live, _) =
        within_duration(&[], &["sh", "-c", script, &puppet()], |sandbox, live| {
            live.order("pid");
            std::fs::remove_file(sandbox.path("copy")).unwrap();
            live.order("first");
        });
    assert!(samples(&Recorded::read(sandbox, live.finish()).succeeded(), "first") > 0);
}

fn namesakes() -> String {
    build("namesakes.cc", &["-xc++", &super::programs::source("namesake.c")])
}

#[test]
fn functions_of_one_name_in_two_files_have_a_row_each() {
    let run = record(&[], &[&namesakes()]);
    let rows = run.list("functions").iter().filter(|row| row["name"] == "work()");
    let mut files: Vec<_> =
        rows.map(|row| row["file"].as_str().unwrap().rsplit('/').next().unwrap()).collect();
    files.sort_unstable();
    assert_eq!(files, ["namesake.c", "namesakes.cc"], "{}", run.stderr);
}

#[test]
fn a_program_s_code_is_its_own_whatever_it_or_its_namespace_is_called() {
    for path in ["./python_solver", "./java_bridge", "solver/build/solver"] {
        let script = r#"install -D "$0" "$1" && exec "$1""#;
        let trace = record(&[], &["sh", "-c", script, &namesakes(), path]).trace();
        let step = trace.functions.rows().iter().find(|it| it.name == "core::step()").unwrap();
        assert_eq!(step.kind, crosscut_trace::FunctionKind::Program, "{path}");
        assert!(!step.is_from_standard_library());
    }
}

#[test]
fn without_samples_the_counts_are_null_and_not_zero() {
    let run = record(&["--no-samples"], &[&super::programs::opencl("two_callers.c")]);
    assert!(run.row("functions", "heavy_caller").field("self_samples").is_null());
    assert!(run.report.field("sample_event").is_null());
}
