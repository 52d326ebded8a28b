//! Both adapters, inside criterion itself.

use std::{fs, time::Duration};

use criterion::Criterion;
use crosscut_criterion::{Counter, Profiler};
use crosscut_testkit::counting::{assert_within_a_percent, touch_pages};
use crosscut_trace::Trace;

#[test]
fn a_benchmark_is_measured_in_page_faults() {
    let (folder, brief) = (tempfile::tempdir().unwrap(), Duration::from_millis(50));
    let criterion = Criterion::default().with_measurement(Counter::new("page-faults").unwrap());
    let criterion = criterion.output_directory(folder.path()).sample_size(10).nresamples(1001);
    let mut criterion = criterion.warm_up_time(brief).measurement_time(brief).without_plots();
    criterion.bench_function("touch", |bencher| bencher.iter(|| touch_pages(500)));
    let estimates = fs::read(folder.path().join("touch/new/estimates.json")).unwrap();
    let estimates: serde_json::Value = serde_json::from_slice(&estimates).unwrap();
    assert_within_a_percent(estimates["median"]["point_estimate"].as_f64().unwrap() as u64, 500);
}

#[test]
fn profile_time_writes_a_trace() {
    let folder = tempfile::tempdir().unwrap();
    let criterion =
        Criterion::default().with_profiler(Profiler::default()).output_directory(folder.path());
    let mut criterion = criterion.profile_time(Some(Duration::from_secs(1)));
    criterion.bench_function("sum", |bencher| bencher.iter(|| (0..1000).sum::<u64>()));
    let trace = Trace::open(folder.path().join("sum/profile/run.crosscut")).unwrap();
    assert!(trace.functions.rows().iter().any(|function| function.name.contains("Bencher")));
}

#[test]
fn a_misspelt_event_is_an_error_with_a_suggestion() {
    assert!(Counter::new("page-fualts").err().unwrap().to_string().contains("page-faults"));
}
