//! What is wrong with a set of ranks is said, and said once.

use crosscut_trace::{Exit, Notice};

use crate::job::*;

#[test]
fn missing_ranks_are_named_up_to_the_launcher_s_count() {
    assert_warnings(&merged(&ranks([0, 2], |_, _| {})), &["missing rank 1:"]);
    let of_nine = merged(&ranks([1, 5], |_, trace| trace.run.ranks = Some(9)));
    assert_warnings(&of_nine, &["missing ranks 0, 2-4, 6-8:"]);
    assert_warnings(&merged(&ranks([u32::MAX], |_, _| {})), &["missing ranks 0-4294967294:"]);
    let odd = merged(&ranks((1..30).step_by(2), |_, _| {}));
    assert!(odd.run.warnings[0].contains("20, 22 and 3 more:"));
}

#[test]
fn a_recording_given_twice_is_counted_once() {
    let trace = merged(&ranks([0, 1, 1], |_, _| {}));
    assert_eq!(trace.events.commands.len(), 4);
    assert_warnings(&trace, &["repeated rank 1: the same recording"]);
}

#[test]
fn two_recordings_of_a_rank_are_both_kept() {
    let mut traces = ranks([0, 1, 1], |_, _| {});
    traces[2].run.start_unix_ns = Some(EPOCH_NS + 1);
    assert_eq!((merged(&traces).events.commands.len(), Job::new(&traces).plan().ranks()), (6, 2));
    assert_warnings(&merged(&traces), &["repeated rank 1: different recordings"]);
}

#[test]
fn traces_without_a_rank_are_numbered_in_the_order_given() {
    let trace = merged(&ranks([8, 0, 5], |rank, trace| {
        trace.processes.rows_mut().iter_mut().for_each(|p| p.rank = p.rank.filter(|_| rank == 0));
    }));
    let roots = trace.processes.rows().iter().step_by(2).map(|p| (p.rank.unwrap(), p.pid));
    assert_eq!(Vec::from_iter(roots), [(0, 100), (1, 108), (2, 105)]);
    assert_warnings(&trace, &["numbered ranks 1-2:"]);
}

#[test]
fn a_rank_of_a_smaller_job_is_named() {
    let trace =
        merged(&ranks(0..3, |rank, trace| trace.run.ranks = Some(if rank == 0 { 2 } else { 3 })));
    assert_warnings(&trace, &["rank 0 came from a job of fewer ranks"]);
}

#[test]
fn the_job_succeeded_only_if_every_rank_did() {
    let exits = [Some(Exit::Code(0)), None, Some(Exit::Signal(9)), Some(Exit::Code(3))];
    let job = |size| merged(&ranks(0..size, |rank, trace| trace.run.exit = exits[rank as usize]));
    assert_eq!([1, 2, 4].map(|size| job(size).run.exit), [exits[0], None, exits[2]]);
    assert_warnings(
        &job(4),
        &["rank 1 did not", "rank 2 died of signal 9", "rank 3 exited with status 3"],
    );
}

#[test]
fn the_ranks_own_warnings_appear_once() {
    let trace = merged(&ranks(0..50, |rank, trace| {
        let warnings = &mut trace.run.warnings;
        warnings.extend(["device 0 has no clock".into(), "device 1 has no clock".into()]);
        warnings.extend((rank % 40 > 7).then(|| "the disk filled".into()));
        warnings.push(format!("lost {} samples", 7 + rank * 3));
    }));
    assert_warnings(
        &trace,
        &[
            "device 0 has no clock",
            "device 1 has no clock",
            "ranks 0-49 (the numbers vary; these are rank 0's): lost 7 samples",
            "ranks 8-39, 48-49: the disk filled",
        ],
    );
}

#[test]
fn coded_notices_are_matched_by_code_and_subject_and_not_by_their_words() {
    let trace = merged(&ranks(0..3, |rank, trace| {
        let lost = Notice::new("lost-samples", ["few", "some", "many"][rank as usize]);
        trace.run.add_notice(lost.with_figure("count", rank.into()));
        let device = if rank == 2 { "GPU 1" } else { "GPU 0" };
        trace
            .run
            .add_notice(Notice::new("no-clock", format!("{device} has no clock")).about(device));
    }));
    assert_warnings(
        &trace,
        &[
            "ranks 0-2 (the numbers vary; these are rank 0's): few",
            "ranks 0-1: GPU 0 has no clock",
            "rank 2: GPU 1 has no clock",
        ],
    );
    let codes: Vec<_> = trace.run.notices().into_iter().map(|notice| notice.code).collect();
    assert_eq!(codes, ["lost-samples", "no-clock", "no-clock"]);
}
