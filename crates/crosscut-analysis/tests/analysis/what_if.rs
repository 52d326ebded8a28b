//! Predictions, checked against the same script acted out with the change.

use crosscut_analysis::{Filter, Report, SpeedupKind, Speedups, WhatIfError};
use crosscut_testkit::script::{MS, Script};
use crosscut_trace::Trace;

fn predicted_ns(trace: &Trace, asked: &[(&str, f64)]) -> u64 {
    let speedups = Speedups::new(trace, asked.iter().copied()).unwrap();
    let window = Filter::default().apply(&mut trace.clone()).unwrap();
    let Ok(report) = Report::predict(trace, &window, &speedups);
    report.what_if.unwrap().duration_ns
}

/// Each step overlaps a kernel with host code, and then reads. The times are in milliseconds.
fn pipeline(kernel: u64, decode: u64, read: u64) -> Trace {
    Script::run(|s| {
        for _ in 0..10 {
            s.launch("ns::blur<float>(float*)", kernel * MS);
            s.call("decode", |s| s.compute(decode));
            s.finish();
            s.span("input", |s| s.call("fetch", |s| s.block_in("read", read * MS)));
        }
    })
}

#[test]
fn a_prediction_is_the_time_of_the_changed_program() {
    for (before, asked, after) in [
        (pipeline(40, 8, 6), vec![("blur", 2.0)], pipeline(20, 8, 6)),
        (pipeline(40, 8, 6), vec![("blur", 0.5)], pipeline(80, 8, 6)),
        // The kernel becomes hidden, and so gains only in part.
        (pipeline(40, 32, 6), vec![("blur", 4.0)], pipeline(10, 32, 6)),
        (pipeline(10, 32, 6), vec![("blur", 10.0)], pipeline(1, 32, 6)),
        (pipeline(10, 32, 6), vec![("decode", 2.0)], pipeline(10, 16, 6)),
        (pipeline(10, 32, 6), vec![("decode", f64::INFINITY)], pipeline(10, 0, 6)),
        (pipeline(10, 32, 6), vec![("fetch", 3.0)], pipeline(10, 32, 2)),
        (
            pipeline(40, 32, 6),
            vec![("input", 3.0), ("blur", 2.0), ("decode", 2.0)],
            pipeline(20, 16, 2),
        ),
    ] {
        let (predicted_ns, true_ns) = (predicted_ns(&before, &asked), after.run.duration_ns);
        // A sample says only roughly when its function began and ended.
        assert!(
            predicted_ns.abs_diff(true_ns) <= true_ns / 50,
            "{asked:?}: {predicted_ns} for {true_ns}"
        );
    }
}

#[test]
fn a_faster_thread_shortens_the_wait_for_it() {
    let with = |load_ms| {
        Script::run(|s| {
            let (loader, done_ns) = s.spawn("loader", |s| s.span("load", |s| s.compute(load_ms)));
            s.compute(10);
            s.block_until_woken("futex", done_ns.max(s.now_ns), Some(loader));
        })
    };
    assert_eq!(predicted_ns(&with(40), &[("load", 2.0)]), with(20).run.duration_ns);
    assert_eq!(predicted_ns(&with(40), &[("load", 8.0)]) / MS, with(5).run.duration_ns / MS);
}

#[test]
fn the_gain_of_a_hidden_kernel_is_nothing_and_that_of_another_stops_at_what_it_hides() {
    let gain_ms = |trace: Trace| Report::of(&trace).commands[0].gain_ns.unwrap() / MS;
    assert_eq!(gain_ms(pipeline(10, 32, 6)), 0);
    assert_eq!(gain_ms(pipeline(40, 32, 6)), 80);
}

#[test]
fn a_command_goes_before_a_span_or_function_of_its_name() {
    let trace = Script::run(|s| {
        s.call("blur", |s| s.span("blur", |s| s.launch("blur", MS)));
        s.finish();
    });
    let speedups =
        Speedups::new(&trace, [("blur", 2.0), ("main", 2.0), ("clFinish", 2.0)]).unwrap();
    let window = Filter::default().apply(&mut trace.clone()).unwrap();
    let Ok(report) = Report::predict(&trace, &window, &speedups);
    let kinds: Vec<_> = report.what_if.unwrap().speedups.iter().map(|it| it.kind).collect();
    assert_eq!(kinds, [SpeedupKind::Command, SpeedupKind::Function, SpeedupKind::Call]);
}

#[test]
fn a_bad_name_or_factor_is_refused() {
    let trace = pipeline(1, 1, 1);
    let error = |name, factor| Speedups::new(&trace, [(name, factor)]).unwrap_err();
    assert!(error("decod", 2.0).to_string().contains("the trace has \"decode\", "));
    for factor in [0.0, -2.0, f64::NAN] {
        assert!(matches!(error("decode", factor), WhatIfError::BadFactor { .. }));
    }
}

/// Each round starts two writers, and joins the first and then the second. Times are in milliseconds.
fn fork_join(first: u64, second: u64) -> Trace {
    Script::run(|s| {
        for _ in 0..3 {
            s.span("round", |s| {
                let writers = [("first", first), ("second", second)];
                let writers =
                    writers.map(|(name, ms)| s.spawn(name, |s| s.block_in("fsync", ms * MS)));
                let (last, done_ns) = writers.into_iter().max_by_key(|&(_, ns)| ns).unwrap();
                s.block_until_woken("futex", done_ns, Some(last));
            });
            s.compute(1);
        }
    })
}

#[test]
fn a_join_that_did_not_block_still_bounds_the_gain() {
    for (asked, after) in
        [(("first", 10.0), fork_join(4, 24)), (("second", 0.25), fork_join(40, 96))]
    {
        assert_eq!(predicted_ns(&fork_join(40, 24), &[asked]), after.run.duration_ns, "{asked:?}");
    }
}

#[test]
fn a_span_is_faster_in_the_thread_that_it_waits_for() {
    let predicted_ns = predicted_ns(&fork_join(40, 4), &[("round", 2.0)]);
    assert_eq!(predicted_ns, fork_join(20, 2).run.duration_ns);
}

#[test]
fn factors_add_up_side_by_side_and_multiply_within_each_other() {
    let trace = Script::run(|s| {
        s.span("input", |s| s.call("fetch", |s| s.block_in("read", 60 * MS)));
        s.call("save", |s| s.block_in("write", 40 * MS));
    });
    let asked = [("input", 2.0), ("fetch", 3.0), ("save", 4.0)];
    assert_eq!(predicted_ns(&trace, &asked), trace.run.duration_ns - 80 * MS);
}
