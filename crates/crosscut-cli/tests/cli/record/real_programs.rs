//! Programs that other people wrote.

use std::process::Command;

use super::{programs::source, recorded::record, support::stdout_of};
use crate::parquet::assert_sums_are_the_report_s;

#[test]
fn clpeak_has_its_exact_count() {
    let run = record(&[], &["clpeak", "--kernel-latency"]);
    assert_eq!((run.sum("commands", "count"), run.sum("commands", "untimed")), (20_002, 0));
    assert!(run.stdout.contains("Kernel launch latency"), "{}", run.stdout);
    let bytes = std::fs::metadata(run.sandbox.path("run.crosscut")).unwrap().len();
    assert!(bytes < 20_002 * 24 + 200_000, "{bytes} bytes");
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
