//! How far alignment can be trusted.

use crosscut_merge::Alignment;
use crosscut_trace::Trace;

use crate::job::*;

fn on_hosts(hosts: &[(&str, Option<u64>)]) -> Vec<Trace> {
    ranks(0..hosts.len() as u32, |rank, trace| {
        let (host, error_ns) = hosts[rank as usize];
        trace.processes.rows_mut()[0].host = host.into();
        trace.run.wall_clock_error_ns = error_ns;
    })
}

#[test]
fn one_host_is_exact_even_if_its_clock_is_not_synchronised() {
    assert_eq!(Job::new(&on_hosts(&[("a", None); 2])).plan().alignment(), Alignment::OneHost);
}

#[test]
fn hosts_differ_by_at_most_the_two_largest_errors() {
    let errors = [("a", 900_000), ("a", 2_000_000), ("b", 100_000), ("c", 500_000)];
    let traces = on_hosts(&errors.map(|(host, ns)| (host, Some(ns))));
    assert_eq!(
        Job::new(&traces).plan().alignment(),
        Alignment::Synchronised { error_ns: 2_500_000 }
    );
    assert!(merged(&traces).run.warnings[0].contains("within 2.5 ms"));
}

#[test]
fn an_unsynchronised_or_unnamed_host_gives_no_bound() {
    for hosts in [[("a", Some(5)), ("b", None)], [("", None); 2]] {
        assert_warnings(
            &merged(&on_hosts(&hosts)),
            &["ranks are aligned by wall clocks that are not"],
        );
    }
}

#[test]
fn the_trace_lasts_from_the_first_start_to_the_last_end() {
    let trace = merged(&ranks(0..2, |rank, trace| {
        trace.run.start_unix_ns = Some(EPOCH_NS + [300, 100][rank as usize]);
    }));
    assert_eq!((trace.run.start_unix_ns, trace.run.duration_ns), (Some(EPOCH_NS + 100), 1_000_200));
}

#[test]
fn a_trace_from_an_earlier_or_later_run_is_named() {
    for stale_ns in [EPOCH_NS - 5_000_000, EPOCH_NS + 5_000_000] {
        let trace = merged(&ranks(0..4, |rank, trace| {
            trace.run.start_unix_ns = Some(if rank == 2 { stale_ns } else { EPOCH_NS });
        }));
        assert_warnings(&trace, &["rank 2 did not run at the same time"]);
    }
}

#[test]
fn a_trace_without_a_wall_clock_is_named() {
    let trace =
        merged(&ranks(0..2, |rank, trace| trace.run.start_unix_ns = (rank == 0).then_some(9)));
    assert_warnings(&trace, &["rank 1 recorded no wall clock", "ranks are aligned"]);
}
