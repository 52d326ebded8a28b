//! Counters over the whole process tree.

use crosscut_testkit::counting::{assert_within_a_percent, has_pmu};

use super::{profiler_cli::ProfilerCli, programs::build, recorded::record, support::Fields};

#[test]
fn ten_thousand_more_pages_are_ten_thousand_more_faults_over_threads_and_children() {
    for event in ["page-faults", "perf::PAGE-FAULTS"] {
        let faults = |pages| {
            record(&["-e", event], &[&build("page_faults.c", &[]), pages])
                .number("counters", event, "total")
        };
        assert_within_a_percent(faults("13000") - faults("3000"), 10_000);
    }
}

#[test]
fn a_counter_is_drawn_over_time() {
    let run = record(&["-e", "page-faults,task-clock"], &[&build("page_faults.c", &[]), "3000"]);
    assert!(run.trace().events.readings.len() > 4);
    run.sandbox.stdout(&["export", "run.crosscut", "-o", "profile.json"]);
    let counters = ProfilerCli::load(run.sandbox.path("profile.json")).ask(&["counter", "list"]);
    let names: Vec<_> =
        counters["counters"].as_array().unwrap().iter().map(|counter| &counter["name"]).collect();
    assert_eq!(names, ["page-faults", "task-clock"]);
}

#[test]
fn the_default_set_holds_only_what_works() {
    let run = record(&[], &["true"]);
    assert!(run.number("counters", "page-faults", "total") > 0);
    assert!(run.list("counters").iter().all(|counter| counter["total"].is_u64()));
    assert_eq!(run.list("counters").iter().any(|counter| counter["name"] == "cycles"), has_pmu());
}

#[test]
fn a_hardware_event_is_counted_or_is_null_with_its_cause() {
    let run = record(
        &["-e", "instructions,PAPI_TOT_CYC,page-faults"],
        &[&build("page_faults.c", &[]), "30"],
    );
    for event in ["instructions", "PAPI_TOT_CYC"] {
        let row = run.row("counters", event);
        match has_pmu() {
            true => assert!(row["total"].as_u64().unwrap() > 1_000_000),
            false => assert!(
                row.field("total").is_null()
                    && row["unavailable"].as_str().unwrap().contains("PMU"),
                "{row}"
            ),
        }
    }
    assert!(run.number("counters", "page-faults", "total") > 30);
}

#[test]
fn sampling_on_page_faults_shows_the_function_that_faults() {
    let run = record(&["--sample-on", "page-faults"], &[&build("page_faults.c", &[]), "90000"]);
    assert_eq!(run.report["sample_event"], "page-faults");
    let (faulting, all) = (
        run.number("functions", "faulting", "total_samples"),
        run.sum("functions", "self_samples"),
    );
    assert!(faulting * 100 > all * 95, "{}", run.stderr);
    assert!(all.abs_diff(90_000) < 9_000, "{all}");
}

#[test]
fn sampling_on_a_hardware_event_works_or_says_why_it_fell_back() {
    let run = record(&["--sample-on", "cycles"], &[&build("page_faults.c", &[]), "30"]);
    let expected = if has_pmu() { "cycles" } else { "cpu-clock" };
    assert_eq!(
        (run.report["sample_event"].as_str(), run.warns("cannot sample on cycles")),
        (Some(expected), !has_pmu())
    );
    assert!(run.number("functions", "computing", "total_samples") > 0);
}
