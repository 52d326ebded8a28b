//! Crashes, exits, forks, and the end of the time to record.

use crosscut_journal::Journal;

use super::{ZEBRA, record_faulty, record_scene, scenes, use_scripted_cuda};
use crate::{
    record::{
        confined::{JOURNAL, Live},
        recorded::Recorded,
        windows::wait_until_paused_is,
    },
    support::Sandbox,
};

#[test]
fn a_killed_program_keeps_every_launch_and_the_times_that_were_delivered() {
    let run = record_faulty("", &[], "killed");
    assert_eq!(run.status, Some(128 + libc::SIGKILL));
    assert_eq!(run.work(ZEBRA), [12, 5000]);
    for (name, untimed) in [(ZEBRA, 7), ("MEMSET", 1), ("[CUDA graph]", 1), ("quokka", 0)] {
        assert_eq!(run.number("commands", name, "untimed"), untimed, "{name}");
    }
    let notice = run.only_cuda_notice();
    assert!(notice.message.contains("was killed") && notice.figures["count"] == 9, "{notice:?}");
    assert_eq!((run.list("devices").len(), run.trace().queues.len()), (1, 2));
}

#[test]
fn an_exit_does_not_wait_for_the_device_and_leaves_what_still_runs_untimed() {
    let run = record_scene(&[], "exits_early");
    assert_eq!(run.work(ZEBRA), [12 + 499, 5000]);
    let notice = run.only_cuda_notice();
    assert!(notice.message.contains("still running at exit"), "{notice:?}");
    assert_eq!(notice.figures["count"], 7 + 1 + 500);
}

#[test]
fn records_are_delivered_before_their_context_is_destroyed() {
    assert_eq!(record_scene(&[], "resets_and_vanishes").tally(), [10, 0, 0]);
}

#[test]
fn a_forked_child_never_flushes() {
    let run = record_scene(&[], "forks");
    assert_eq!((run.printed("child"), run.tally()), (0, [11, 0, 0]));
}

#[test]
fn correlation_ids_start_again_after_exec() {
    let run = record_scene(&[], "runs_again");
    assert_eq!([run.work("quokka"), run.work(ZEBRA)], [[11, 70], [10, 10_000]]);
    assert_eq!(run.number("functions", "runs_again", "device_ns"), 70);
    assert!(run.only_cuda_notice().message.contains("exec"));
}

#[test]
fn a_program_that_runs_on_after_the_duration_does_not_fill_the_journal() {
    let sandbox = Sandbox::new();
    let options = ["record", "--cuda", "--no-samples", "--duration", "1ms", "--"];
    let mut recorder = sandbox.crosscut(&[&options[..], &[&scenes(), "on_request"]].concat());
    use_scripted_cuda(&mut recorder);
    let mut live = Live::start(recorder);
    live.order("0");
    wait_until_paused_is(&sandbox, true);
    live.order("100000");

    let streams = Journal::open(&sandbox.path(JOURNAL)).unwrap().inventory().unwrap().streams;
    let bytes: u64 = streams.iter().map(|stream| stream.bytes()).sum();
    assert!(bytes < 200_000, "{bytes}");
    let run = Recorded::read(sandbox, live.finish()).succeeded();
    assert_eq!((run.list("commands").len(), run.cuda_notices()), (0, vec![]));
}
