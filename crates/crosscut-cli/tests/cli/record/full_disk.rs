//! A disk that fills, and a limit on the size of files.

use std::{fs, process::Command};

use super::{
    confined::{CROSSCUT, JOURNAL, Live, confined, names_in, puppet, record_under, recorder},
    recorded::Recorded,
    support::{Fields, Sandbox, stdout_of},
};

/// Records the puppet on a disk of 1 MiB, and takes the trace from there.
fn on_small_disk(orders: &[&str]) -> Recorded {
    let sandbox = Sandbox::new();
    let script = r#""$0" record -o disk/run.crosscut "$@" && cp disk/run.crosscut ."#;
    let program = puppet();
    let command = [&["sh", "-c", script, CROSSCUT, &program], orders].concat();
    let output = confined(&sandbox, &["small-disk"], &command).output().unwrap();
    Recorded::read(sandbox, output).succeeded()
}

#[track_caller]
fn assert_loss_is_counted(run: &Recorded, launched: u64, cause: &str) {
    let (kept, lost) =
        (run.sum("commands", "count"), run.report["lost"]["commands"].as_u64().unwrap());
    assert!(kept > 0 && lost > 0 && kept + lost == launched, "{kept} + {lost}\n{}", run.stderr);
    assert!(run.warns(cause) && run.stderr.contains(" lost"), "{}", run.stderr);
}

#[test]
fn a_journal_that_fills_its_disk_counts_what_it_loses() {
    assert_loss_is_counted(&on_small_disk(&["launch=20000"]), 20_000, "No space left");
}

#[test]
fn a_program_that_fills_the_disk_still_gets_its_trace() {
    let run = on_small_disk(&["launch=10", "fill", "launch=4000"]);
    assert_loss_is_counted(&run, 4010, "No space left");
}

#[test]
fn a_limit_on_file_size_never_kills_the_program() {
    let run = record_under(&[], &[], &[&puppet(), "launch=10", "file=100000", "launch=4000"]);
    assert_loss_is_counted(&run, 4010, "File too large");
}

#[test]
fn a_limit_too_small_for_the_agent_is_explained_before_anything_runs() {
    let sandbox = Sandbox::new();
    let output = recorder(&sandbox, &["file=100000"], &[], &["touch", "ran"]).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(125) && message.contains("ulimit -f"), "{message}");
    assert!(names_in(&sandbox.path(".")).is_empty());
}

#[test]
fn a_limit_too_small_for_cpu_timers_costs_only_the_samples() {
    let run = record_under(&["no-perf", "file=16000000"], &[], &[&puppet(), "launch=10"]);
    assert!(
        run.warns("File too large") && run.report.field("sample_event").is_null(),
        "{}",
        run.stderr
    );
    assert_eq!(run.sum("commands", "count"), 10);
}

#[test]
fn a_trace_that_cannot_be_written_leaves_the_earlier_one_and_the_journal() {
    let sandbox = Sandbox::new();
    sandbox.stderr(&["record", "true"]);
    let earlier = fs::read(sandbox.path("run.crosscut")).unwrap();
    let mut live = Live::puppet(&sandbox, &[], &[]);
    live.order("launch=3000");
    stdout_of(Command::new("prlimit").args(["--fsize=2000", "--pid", &live.pid().to_string()]));
    let output = live.finish();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(125) && message.contains("crosscut recover"), "{message}");
    assert_eq!(fs::read(sandbox.path("run.crosscut")).unwrap(), earlier);
    assert_eq!(names_in(&sandbox.path(".")), ["run.crosscut", JOURNAL]);
    assert_eq!(Recorded::recover(sandbox).sum("commands", "count"), 3000);
}
