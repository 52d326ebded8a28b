//! What each verbosity keeps.

use std::fs;

use super::{
    programs::opencl,
    recorded::{Recorded, record, record_with},
};
use crate::{html::page_text, parquet::query};

/// Every text that the trace holds, and each export of it.
fn everything(run: &Recorded, options: &[&str]) -> String {
    let mut all = run.sandbox.stdout(&[&["report", "run.crosscut", "--json"], options].concat());
    all += &page_text(&run.sandbox, options);
    run.sandbox.stdout(&[&["export", "-o", "out.parquet"], options].concat());
    let rows = "SELECT * FROM read_parquet('out.parquet/*', union_by_name = true)";
    all += &query(&run.sandbox, rows).to_string();
    for (format, weight) in
        [("firefox", "cpu"), ("chrome", "cpu"), ("folded", "cpu"), ("folded", "device")]
    {
        let mut args = vec!["export", "run.crosscut", "-o", "out", "--format", format];
        args.extend((format == "folded").then_some(["--weight", weight]).into_iter().flatten());
        run.sandbox.stdout(&[&args, options].concat());
        all += &fs::read_to_string(run.sandbox.path("out")).unwrap();
    }
    all
}

fn has_a_name(text: &str) -> bool {
    text.contains("zebra") || text.contains("quokka")
}

#[test]
fn none_leaves_no_kernel_name_even_in_a_symbol_or_a_path() {
    for cache in ["1", "0"] {
        let program = opencl("two_callers.c");
        let run = record_with(&["--verbosity", "none"], &[&program], |recorder| {
            _ = recorder.env("POCL_KERNEL_CACHE", cache)
        })
        .succeeded();
        assert_eq!(run.number("commands", "NDRANGE_KERNEL", "count"), 50);
        assert!(cache == "0" || run.number("functions", "[kernel]", "self_samples") > 0);
        assert!(!has_a_name(&format!("{:?}{}", run.trace(), run.stderr)));
        assert!(!has_a_name(&everything(&run, &[])));
    }
}

#[test]
fn a_trace_can_be_lowered_but_not_raised() {
    let run = record(&[], &[&opencl("two_callers.c")]);
    assert!(has_a_name(&everything(&run, &[])));
    assert!(!has_a_name(&everything(&run, &["--verbosity", "none"])));
    assert!(run.trace().details.is_empty());
    assert!(
        run.sandbox
            .error(&["report", "run.crosscut", "--verbosity", "detailed"])
            .contains("cannot raise")
    );
}

#[test]
fn detailed_adds_sizes_bytes_arguments_and_build_options() {
    let trace = record(&["--verbosity", "detailed"], &[&opencl("every_command.c")]).trace();
    let detail = |kind: &str| {
        let is_it = |site| trace.operations[trace.sites[site].operation].kind == kind;
        let of_command = trace
            .events
            .commands
            .iter()
            .find(|command| is_it(command.site))
            .map(|command| command.detail);
        let id = of_command.or_else(|| {
            trace.events.calls.iter().find(|call| is_it(call.site)).map(|call| call.detail)
        });
        &trace.details[id.flatten().unwrap()]
    };
    let bytes = ["WRITE_BUFFER", "COPY_BUFFER", "READ_BUFFER_RECT", "READ_IMAGE"]
        .map(|kind| detail(kind).bytes.unwrap());
    assert_eq!(bytes, [4096 * 4, 256, 8 * 8, 8 * 8 * 16]);
    let fields = |kind| {
        detail(kind)
            .fields
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect::<Vec<_>>()
    };
    assert_eq!(fields("NDRANGE_KERNEL"), ["global size=4096", "arg rounds=7"]);
    assert_eq!(fields("clBuildProgram"), ["options=-cl-kernel-arg-info"]);
}
