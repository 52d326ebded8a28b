//! Merged traces.

use crosscut_analysis::{Cause, Finding, Report};
use crosscut_testkit::script::{MS, Script};
use crosscut_trace::{Counter, Id};

/// Four ranks do `work`, and then spin in a barrier until 100 ms have passed.
fn job(work: impl Fn(&mut Script, u32)) -> Report {
    Report::of(&Script::ranks(4, |s, rank| {
        work(s, rank);
        let left = (100 * MS - s.now_ns) / MS;
        s.call("PMPI_Barrier", |s| s.call("opal_progress", |s| s.compute(left)));
    }))
}

fn imbalance(report: &Report) -> Option<&Finding> {
    report.findings.iter().find(|finding| finding.id == "rank-imbalance")
}

fn on_device(s: &mut Script, milliseconds: u64) {
    s.launch("common", 10 * MS);
    s.call("solve", |s| s.launch("stencil", milliseconds * MS));
    s.finish();
}

#[test]
fn the_rank_with_more_device_work_is_named_with_its_kernel() {
    let report = job(|s, rank| on_device(s, if rank == 2 { 45 } else { 5 }));
    let finding = imbalance(&report).unwrap();
    assert!(finding.message.starts_with("Rank 2 ") && finding.message.contains("stencil in solve"));
    assert_eq!(finding.cost_ns, 30 * MS);
    let spread = report.commands[0].across_ranks.unwrap();
    assert_eq!([spread.min, spread.mean, spread.max], [5 * MS, 15 * MS, 45 * MS]);
}

#[test]
fn spinning_in_mpi_does_not_hide_the_rank_with_more_cpu_work() {
    let report = job(|s, rank| {
        s.call("setup", |s| s.compute(35));
        s.call("refine", |s| s.compute(if rank == 1 { 30 } else { 2 }));
    });
    let message = &imbalance(&report).unwrap().message;
    assert!(message.starts_with("Rank 1 ") && message.contains("in refine"), "{message}");
}

#[test]
fn a_sleeping_rank_is_found_by_the_others_waiting() {
    let nap = |s: &mut Script, rank| s.sleep(if rank == 3 { 90 * MS } else { MS });
    let report = job(nap);
    let message = &imbalance(&report).unwrap().message;
    assert!(message.starts_with("Rank 3 ") && message.contains("asleep"), "{message}");
    let report = job(|s, rank| s.span("checkpoint", |s| nap(s, rank)));
    assert_eq!(imbalance(&report).unwrap().place.span.as_deref(), Some("checkpoint"));
}

#[test]
fn a_device_that_idles_while_its_rank_is_in_mpi_is_not_host_bound() {
    let report = job(|s, _| {
        on_device(s, 1);
        s.call("MPI_Recv", |s| s.compute(70));
        on_device(s, 1);
    });
    assert!(report.findings.is_empty());
    assert_eq!(report.devices[0].idle.as_ref().unwrap().parts[0].cause, Cause::Mpi);
}

#[test]
fn even_ranks_raise_nothing() {
    assert!(job(|s, rank| on_device(s, 80 + u64::from(rank))).findings.is_empty());
}

#[test]
fn a_counter_that_one_rank_lacks_has_no_total() {
    let mut trace = Script::ranks(2, |_, _| {});
    for (name, rank, total) in
        [("a", 0, Some(10)), ("a", 1, Some(30)), ("b", 0, Some(1)), ("b", 1, None)]
    {
        let mut counter = Counter::new(name, Id::at(rank));
        counter.total = total;
        trace.counters.push(counter);
    }
    let counters = Report::of(&trace).counters;
    assert_eq!([counters[0].total, counters[1].total], [Some(40), None]);
    let spread = counters[0].across_ranks.unwrap();
    assert_eq!((spread.min, spread.mean, spread.max, spread.max_rank), (10, 20, 30, 1));
}
