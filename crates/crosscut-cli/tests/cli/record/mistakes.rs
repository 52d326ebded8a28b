//! What `record` does with the program's streams and status, and with a user's mistakes.

use std::{fs, io::Write, process::Stdio};

use super::{
    recorded::{Recorded, record_with},
    support::Sandbox,
};

/// The status and the one line with which `crosscut record ARGS` refuses, having left nothing behind.
fn refusal(args: &[&str]) -> (i32, String) {
    let sandbox = Sandbox::new();
    let output = sandbox.crosscut(&[&["record"], args].concat()).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(
        (message.lines().count(), fs::read_dir(sandbox.path(".")).unwrap().count()),
        (1, 0),
        "{message}"
    );
    (output.status.code().unwrap(), message)
}

#[test]
fn mistakes_are_refused_in_one_line_before_anything_runs() {
    for (args, status, text) in [
        (&["--", "no-such-program"][..], 127, "\"no-such-program\": no such program"),
        (&["--", "/etc/passwd"], 126, "Permission denied"),
        (
            &["-o", "missing/run.crosscut", "--", "touch", "ran"],
            125,
            "cannot write missing/run.crosscut",
        ),
        (&["-o", ".", "--", "touch", "ran"], 125, "Is a directory"),
        (&["--journal-dir", "/proc/journals", "--", "touch", "ran"], 125, "--journal-dir"),
        (&["-e", "page-fualts", "--", "touch", "ran"], 125, "page-faults"),
        (&["--sample-on", "cycels", "--", "touch", "ran"], 125, "cycles"),
        (&["-F", "0", "--", "touch", "ran"], 125, "frequency"),
        (&["--pid", "4194999"], 125, "no such process"),
    ] {
        let (code, message) = refusal(args);
        assert!(code == status && message.contains(text), "{args:?}: {code} {message}");
    }
}

#[test]
fn input_and_output_are_the_programs() {
    let sandbox = Sandbox::new();
    let mut recorder = sandbox.crosscut(&["record", "--", "tr", "a-z", "A-Z"]);
    let mut recorder = recorder
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    recorder.stdin.take().unwrap().write_all(b"quiet\n").unwrap();
    assert_eq!(Recorded::read(sandbox, recorder.wait_with_output().unwrap()).stdout, "QUIET\n");
}

#[test]
fn a_program_that_removes_the_journal_is_told_how_to_keep_it() {
    let (status, message) = refusal(&["--", "rm", "-r", "run.crosscut.journal"]);
    assert!(
        status == 125 && message.contains("was removed") && message.contains("--journal-dir"),
        "{message}"
    );
}

#[test]
fn the_status_is_the_programs() {
    let run = record_with(&[], &["sh", "-c", "exit 7"], |_| {});
    assert_eq!(
        (run.status, &run.report["exit"]),
        (Some(7), &serde_json::json!({"code": 7, "signal": null}))
    );
    let run = record_with(&[], &["sh", "-c", "kill -USR1 $$"], |_| {});
    assert_eq!(
        (run.status, &run.report["exit"]),
        (Some(138), &serde_json::json!({"code": null, "signal": 10}))
    );
}

#[test]
fn an_earlier_trace_is_kept_and_nothing_else_is_left() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        sandbox.stderr(&["record", "true"]);
    }
    let earlier = fs::read(sandbox.path("run.crosscut")).unwrap();
    sandbox.stderr(&["record", "true"]);
    assert_eq!(fs::read(sandbox.path("run.crosscut.old")).unwrap(), earlier);
    assert_eq!(fs::read_dir(sandbox.path(".")).unwrap().count(), 2);
}
