//! Comparing two runs.

use crosscut_analysis::{Diff, DiffError, Report, Status};
use crosscut_testkit::script::{MS, Script, US};
use crosscut_trace::Outcome;

use crate::{engine, report};

/// A name, a count, and the microseconds of the nth launch.
type Kernel<'a> = (&'a str, u64, &'a dyn Fn(u64) -> u64);

fn run(kernels: &[Kernel]) -> Report {
    report(|s| {
        for &(name, count, microseconds) in kernels {
            (0..count).for_each(|n| s.launch(name, microseconds(n) * US));
        }
        s.finish();
    })
}

fn regressions(before: &Report, after: &Report) -> Vec<String> {
    let diff = Diff::between(before, after, Some(25.0)).unwrap();
    let names: Vec<_> = diff.regressions().map(|change| change.name.clone()).collect();
    assert_eq!(diff.failed, !names.is_empty());
    names
}

#[test]
fn a_doubled_kernel_is_named_even_when_the_total_hides_it() {
    let with =
        |factor: u64| run(&[("big", 50, &|n| 900 + n), ("small", 50, &|n| factor * (80 + n % 20))]);
    assert_eq!(regressions(&with(1), &with(2)), ["small"]);
    assert!(regressions(&with(2), &with(1)).is_empty());
}

#[test]
fn one_stalled_call_is_noise_but_does_not_hide_a_real_slowdown() {
    let with = |usual, stall| run(&[("k", 50, &|n| if n == 7 { stall } else { usual })]);
    assert!(regressions(&with(100, 100), &with(100, 9_000)).is_empty());
    assert_eq!(regressions(&with(100, 100), &with(200, 9_000)), ["k"]);
}

#[test]
fn a_kernel_too_small_to_matter_may_double() {
    let with = |us| run(&[("big", 50, &|_| 1000), ("speck", 50, &|_| us)]);
    assert!(regressions(&with(1), &with(2)).is_empty());
}

#[test]
fn more_calls_and_new_kernels_fail_the_total() {
    let before = run(&[("k", 50, &|_| 100), ("old", 1, &|_| 1)]);
    assert_eq!(regressions(&before, &run(&[("k", 100, &|_| 100)])), ["device time", "k"]);
    let after = run(&[("k", 50, &|_| 100), ("extra", 50, &|_| 100)]);
    assert_eq!(regressions(&before, &after), ["device time"]);
    let diff = Diff::between(&before, &after, None).unwrap();
    let statuses: Vec<_> = diff.commands.iter().map(|c| (c.name.as_str(), c.status)).collect();
    assert_eq!(statuses, [("extra", Status::New), ("old", Status::Gone), ("k", Status::Same)]);
    assert!(!diff.failed);
}

#[test]
fn a_slower_span_fails_and_its_function_shows() {
    let with =
        |ms| report(|s| (0..9).for_each(|_| s.span("parse", |s| s.call("lex", |s| s.compute(ms)))));
    assert_eq!(regressions(&with(10), &with(20)), ["parse"]);
    let lex = Diff::between(&with(10), &with(20), None).unwrap().functions.remove(0);
    assert_eq!((lex.name.as_str(), lex.percent, lex.status), ("lex", Some(100.0), Status::Slower));
}

#[test]
fn functions_of_one_name_are_matched_by_their_files() {
    let with = |ms_in_b| {
        report(|s| {
            s.call_from("/src/a.c", "work", |s| s.compute(200));
            s.call_from("/src/b.c", "work", |s| s.compute(ms_in_b));
        })
    };
    let diff = Diff::between(&with(100), &with(300), None).unwrap();
    let works = diff.functions.iter().filter(|change| change.name == "work");
    let percents: Vec<_> = works.map(|change| change.percent).collect();
    assert_eq!(percents, [Some(200.0), Some(0.0)]);
}

#[test]
fn own_functions_are_matched_when_the_program_has_another_name() {
    let with = |module: &str, ms| {
        let mut trace = Script::run(|s| s.call("work", |s| s.compute(ms)));
        let (work, _) = trace.functions.iter().find(|(_, it)| it.name == "work").unwrap();
        trace.functions[work].module = module.into();
        Report::of(&trace)
    };
    let diff = Diff::between(&with("old", 200), &with("new", 400), None).unwrap();
    let works = diff.own_functions.iter().filter(|change| change.name == "work");
    assert_eq!(Vec::from_iter(works.map(|change| change.percent)), [Some(100.0)]);
}

#[test]
fn engines_are_compared_for_one_iteration() {
    let with = |iterations, conv| {
        Report::of(&engine(iterations, &[("conv", "", conv), ("fc", "", 4 * MS)]))
    };
    assert!(regressions(&with(10, MS), &with(5000, MS)).is_empty());
    assert_eq!(regressions(&with(5000, MS), &with(10, 2 * MS)), ["conv"]);
    let mixed = Diff::between(&with(1, 1), &report(|_| {}), None);
    assert_eq!(mixed.unwrap_err(), DiffError::DifferentOrigins);
}

#[test]
fn a_run_that_lost_its_device_times_cannot_pass_a_threshold() {
    let blind = report(|s: &mut Script| s.launch_untimed("k", Outcome::Untimed));
    let seeing = run(&[("k", 1, &|_| 5)]);
    assert_eq!(
        Diff::between(&seeing, &blind, Some(25.0)).unwrap_err(),
        DiffError::DeviceTimeMissing
    );
    assert_eq!(
        Diff::between(&seeing, &blind, None).unwrap().commands[0].status,
        Status::Unmeasured
    );
}

#[test]
fn a_mix_of_sizes_is_not_noise() {
    let by_site = |large_us: u64| {
        report(|s| {
            for step in 0..5 {
                s.call("smooth", |s| (0..20).for_each(|_| s.launch("k", 400 * US)));
                s.call("solve", |s| s.launch("k", (large_us + step) * US));
            }
            s.finish();
        })
    };
    assert_eq!(regressions(&by_site(600), &by_site(3100)), ["device time", "k"]);

    let at_one_site =
        |large_us| run(&[("k", 105, &|n| if n % 21 == 0 { large_us + n } else { 20 })]);
    assert_eq!(regressions(&at_one_site(9_000), &at_one_site(18_000)), ["device time", "k"]);
}

#[test]
fn a_large_change_is_never_the_same_even_where_it_may_be_noise() {
    let with = |stall| run(&[("k", 50, &|n| if n == 7 { stall } else { 100 })]);
    let change = Diff::between(&with(100), &with(9_000), Some(25.0)).unwrap().commands.remove(0);
    assert_eq!(
        (change.status, change.within_noise, change.regression),
        (Status::Slower, true, false)
    );
}

/// Forty steps that each build their kernel, or do so once.
fn solver(rebuilds: bool) -> Report {
    report(|s| {
        for step in 0..40 {
            if rebuilds || step == 0 {
                s.call("compile", |s| {
                    s.build(1, 3 * MS);
                    s.compute(2);
                });
            }
            s.launch("k", MS);
            s.finish();
        }
    })
}

#[test]
fn a_fix_shows_in_findings_idle_causes_builds_and_own_functions() {
    let diff = Diff::between(&solver(true), &solver(false), None).unwrap();
    let gone = diff.findings.iter().find(|change| change.name == "repeated-build").unwrap();
    assert_eq!(gone.status, Status::Gone);
    let (idle, builds) = (&diff.idle[0], &diff.calls[0]);
    assert_eq!(
        (idle.group.as_deref(), idle.before, idle.after),
        (Some("build"), Some(120 * MS), Some(3 * MS))
    );
    assert_eq!(
        (builds.name.as_str(), builds.before_count, builds.after_count),
        ("clBuildProgram", Some(40), Some(1))
    );
    let own: Vec<_> =
        diff.own_functions.iter().map(|it| (it.name.as_str(), it.before, it.after)).collect();
    assert_eq!(own, ["compile", "main"].map(|name| (name, Some(80 * MS), Some(2 * MS))));
}

#[test]
fn wall_time_fails_only_its_own_threshold() {
    let mut diff = Diff::between(&solver(false), &solver(true), Some(25.0)).unwrap();
    assert!(!diff.failed);
    diff.judge_wall_time(1000.0).unwrap();
    assert!(!diff.failed);
    diff.judge_wall_time(25.0).unwrap();
    assert_eq!(Vec::from_iter(diff.regressions().map(|it| it.name.as_str())), ["wall time"]);
    assert!(diff.failed);

    let layers = Report::of(&engine(1, &[("conv", "", MS)]));
    let mut diff = Diff::between(&layers, &layers, None).unwrap();
    assert_eq!(diff.judge_wall_time(25.0), Err(DiffError::WallTimeMissing));
}
