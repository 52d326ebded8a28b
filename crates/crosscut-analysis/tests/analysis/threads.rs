//! Threads' times, and where they were blocked.

use crosscut_analysis::{Filter, Reason, Report};
use crosscut_testkit::script::{MS, Script};
use crosscut_trace::FunctionKind;

use crate::{function, report};

fn mixed(s: &mut Script) {
    s.span("load", |s| {
        s.call("fetch", |s| s.block_in("read", 30 * MS));
        s.compute(4);
    });
    s.call("nap", |s| s.block_in("clock_nanosleep", 20 * MS));
    s.preempt(7 * MS);
    s.compute(5);
}

fn times_ms(report: &Report) -> [Option<u64>; 3] {
    let thread = &report.threads[0];
    [thread.running_ns, thread.preempted_ns, thread.blocked_ns].map(|ns| ns.map(|ns| ns / MS))
}

#[test]
fn a_function_has_the_blocked_time_of_all_that_it_calls() {
    let report = report(mixed);
    assert_eq!(times_ms(&report), [9, 7, 50].map(Some));
    let blocked_ms = |name| function(&report, name).blocked_ns.map(|ns| ns / MS);
    assert_eq!(["fetch", "nap", "main"].map(blocked_ms), [30, 20, 50].map(Some));
    assert_eq!(
        Vec::from_iter(report.blocked.iter().map(|row| row.reason)),
        [Reason::Io, Reason::Sleep]
    );
}

#[test]
fn without_states_the_times_are_not_zero_but_unknown() {
    let report = report(|s| s.compute(3));
    assert_eq!((times_ms(&report), function(&report, "main").blocked_ns), ([None; 3], None));
    assert!(report.notices.iter().any(|notice| notice.code == "no-thread-states"));
}

#[test]
fn a_span_keeps_only_its_own_part_of_a_thread_s_time() {
    let mut trace = Script::run(mixed);
    let mut filter = Filter::default();
    filter.span = Some("load".into());
    let window = filter.apply(&mut trace).unwrap();
    assert_eq!(times_ms(&Report::within(&trace, &window)), [4, 0, 30].map(Some));
}

#[test]
fn a_pool_that_waits_for_work_comes_last_and_threads_that_wait_for_a_mutex_do_not() {
    let waiting_in = |library_call: &str| {
        let report = report(|s| {
            for _ in 0..8 {
                s.spawn("worker", |s| {
                    s.call_in(FunctionKind::System, library_call, |s| s.block_in("futex", 50 * MS));
                });
            }
            s.call("fetch", |s| s.block_in("read", 50 * MS));
        });
        assert_eq!(function(&report, "worker").blocked_ns, Some(400 * MS));
        let pooled = report.threads.iter().filter(|thread| thread.idle_pool).count();
        (report.blocked[0].place.function.clone().unwrap(), pooled)
    };
    assert_eq!(waiting_in("pthread_cond_wait"), ("fetch".into(), 8));
    assert_eq!(waiting_in("pthread_mutex_lock"), ("worker".into(), 0));
}

#[test]
fn a_worker_that_had_a_job_waits_with_its_pool() {
    let report = report(|s| {
        for job_ms in [0, 0, 40] {
            s.spawn("worker", |s| {
                s.compute(job_ms);
                s.call_in(FunctionKind::System, "pthread_cond_wait", |s| {
                    s.block_in("futex", (50 - job_ms) * MS)
                });
            });
        }
        s.compute(50);
    });
    let rows = Vec::from_iter(report.blocked.iter().map(|row| (row.idle_pool, row.time_ns)));
    assert_eq!(rows, [(true, 110 * MS)]);
}
