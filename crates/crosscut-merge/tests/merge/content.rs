//! The merged trace says what its ranks said.

use crosscut_trace::{Exit, Origin, ProfilingVerbosity, Sample, Sampling};
use proptest::{collection::vec, prelude::*, sample::subsequence};

use crate::job::*;

proptest! {
    #![proptest_config(crosscut_testkit::seeded(32))]

    #[test]
    fn every_event_keeps_its_meaning_and_its_wall_clock_time(
        job in vec((subsequence(&["a", "bb", "ccc", "dddd"], 1..=4).prop_shuffle(), 0..5000_u64), 1..5),
    ) {
        let traces = Vec::from_iter((0..).zip(&job).map(|(number, (names, late_ns))| {
            let mut trace = rank_with(number, names);
            trace.run.start_unix_ns = Some(EPOCH_NS + late_ns);
            trace
        }));
        let mut expected = Vec::from_iter(traces.iter().flat_map(spelled_out));
        expected.sort();
        prop_assert_eq!(spelled_out(&merged(&traces)), expected);
    }
}

#[test]
fn what_ranks_share_is_stored_once() {
    let t = merged(&ranks(0..3, |_, _| {}));
    let shared = [
        t.functions.len(),
        t.stacks.len(),
        t.labels.len(),
        t.scopes.len(),
        t.operations.len(),
        t.details.len(),
    ];
    assert_eq!(shared, [2; 6]);
    assert_eq!([t.processes.len(), t.devices.len(), t.counters.len()], [6; 3]);
    assert_eq!((t.run.origin, t.run.exit), (Origin::Merged, Some(Exit::Code(0))));
    assert_warnings(&t, &[]);
}

#[test]
fn the_order_of_the_files_changes_nothing() {
    assert_eq!(merged(&ranks([2, 0, 1], |_, _| {})), merged(&ranks(0..3, |_, _| {})));
}

#[test]
fn losses_add_up() {
    let lost = merged(&ranks(0..3, |rank, trace| {
        let lost = &mut trace.run.lost;
        (lost.samples, lost.commands, lost.spans) = (rank.into(), 10, 100);
    }));
    assert_eq!((lost.run.lost.samples, lost.run.lost.commands, lost.run.lost.spans), (3, 30, 300));
}

#[test]
fn every_rank_is_lowered_to_the_least_verbosity() {
    let trace = merged(&ranks(0..3, |rank, trace| {
        let level = [ProfilingVerbosity::Detailed, ProfilingVerbosity::None, Default::default()];
        trace.lower_verbosity(level[rank as usize]).unwrap();
        trace.processes.rows_mut().iter_mut().for_each(|process| process.name.clear());
    }));
    assert_eq!((trace.run.verbosity, trace.events.commands.len()), (ProfilingVerbosity::None, 6));
    let annotations =
        format!("{:?}", (&trace.run, &trace.operations, &trace.labels, &trace.details));
    assert!(!annotations.contains("relax"), "{annotations}");
    assert_warnings(&trace, &["rank 1 recorded only at verbosity none"]);
}

#[test]
fn a_rank_sampled_less_often_keeps_its_cpu_time() {
    let trace = merged(&ranks(0..2, |rank, trace| {
        let thread = trace.threads.iter().next().unwrap().0;
        trace.events.samples = (0..100).map(|ns| Sample::new(thread, ns)).collect();
        trace.run.sampling.as_mut().unwrap().period_ns = Some([2500, 1000][rank as usize]);
    }));
    let mut weights = [0; 2];
    for sample in trace.events.samples.iter() {
        let rank = trace.processes[trace.threads[sample.thread].process].rank.unwrap();
        weights[rank as usize] += sample.weight;
    }
    assert_eq!((weights, trace.run.sampling.as_ref().unwrap().period_ns), ([250, 100], Some(1000)));
    assert_warnings(&trace, &["rank 0 sampled less often"]);
}

#[test]
fn samples_of_another_event_are_counted_as_lost_and_never_added() {
    let trace = merged(&ranks(0..4, |rank, trace| match rank {
        0 => trace.run.sampling = Some(Sampling::new("page-faults", "perf_event")),
        1 => (trace.run.sampling, trace.events.samples) = Default::default(),
        2 => trace.run.sampling.as_mut().unwrap().includes_kernel = true,
        _ => trace.run.sampling.as_mut().unwrap().sampler = "cpu-timer".into(),
    }));
    assert_eq!((trace.events.samples.len(), trace.run.lost.samples), (4, 2));
    assert_warnings(
        &trace,
        &[
            "rank 1 took no CPU samples",
            "rank 0 sampled another event than cpu-clock",
            "rank 3 used another sampler than perf_event",
            "rank 2 sampled time in the kernel",
        ],
    );
}
