//! A span against the two time stamps that it cannot do without.
#![allow(missing_docs)]

use std::{hint::black_box, time::Duration};

use criterion::{Criterion, criterion_group, criterion_main};
use crosscut_benches::{compare, two_time_stamps};
use crosscut_journal::{Journal, Settings};
use crosscut_span::span;

fn spans(criterion: &mut Criterion) {
    compare(criterion, "span when off", || drop(span!("step")), || black_box(()));

    let folder = tempfile::tempdir().unwrap();
    let journal = Journal::create(&folder.path().join("journal"), &Settings::default()).unwrap();
    crosscut_journal::install(Some(journal.clone()));
    let mut count = 0_u64;
    let span = || {
        count += 1;
        drop(span!("step"));
    };
    compare(criterion, "span", span, two_time_stamps);
    assert!(journal.failure().is_none(), "the journal stopped, so the spans were not recorded");
    let bytes: u64 = journal.inventory().unwrap().streams.iter().map(|stream| stream.bytes()).sum();
    println!("span: {:.3} journal bytes\n", bytes as f64 / count.max(1) as f64);
}

criterion_group! {
    name = benches;
    // A second of spans is half a gigabyte of journal.
    config = Criterion::default().warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = spans
}
criterion_main!(benches);
