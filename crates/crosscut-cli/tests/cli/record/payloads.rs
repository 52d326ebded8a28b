//! NVTX's payload and counter extensions, from real clients.

use crosscut_testkit::{nvtx_headers, tool};
use crosscut_trace::{Detail, Id, Label};

use super::{
    programs::{build, source},
    recorded::{Recorded, record},
};

/// Each span and then each mark, as `name: field=value, …`.
fn described(run: &Recorded) -> Vec<String> {
    let trace = run.trace();
    let describe = |label: Id<Label>, detail: Option<Id<Detail>>| {
        let fields = detail.iter().flat_map(|&detail| &trace.details[detail].fields);
        let fields: Vec<_> = fields.map(|(name, value)| format!("{name}={value}")).collect();
        format!("{}: {}", trace.labels[label].name, fields.join(", "))
    };
    let spans =
        trace.events.spans.iter().map(|it| describe(*trace.scopes.frame(it.scope), it.detail));
    spans.chain(trace.events.marks.iter().map(|mark| describe(mark.label, mark.detail))).collect()
}

#[test]
fn a_range_that_is_popped_with_a_payload_ends_there() {
    let run = record(&[], &[&build("payloads.c", &[&nvtx_headers()])]);
    assert_eq!((run.sum("spans", "count"), run.sum("spans", "unfinished")), (4, 0));
    assert_eq!(described(&run)[..4], ["AllReduce: ", "load: ", "train: ", "afterwards: "]);
    assert!(!run.warns("unbalanced") && run.warns("submitted afterwards"), "{}", run.stderr);
}

#[test]
fn payloads_and_counters_from_c_become_fields() {
    let run = record(&["--verbosity", "detailed"], &[&build("payloads.c", &[&nvtx_headers()])]);
    assert_eq!(
        described(&run),
        [
            "AllReduce: payload=7, root=-1, bytes=4096, operation=Max",
            "load: shape=[2, -3, 4], note=größe",
            "train: shape=[2, -3, 4], note=größe, payload=0.25",
            "afterwards: ",
            "list: values=[5, 6]",
            "list: values=[not decoded]",
            "depth: value=-4",
            "depth: value=unavailable",
            "depth: value=8, timestamp=100",
            "depth: value=9, timestamp=200",
        ]
    );
    assert!(run.warns("shown as [not decoded]"), "{}", run.stderr);
}

#[test]
fn arrays_records_and_counters_from_python_become_fields() {
    let python = tool("python/bin/python");
    let run =
        record(&["--verbosity", "detailed"], &[python.to_str().unwrap(), &source("payloads.py")]);
    assert_eq!(
        described(&run),
        ["array: size=2, data=[701, 702]", "record: rows=901, ratio=0.5", "depth: value=801"]
    );
}
