//! Spans in Rust programs. Each test records a second run of itself.
#![allow(unsafe_code)]

use std::{
    future::poll_fn,
    pin::pin,
    task::{Context, Poll, Waker},
    thread,
    time::Duration,
};

use crosscut::{instrument, mark, span};
use crosscut_testkit::counting::forked;
use tracing_subscriber::prelude::*;

use super::recorded::{Recorded, record_self};

const MS: u64 = 1_000_000;

fn nap(ms: u64) {
    thread::sleep(Duration::from_millis(ms));
}

fn counts(run: &Recorded, name: &str) -> [u64; 2] {
    ["count", "unfinished"].map(|field| run.number("spans", name, field))
}

fn fields(run: &Recorded) -> Vec<String> {
    let trace = run.trace();
    let fields = trace.details.rows().iter().flat_map(|detail| &detail.fields);
    fields.map(|(name, value)| format!("{name}={value}")).collect()
}

#[instrument]
fn layer(index: usize) {
    let _span = span!(format!("layer {index}"), width = 64 << index);
    mark!("activated", index = index);
    nap(5);
}

#[test]
fn spans_nest_and_have_self_time_and_fields() {
    let run = record_self(&["--verbosity", "detailed"], || {
        let _span = span!("network");
        (0..2).for_each(layer);
    });
    assert_eq!(
        ["network", "layer", "layer 1"].map(|name| counts(&run, name)),
        [[1, 0], [2, 0], [1, 0]]
    );
    let time = |name, field| run.number("spans", name, field);
    assert_eq!(time("network", "total_ns"), time("network", "self_ns") + time("layer", "total_ns"));
    assert!(time("layer 0", "self_ns") >= 5 * MS);
    assert_eq!(fields(&run), ["width=64", "index=0", "width=128", "index=1"]);
}

#[test]
fn more_sets_of_fields_than_a_report_holds_are_all_in_the_trace() {
    const STEPS: u64 = 51_000;
    let run = record_self(&["--verbosity", "detailed", "--no-samples"], || {
        (0..STEPS).for_each(|step| drop(span!("step", number = step)));
    });
    assert_eq!(counts(&run, "step"), [STEPS, 0]);
    assert!(fields(&run).into_iter().eq((0..STEPS).map(|step| format!("number={step}"))));
    assert!(run.stderr.contains("51,000"), "{}", run.stderr);
    assert_eq!(run.notices("parameters-condensed").len(), 1);
}

#[test]
fn fields_are_not_evaluated_below_detailed() {
    let costly = || -> u8 { panic!("the field was evaluated") };
    let run = record_self(&[], || drop(span!("cheap", field = costly())));
    assert_eq!((run.status, counts(&run, "cheap")), (Some(0), [1, 0]));
}

#[test]
fn a_field_whose_code_has_a_span_stays_with_its_own() {
    let run = record_self(&["--verbosity", "detailed"], || {
        let _span = span!(
            "outer",
            size = {
                drop(span!("inner"));
                3
            }
        );
    });
    assert_eq!(fields(&run), ["size=3"]);
    assert!(run.trace().events.spans.iter().last().unwrap().detail.is_some());
}

#[test]
fn a_program_that_is_out_of_descriptors_keeps_its_errno_and_the_loss_is_explained() {
    let run = record_self(&[], || {
        let hoard = || Vec::from_iter(std::iter::from_fn(|| std::fs::File::open("/dev/null").ok()));
        // SAFETY: this only lowers a limit.
        unsafe {
            libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: 64, rlim_max: 64 })
        };
        for (name, count) in [("before the journal is open", 1), ("until a chunk is full", 10_000)]
        {
            let files = hoard();
            // SAFETY: `errno` is this thread's own.
            unsafe { *libc::__errno_location() = libc::EDOM };
            (0..count).for_each(|_| drop(span!(name)));
            assert_eq!(std::io::Error::last_os_error().raw_os_error(), Some(libc::EDOM));
            drop(files);
            drop(span!("with descriptors to spare"));
        }
    });
    let run = run.succeeded();
    let lost = run.report["lost"]["spans"].as_u64().unwrap();
    assert_eq!(run.sum("spans", "count") + lost, 10_002);
    assert!(lost > 0 && run.warns("ulimit -n"), "{}", run.stderr);
}

#[test]
fn a_future_counts_once_and_is_charged_only_while_it_is_polled() {
    #[instrument(name = "request")]
    async fn serve() {
        let mut polls = 0;
        poll_fn(|_| {
            polls += 1;
            nap(2);
            if polls < 3 { Poll::Pending } else { Poll::Ready(()) }
        })
        .await;
    }
    let run = record_self(&[], || {
        let (_executor, mut future) = (span!("executor"), pin!(serve()));
        while future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            nap(20);
        }
    });
    assert_eq!(counts(&run, "request"), [1, 0]);
    assert!(run.number("spans", "request", "total_ns") >= 6 * MS);
    assert!(run.number("spans", "executor", "self_ns") >= 40 * MS);
}

#[test]
fn a_million_spans_survive_sigkill() {
    let run = record_self(&[], || {
        let _span = span!("open at the end");
        (0..1_000_000).for_each(|_| drop(span!("step")));
        // SAFETY: this only ends the process.
        unsafe { libc::raise(libc::SIGKILL) };
    });
    assert_eq!(
        (run.status, counts(&run, "step"), counts(&run, "open at the end")),
        (Some(137), [1_000_000, 0], [1, 1])
    );
}

#[test]
fn spans_survive_exit_abort_and_panic() {
    let run = record_self(&[], || {
        let _ = std::panic::catch_unwind(|| {
            let _span = span!("panics");
            panic!("on purpose");
        });
        let _span = span!("exits");
        forked(|| drop(span!("in a child")));
        let aborting = thread::spawn(|| {
            let _span = span!("aborts");
            std::process::abort()
        });
        let _ = aborting.join();
    });
    assert_eq!(
        ["panics", "in a child", "exits", "aborts"].map(|name| counts(&run, name)),
        [[1, 0], [1, 0], [1, 1], [1, 1]]
    );
}

#[test]
fn forked_children_and_a_thousand_short_threads_keep_their_spans() {
    struct AtThreadEnd;
    impl Drop for AtThreadEnd {
        fn drop(&mut self) {
            drop(span!("in a destructor"));
        }
    }
    thread_local!(static AT_END: AtThreadEnd = const { AtThreadEnd });
    let work = || (0..10).for_each(|_| drop(span!("work")));
    let run = record_self(&[], || {
        work();
        (0..20).for_each(|_| forked(work));
        for _ in 0..100 {
            let threads: Vec<_> =
                (0..10).map(|_| thread::spawn(move || AT_END.with(|_| work()))).collect();
            threads.into_iter().for_each(|thread| thread.join().unwrap());
        }
    });
    assert_eq!((counts(&run, "work"), counts(&run, "in a destructor")), ([10_210, 0], [1_000, 0]));
    let trace = run.trace();
    assert_eq!(
        trace
            .events
            .spans
            .iter()
            .map(|span| span.thread)
            .collect::<std::collections::BTreeSet<_>>()
            .len(),
        1_021
    );
}

#[test]
fn tracing_spans_show_up_and_count_once_however_often_they_are_entered() {
    let run = record_self(&["--verbosity", "detailed"], || {
        tracing_subscriber::registry().with(crosscut::tracing::layer()).init();
        let span = tracing::info_span!("query", table = "users");
        span.in_scope(|| nap(3));
        thread::spawn(move || span.in_scope(|| (nap(3), tracing::info!(rows = 5)))).join().unwrap();
    });
    assert_eq!(counts(&run, "query"), [1, 0]);
    assert!(run.number("spans", "query", "total_ns") >= 6 * MS);
    assert_eq!(fields(&run), ["table=users", "rows=5"]);
}
