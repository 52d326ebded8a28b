//! Narrowing to a time range, a span or a process.

use crosscut_analysis::{Filter, FilterError, Report};
use crosscut_testkit::script::{MS, Script};
use crosscut_trace::{Counter, Id, Reading, Trace};

use crate::{engine, function, span};

fn narrowed(mut trace: Trace, set: impl FnOnce(&mut Filter)) -> Result<Report, FilterError> {
    let mut filter = Filter::default();
    set(&mut filter);
    let window = filter.apply(&mut trace)?;
    Ok(Report::within(&trace, &window))
}

/// Some 100 ms of warm-up and then 100 ms of work, with 1,000 faults in each millisecond.
fn program() -> Trace {
    let mut trace = Script::run(|s| {
        for (phase, kernel) in [("warm-up", "cold"), ("work", "hot")] {
            s.span(phase, |s| {
                s.call(phase, |s| s.compute(40));
                s.span("inner", |s| s.launch(kernel, 60 * MS));
                s.finish();
            });
        }
    });
    let mut counter = Counter::new("page-faults", Id::at(0));
    counter.total = Some(200_000);
    let counter = trace.counters.push(counter);
    trace.events.readings.extend((1..=4).map(|i| Reading::new(counter, i * 50 * MS, i * 50_000)));
    trace
}

#[test]
fn a_time_range_cuts_spans_and_keeps_a_running_command_s_busy_time() {
    let report =
        narrowed(program(), |f| (f.from_ns, f.to_ns) = (Some(90 * MS), Some(130 * MS))).unwrap();
    assert_eq!((report.duration_ns, report.commands.len()), (Some(40 * MS), 0));
    assert_eq!(report.devices[0].busy_ns.unwrap() / MS, 10);
    assert_eq!(function(&report, "work").self_samples, Some(30));
    assert_eq!(span(&report, "warm-up").total_ns.unwrap() / MS, 10);
    assert_eq!((report.counters[0].total, report.counters[0].estimated), (Some(40_000), true));
}

#[test]
fn a_span_keeps_what_it_enqueued_however_late_that_ran() {
    let report = narrowed(program(), |f| f.span = Some("inner".into())).unwrap();
    assert_eq!((report.device_ns, report.devices[0].busy_ns), (Some(120 * MS), Some(120 * MS)));
    assert_eq!(report.sampling.unwrap().samples, 0);

    let report = narrowed(program(), |f| f.span = Some("work".into())).unwrap();
    assert_eq!(report.commands.iter().map(|row| &row.name).collect::<Vec<_>>(), ["hot"]);
    assert_eq!((report.duration_ns.unwrap() / MS, report.counters[0].total), (100, None));
}

#[test]
fn a_process_keeps_only_its_own() {
    let trace = Script::process(program(), None, |s| s.launch("child", MS));
    let report = narrowed(trace, |f| f.pid = Some(101)).unwrap();
    assert_eq!((report.processes.len(), report.device_ns), (1, Some(MS)));
    assert!(report.spans.is_empty() && report.counters[0].unavailable.is_some());
}

#[test]
fn a_filter_that_matches_nothing_says_what_there_is() {
    let error = |trace, set: fn(&mut Filter)| narrowed(trace, set).unwrap_err().to_string();
    assert!(
        error(program(), |f| f.span = Some("wrok".into()))
            .contains(r#""warm-up", "inner", "work""#)
    );
    assert!(error(program(), |f| f.pid = Some(7)).contains("100"));
    assert!(error(program(), |f| f.from_ns = Some(999 * MS)).contains("lasts 200 ms"));
    assert!(error(engine(1, &[("a", "b", 1)]), |f| f.to_ns = Some(1)).contains("no start times"));
}
