//! Saving a trace loses no other file, and no other trace.

use std::{fs, os::unix::fs::symlink, process::Command, thread};

use crosscut_trace::Trace;

use super::{
    confined::{CROSSCUT, Live, confined, names_in, wait_until},
    support::{Sandbox, stdout_of},
};

#[test]
fn a_file_that_is_not_a_trace_is_refused_before_anything_runs() {
    let sandbox = Sandbox::new();
    sandbox.stderr(&["record", "-o", "kept", "true"]);
    for (output, precious) in [("app", "app"), ("kept", "kept.old")] {
        fs::write(sandbox.path(precious), "precious").unwrap();
        let run = sandbox.crosscut(&["record", "-o", output, "touch", "ran"]).output().unwrap();
        let message = String::from_utf8(run.stderr).unwrap();
        assert!(run.status.code() == Some(125) && message.contains("not a trace"), "{message}");
        assert_eq!(fs::read(sandbox.path(precious)).unwrap(), b"precious");
    }
    assert!(sandbox.error(&["merge", "kept", "-o", "app"]).contains("not a trace"));
    assert_eq!(names_in(&sandbox.path(".")), ["app", "kept", "kept.old"]);
}

#[test]
fn an_export_never_replaces_a_trace() {
    let sandbox = Sandbox::new();
    for name in ["run.crosscut", "other"] {
        sandbox.stderr(&["record", "-o", name, "true"]);
    }
    assert!(sandbox.error(&["report", "--html", "other"]).contains("is a trace"));
    Trace::open(sandbox.path("other")).unwrap();
}

#[test]
fn a_file_that_the_program_makes_under_that_name_is_left_alone() {
    let sandbox = Sandbox::new();
    let summary = sandbox.stderr(&["record", "-o", "out", "sh", "-c", "echo results > out"]);
    assert!(summary.contains("wrote out-2"), "{summary}");
    assert_eq!(fs::read(sandbox.path("out")).unwrap(), b"results\n");
    Trace::open(sandbox.path("out-2")).unwrap();
}

#[test]
fn empty_files_links_and_pipes_are_written_through() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("empty"), "").unwrap();
    symlink("target", sandbox.path("link")).unwrap();
    for output in ["empty", "link"] {
        sandbox.stderr(&["record", "-o", output, "true"]);
    }
    stdout_of(Command::new("mkfifo").arg(sandbox.path("fifo")));
    thread::scope(|scope| {
        scope.spawn(|| sandbox.stderr(&["record", "-o", "fifo", "true"]));
        Trace::open(sandbox.path("fifo")).unwrap();
    });
    let piped = sandbox.crosscut(&["record", "-o", "/dev/stdout", "true"]).output().unwrap();
    Trace::read(&piped.stdout[..]).unwrap();

    assert_eq!(names_in(&sandbox.path(".")), ["empty", "fifo", "link", "target"]);
    assert!(sandbox.path("link").is_symlink());
    for name in ["empty", "target"] {
        Trace::open(sandbox.path(name)).unwrap();
    }
}

#[test]
fn recordings_that_end_together_under_one_name_all_survive() {
    let sandbox = Sandbox::new();
    let mut all = [1, 2, 3, 4].map(|number| {
        let script = format!("echo {number}; read line");
        let mut live = Live::start(sandbox.crosscut(&["record", "sh", "-c", &script]));
        assert_eq!(live.answer(), number);
        live
    });
    thread::scope(|scope| all.iter_mut().for_each(|live| _ = scope.spawn(|| live.finish())));
    let names = names_in(&sandbox.path("."));
    assert_eq!(names, ["run-2.crosscut", "run-3.crosscut", "run.crosscut", "run.crosscut.old"]);
    let script_of = |name: &String| Trace::open(sandbox.path(name)).unwrap().run.command.remove(2);
    let mut scripts: Vec<_> = names.iter().map(script_of).collect();
    scripts.sort();
    assert_eq!(scripts, [1, 2, 3, 4].map(|number| format!("echo {number}; read line")));
}

/// The program fills the pipe of standard error, so the summary waits there until it is killed.
#[test]
fn a_summary_that_dies_still_leaves_the_traces_name_and_the_programs_status() {
    let sandbox = Sandbox::new();
    let script = "timeout 1 yes >&2; exit 7";
    let mut recorder = confined(&sandbox, &[], &[CROSSCUT, "record", "sh", "-c", script]);
    let recorder = recorder.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let pid = recorder.id();
    wait_until("the summary is under way", || {
        let children = || {
            let mut pgrep = Command::new("pgrep");
            pgrep
                .args(["--exact", "crosscut", "--parent", &pid.to_string()])
                .output()
                .unwrap()
                .stdout
        };
        let children = sandbox.path("run.crosscut").exists().then(children).unwrap_or_default();
        let child = String::from_utf8(children).unwrap().trim().parse();
        child.map(|child| super::confined::send("KILL", child)).is_ok()
    });
    let output = recorder.wait_with_output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap().replace("y\n", "");
    assert!(
        message.contains("the summary failed") && message.contains("wrote run.crosscut"),
        "{message}"
    );
    assert_eq!(output.status.code(), Some(7));
}
