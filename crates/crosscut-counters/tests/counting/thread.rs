//! Counting one thread, or a region of it.

use std::hint::black_box;

use crosscut_counters::{Cause, Source, Survey, ThreadCounters, default_events};
use crosscut_testkit::counting::{alone, assert_within_a_percent, forked, has_pmu, touch_pages};

use crate::{FAULTS_IN_PAPI, count, events};

#[test]
fn a_region_has_its_own_faults_while_another_thread_faults_too() {
    let mut counters =
        ThreadCounters::open(&events(&["task-clock", "page-faults", "perf::FAULTS"]));
    touch_pages(2_000);
    let ((), readings) = counters.measure(|| {
        let other = std::thread::spawn(|| touch_pages(3_000));
        touch_pages(10_000);
        other.join().unwrap();
    });
    assert!(count(&readings[0]) > 100_000);
    for faults in &readings[1..] {
        assert_within_a_percent(count(faults), 10_000);
        assert_eq!((faults.source(), faults.estimated), (Source::PerfEvent, false));
    }
}

fn assert_a_mixed_group_counts_at_once(clock: &str, faults: &str) {
    for names in [[clock, faults], [faults, clock]] {
        let ((), readings) = ThreadCounters::open(&events(&names)).measure(|| touch_pages(20));
        assert!(readings.iter().all(|reading| count(reading) >= 20), "{readings:?}");
    }
}

#[test]
fn every_event_of_a_mixed_group_counts_from_the_moment_it_opens() {
    assert_a_mixed_group_counts_at_once("task-clock", "page-faults");
    assert_a_mixed_group_counts_at_once("cpu-clock", "page-faults");
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn every_event_of_a_mixed_papi_set_counts_from_the_moment_it_opens() {
    alone(crate::papi_7_2, || {
        assert_a_mixed_group_counts_at_once("perf::TASK-CLOCK:u=1", FAULTS_IN_PAPI)
    });
}

#[test]
fn more_events_than_one_group_holds_are_all_counted() {
    alone(crate::stand_in_pmu, || {
        let names = [["page-faults"; 30].as_slice(), &["cycles"; 7]].concat();
        let ((), readings) = ThreadCounters::open(&events(&names)).measure(|| touch_pages(10_000));
        assert_eq!(readings.len(), 37);
        readings.iter().for_each(|reading| assert_within_a_percent(count(reading), 10_000));
    });
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn papi_counts_the_pages_that_a_region_touches() {
    alone(crate::papi_7_2, || {
        let mut counters = ThreadCounters::open(&events(&[FAULTS_IN_PAPI, "perf::TASK-CLOCK:u=1"]));
        let ((), readings) = counters.measure(|| touch_pages(10_000));
        assert_eq!(readings[0].source(), Source::Papi);
        assert_within_a_percent(count(&readings[0]), 10_000);
        assert!(count(&readings[1]) > 100_000);
    });
}

#[test]
fn hardware_events_are_counted_or_explained() {
    let mut counters = ThreadCounters::open(&events(&["instructions", "PAPI_TOT_CYC"]));
    let ((), readings) = counters.measure(|| (0..1_000_000).for_each(|step| _ = black_box(step)));
    for reading in &readings {
        match &reading.count {
            Ok(count) => assert!(has_pmu() && (100_000..500_000_000).contains(count)),
            Err(why) => {
                assert!(!has_pmu() && why.cause() == Cause::NoPmu, "{why}");
                assert!(why.to_string().contains("virtual PMU"));
            }
        }
    }
}

#[test]
fn a_forked_child_counts_itself_and_leaves_the_parent_alone() {
    alone(
        |_| (),
        || {
            let mut counters = ThreadCounters::open(&events(&["page-faults"]));
            touch_pages(5_000);
            forked(|| {
                assert!(count(&counters.readings()[0]) < 100);
                let ((), readings) = counters.measure(|| touch_pages(10_000));
                assert_within_a_percent(count(&readings[0]), 10_000);
            });
            touch_pages(5_000);
            assert_within_a_percent(count(&counters.readings()[0]), 10_000);
        },
    );
}

#[test]
fn the_defaults_and_the_survey_hold_what_works_here() {
    let defaults = default_events();
    let has = |name| defaults.iter().any(|event| event.name() == name);
    assert!(has("task-clock") && has("page-faults"));
    assert_eq!(has("instructions"), has_pmu());

    let survey = Survey::run();
    assert_eq!(survey.pmus.is_ok(), has_pmu());
    let works = |event: &crosscut_counters::Event| {
        survey.events.iter().any(|it| it.event == *event && it.count.is_ok())
    };
    assert!(defaults.iter().all(works));
    let papi = survey.papi.unwrap();
    assert_eq!(papi.components[0].name, "perf_event");
    assert!(has_pmu() || papi.presets.iter().all(|preset| preset.count.is_err()));
}
