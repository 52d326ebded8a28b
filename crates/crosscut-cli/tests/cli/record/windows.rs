//! Recording part of a run: `--delay`, `--duration` and `--pid`.

use std::{
    fs,
    process::Command,
    time::{Duration, Instant},
};

use crosscut_journal::Journal;
use crosscut_trace::Trace;

use super::{
    confined::{
        CROSSCUT, JOURNAL, Live, SAMPLERS, confined, names_in, puppet, record_under, recorder,
        send, wait_until,
    },
    recorded::Recorded,
    support::{Fields, Sandbox},
};
use crate::scripted::{find, parse};

/// Waits until the recorder has begun to watch, and is or is not recording.
pub(crate) fn wait_until_paused_is(sandbox: &Sandbox, is_paused: bool) {
    wait_until("the recorder opens or closes its window", || {
        Journal::open(&sandbox.path(JOURNAL)).is_ok_and(|journal| {
            let has_begun =
                journal.inventory().is_ok_and(|all| all.streams.iter().any(|s| s.bytes() > 0));
            has_begun && journal.is_paused() == is_paused
        })
    });
}

/// Starts `crosscut record --pid`, and returns once it is sampling.
pub(crate) fn attach(sandbox: &Sandbox, pid: i64) -> Live {
    let recorder = Live::start(sandbox.crosscut(&["record", "--pid", &pid.to_string()]));
    wait_until_paused_is(sandbox, false);
    recorder
}

/// Starts recording `command` with a time after `option`, and does `act` before that time is up.
///
/// The clock tells whether `act` was in time. If not, nothing is judged: it all starts again with
/// twice as long.
fn before_the_time_of(
    option: &str,
    limits: &[&str],
    command: &[&str],
    act: impl Fn(&Sandbox, &mut Live),
) -> (Sandbox, Live, Duration) {
    let mut time = Duration::from_secs(1);
    loop {
        let (sandbox, start) = (Sandbox::new(), Instant::now());
        let options = [option, &format!("{}s", time.as_secs())];
        let mut live = Live::start(recorder(&sandbox, limits, &options, command));
        act(&sandbox, &mut live);
        if start.elapsed() < time {
            return (sandbox, live, time);
        }
        live.finish();
        time *= 2;
    }
}

/// Does `act` while `--duration` lasts, and returns once it is over.
pub(crate) fn within_duration(
    limits: &[&str],
    command: &[&str],
    act: impl Fn(&Sandbox, &mut Live),
) -> (Sandbox, Live, Duration) {
    let (sandbox, live, duration) = before_the_time_of("--duration", limits, command, act);
    wait_until_paused_is(&sandbox, true);
    (sandbox, live, duration)
}

fn bare_puppet() -> Live {
    let mut program = Live::start(Command::new(puppet()));
    program.order("launch=1");
    program
}

#[test]
fn a_delay_leaves_out_what_came_before() {
    for limits in SAMPLERS {
        let (sandbox, mut live, _) =
            before_the_time_of("--delay", limits, &[&puppet()], |_, live| {
                live.order("first");
                live.order("launch=10");
            });
        wait_until_paused_is(&sandbox, false);
        ["second", "old-thread", "launch=3"].into_iter().for_each(|order| _ = live.order(order));
        let run = Recorded::read(sandbox, live.finish()).succeeded();
        assert_eq!(
            (run.number("commands", "zebra_stripes", "count"), run.sum("commands", "untimed")),
            (3, 0)
        );
        assert!(
            run.has("functions", "second") && run.has("functions", "on_old_thread"),
            "{}",
            run.stderr
        );
        assert!(!run.has("functions", "first"), "{}", run.stderr);
    }
}

#[test]
fn a_duration_leaves_out_what_came_after_and_the_program_runs_on() {
    for limits in SAMPLERS {
        let (sandbox, mut live, duration) =
            within_duration(limits, &[&puppet()], |_, live| _ = live.order("first"));
        live.order("second");
        live.order("launch=3");
        let run = Recorded::read(sandbox, live.finish()).succeeded();
        assert_eq!(
            (&run.report["duration_ns"], run.sum("commands", "count")),
            (&(duration.as_nanos() as u64).into(), 0)
        );
        assert!(run.has("functions", "first") && !run.has("functions", "second"), "{}", run.stderr);
        assert!(!run.warns("was not traced"), "{}", run.stderr);
    }
}

#[test]
fn the_trace_can_be_had_when_the_time_is_up_and_is_completed_when_the_program_ends() {
    for limits in SAMPLERS {
        let (sandbox, mut live, _) = within_duration(limits, &[&puppet()], |sandbox, live| {
            Trace::default().save(sandbox.path("run.crosscut")).unwrap();
            live.order("first");
            live.order("launch=3");
        });
        wait_until("the trace is saved", || live.stderr().contains("can be read now"));
        let early = parse(&sandbox.stdout(&["report", "--json"]));
        assert!(find(&early["functions"], "name", "first")["total_samples"].as_u64() > Some(0));
        let launches = find(&early["commands"], "name", "zebra_stripes");
        assert_eq!((&launches["count"], &launches["untimed"]), (&3.into(), &0.into()));
        assert!(early.field("exit").is_null());
        find(&early["notices"], "code", "saved-early");

        // The recorder still passes signals on, and ends as the program does.
        live.order("be-mortal");
        send("TERM", live.pid());
        assert_eq!(live.wait().status.code(), Some(128 + libc::SIGTERM));
        let last = parse(&sandbox.stdout(&["report", "--json"]));
        assert_eq!(
            (&last["exit"]["signal"], &last["commands"]),
            (&libc::SIGTERM.into(), &early["commands"])
        );
        assert!(!last["notices"].to_string().contains("saved-early"));
        // What was there before is still the one that is kept.
        assert_eq!(names_in(&sandbox.path(".")), ["run.crosscut", "run.crosscut.old"]);
        assert_eq!(Trace::open(sandbox.path("run.crosscut.old")).unwrap(), Trace::default());
    }
}

#[test]
fn a_trace_that_was_saved_early_can_be_taken_away() {
    let (sandbox, mut live, _) =
        within_duration(&[], &[&puppet()], |_, live| _ = live.order("first"));
    wait_until("the trace is saved", || live.stderr().contains("can be read now"));
    fs::rename(sandbox.path("run.crosscut"), sandbox.path("taken.crosscut")).unwrap();
    let run = Recorded::read(sandbox, live.finish()).succeeded();
    assert!(run.has("functions", "first"));
    assert_eq!(Trace::open(run.sandbox.path("taken.crosscut")).unwrap().run.exit, None);
}

#[test]
fn a_delay_longer_than_the_program_is_explained() {
    let run = record_under(&[], &["--delay", "1h"], &[&puppet(), "first"]);
    assert!(
        run.warns("ended before the --delay") && run.list("functions").is_empty(),
        "{}",
        run.stderr
    );
}

#[test]
fn attaching_samples_every_thread_until_interrupted_and_leaves_the_process_running() {
    let (sandbox, mut program) = (Sandbox::new(), bare_puppet());
    program.order("second");
    let mut recorder = attach(&sandbox, program.pid());
    ["first", "old-thread", "new-thread"].into_iter().for_each(|order| _ = program.order(order));
    send("INT", recorder.pid());
    let run = Recorded::read(sandbox, recorder.wait()).succeeded();
    for function in ["first", "on_old_thread", "on_new_thread"] {
        assert!(run.number("functions", function, "total_samples") > 30, "{}", run.stderr);
    }
    assert!(!run.has("functions", "second") && run.report.field("exit").is_null());
    assert!(run.warns("device commands and NVTX ranges are not recorded"));
    assert!(run.number("counters", "task-clock", "total") >= 180_000_000, "{}", run.stderr);
    assert_eq!(program.order("pid"), program.pid());
}

#[test]
fn attaching_takes_in_the_children_that_a_process_already_has() {
    let sandbox = Sandbox::new();
    let mut shell = Command::new("sh");
    shell.args(["-c", "\"$0\"; true", &puppet()]);
    let mut program = Live::start(shell);
    let child_pid = program.order("pid");
    assert_ne!(child_pid, program.pid());
    let mut recorder = attach(&sandbox, program.pid());
    program.order("first");
    send("INT", recorder.pid());
    let run = Recorded::read(sandbox, recorder.wait()).succeeded();
    assert!(run.number("functions", "first", "total_samples") > 30, "{}", run.stderr);
    assert!(run.number("counters", "task-clock", "total") >= 50_000_000, "{}", run.stderr);
    // The shell has been blocked since before the recording.
    let shell = run.list("threads").iter().find(|thread| thread["pid"] == program.pid()).unwrap();
    assert!(shell["blocked_ns"].as_u64() >= Some(50_000_000), "{shell}");
}

#[test]
fn attaching_ends_with_its_duration_or_with_the_process() {
    let (sandbox, mut program) = (Sandbox::new(), bare_puppet());
    let pid = program.pid().to_string();
    let output = sandbox.crosscut(&["record", "--pid", &pid, "--duration", "100ms"]).output();
    let run = Recorded::read(sandbox, output.unwrap()).succeeded();
    assert_eq!(run.report["duration_ns"], 100_000_000);

    let mut recorder = attach(&run.sandbox, program.pid());
    program.order("first");
    assert!(program.finish().status.success());
    assert!(Recorded::read(run.sandbox, recorder.wait()).succeeded().has("functions", "first"));
}

#[test]
fn attaching_without_perf_event_says_why_it_cannot() {
    let (sandbox, program) = (Sandbox::new(), bare_puppet());
    let command = [CROSSCUT, "record", "--pid", &program.pid().to_string()];
    let output = confined(&sandbox, &["no-perf"], &command).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(125) && message.contains("seccomp"), "{message}");
}
