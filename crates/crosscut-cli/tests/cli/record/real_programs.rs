//! Programs that other people wrote.

use std::process::Command;

use crosscut_trace::Trace;

use super::{programs::source, recorded::record, support::stdout_of};
use crate::parquet::assert_sums_are_the_report_s;

fn saved_size(trace: &Trace) -> usize {
    let mut file = Vec::new();
    trace.write(&mut file).unwrap();
    file.len()
}

/// Thread states have a bound of their own, because the scheduler decides how many there are: a
/// busy machine switches threads more often.
fn assert_compact(mut trace: Trace) {
    let whole = saved_size(&trace);
    let states = std::mem::take(&mut trace.events.thread_states).len();
    let rest = saved_size(&trace);
    let commands = trace.events.commands.len();
    assert!(rest < commands * 24 + 200_000, "{rest} bytes for {commands} commands");
    assert!(whole - rest <= states * 6 + 1_000, "{} bytes for {states} states", whole - rest);
}

#[test]
fn clpeak_has_its_exact_count() {
    let run = record(&[], &["clpeak", "--kernel-latency"]);
    assert_eq!((run.sum("commands", "count"), run.sum("commands", "untimed")), (20_002, 0));
    assert!(run.stdout.contains("Kernel launch latency"), "{}", run.stdout);
    assert_compact(run.trace());
    assert_sums_are_the_report_s(&run.sandbox, &["commands", "calls", "functions"]);
}

#[test]
fn clblast_has_its_exact_count_and_its_bare_results() {
    let run = record(&[], &["clblast_test_xaxpy", "-q"]);
    assert_eq!((run.sum("commands", "count"), run.sum("commands", "untimed")), (2_880, 0));
    assert_eq!(run.stdout, stdout_of(Command::new("clblast_test_xaxpy").arg("-q")));
}

#[test]
fn pyopencl_has_its_exact_count_and_its_result() {
    let run = record(&[], &["/usr/bin/python3", &source("saxpy.py")]);
    assert_eq!((run.number("commands", "saxpy", "count"), run.sum("commands", "count")), (25, 27));
    assert_eq!((run.printed("sum"), run.sum("commands", "untimed")), (25 * 1023 * 1024, 0));
    assert_eq!(run.beneath("device", &["<module>"]), run.sum("commands", "device_ns"));
    assert!(!run.warns("--runtime-stacks"), "{}", run.stderr);
}
