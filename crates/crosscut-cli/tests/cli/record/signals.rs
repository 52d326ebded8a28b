//! Signals to the recorder, and processes that outlive it.

use std::fs;

use super::{
    confined::{JOURNAL, Live, SAMPLERS, names_in, puppet, recorder, send},
    recorded::Recorded,
    support::{Fields, Sandbox},
};

const SIGINT: i64 = 2;
const SIGTERM: i64 = 15;
const SIGXCPU: i64 = 24;

/// Signals are passed on in order, so a second copy would come before one that is sent later.
#[track_caller]
fn assert_arrives_once(live: &mut Live, signal: i64) {
    assert_eq!(live.order("await-signal"), signal);
    send("XCPU", live.pid());
    assert_eq!(live.order("await-signal"), SIGXCPU);
}

#[test]
fn ctrl_c_arrives_once_even_at_a_program_that_has_left_the_foreground() {
    let sandbox = Sandbox::new();
    let mut live = Live::puppet(&sandbox, &["terminal"], &[]);
    for before in ["pid", "pid", "leave-group"] {
        live.order(before);
        live.order("ctrl-c");
        assert_arrives_once(&mut live, SIGINT);
    }
    Recorded::read(sandbox, live.finish()).succeeded();
}

#[test]
fn sigterm_arrives_once_whether_sent_to_the_recorder_or_to_the_group() {
    let sandbox = Sandbox::new();
    let mut live = Live::puppet(&sandbox, &["group"], &[]);
    for sign in [-1, 1, -1, -1, 1] {
        send("TERM", sign * live.pid());
        assert_arrives_once(&mut live, SIGTERM);
    }
    Recorded::read(sandbox, live.finish()).succeeded();
}

#[test]
fn sigterm_to_the_recorder_ends_the_program_and_finishes_the_trace() {
    let sandbox = Sandbox::new();
    let mut live = Live::puppet(&sandbox, &[], &[]);
    live.order("launch=12");
    live.order("be-mortal");
    send("TERM", live.pid());
    let run = Recorded::read(sandbox, live.wait());
    assert_eq!((run.status, run.report["exit"]["signal"].as_i64()), (Some(143), Some(SIGTERM)));
    assert_eq!((run.sum("commands", "count"), run.sum("commands", "untimed")), (12, 0));
    assert_eq!(names_in(&run.sandbox.path(".")), ["run.crosscut"]);
}

#[test]
fn a_killed_recorder_leaves_the_program_running_and_its_journal_recoverable() {
    for limits in SAMPLERS {
        let sandbox = Sandbox::new();
        let mut live = Live::puppet(&sandbox, limits, &[]);
        live.order("first");
        live.order("launch=10");
        assert!(sandbox.error(&["recover", JOURNAL]).contains("still running"));
        // Passing this on shows that the recorder has had its turn since.
        send("XCPU", live.pid());
        live.order("await-signal");
        send("KILL", live.pid());
        live.wait();

        live.order("launch=5");
        let early = Recorded::recover(sandbox);
        assert_eq!(early.sum("commands", "count"), 15);
        assert!(early.warns("the journal is kept"), "{}", early.stderr);

        live.order("launch=3");
        live.finish();
        let run = Recorded::recover(early.sandbox);
        assert_eq!((run.sum("commands", "count"), run.sum("commands", "untimed")), (18, 0));
        assert!(
            run.has("functions", "first") && run.report.field("exit").is_null(),
            "{}",
            run.stderr
        );
        assert_eq!(names_in(&run.sandbox.path(".")), ["run.crosscut", "run.crosscut.old"]);
    }
}

#[test]
fn a_recorder_killed_at_the_very_start_loses_no_command() {
    let (sandbox, script) = (Sandbox::new(), r#"kill -KILL $PPID; exec "$0" launch=4"#);
    recorder(&sandbox, &[], &[], &["sh", "-c", script, &puppet()]).output().unwrap();
    let run = Recorded::recover(sandbox);
    assert_eq!((run.sum("commands", "count"), run.sum("commands", "untimed")), (4, 0));
    assert!(run.warns("did not see the program end"));
}

#[test]
fn recover_refuses_what_is_not_a_journal_and_leaves_it_alone() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("folder")).unwrap();
    fs::write(sandbox.path("file"), "text").unwrap();
    for (path, text) in [
        ("folder", "not a Crosscut journal"),
        ("file", "not a Crosscut journal"),
        ("missing", "No such file"),
    ] {
        let message = sandbox.error(&["recover", path]);
        assert!(message.contains(text) && message.contains(path), "{message}");
    }
    assert_eq!(names_in(&sandbox.path(".")), ["file", "folder"]);
}

#[test]
fn a_child_that_outlives_the_program_runs_on_and_stays_out_of_the_next_recording() {
    let sandbox = Sandbox::new();
    let mut daemon = Live::puppet(&sandbox, &[], &[]);
    daemon.order("daemonise");
    let first = Recorded::read(sandbox, daemon.wait()).succeeded();
    assert!(first.warns("outlived the program"), "{}", first.stderr);
    assert_eq!(names_in(&first.sandbox.path(".")), ["run.crosscut"]);

    let mut next = Live::puppet(&first.sandbox, &[], &[]);
    daemon.order("launch=30");
    next.order("launch=2");
    assert_eq!(Recorded::read(first.sandbox, next.finish()).sum("commands", "count"), 2);
}
