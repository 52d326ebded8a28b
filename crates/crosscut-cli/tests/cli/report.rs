//! `crosscut report`, as text and as JSON.

use std::{
    fs,
    io::{self, Read, Write},
    process::{Command, Stdio},
};

use crosscut_testkit::script::{MS, Script};
use crosscut_trace::{Exit, Notice, Outcome, Trace};
use serde_json::{Value, json};

use crate::{
    scripted::{HOSTILE, find, holding, hostile, parse, pipeline},
    support::{Sandbox, stdout_of},
};

/// Asserts that `actual` has every field of `expected`, in the first rows of each list.
fn assert_has(actual: &Value, expected: &Value) {
    match expected {
        Value::Object(fields) => {
            for (key, field) in fields {
                assert_has(
                    actual.get(key).unwrap_or_else(|| panic!("no {key} in {actual}")),
                    field,
                );
            }
        }
        Value::Array(rows) if !rows.is_empty() => {
            rows.iter().enumerate().for_each(|(index, row)| assert_has(&actual[index], row));
        }
        _ => assert_eq!(actual, expected),
    }
}

#[test]
fn the_json_has_the_documented_fields() {
    let trace = pipeline();
    let report = parse(&holding(&trace).stdout(&["report", "run.crosscut", "--json"]));
    let expected = json!({
        "schema": 1,
        "verbosity": "detailed",
        "duration_ns": trace.run.duration_ns,
        "sample_event": "cpu-clock",
        "exit": {"code": 0, "signal": null},
        "processes": [{"pid": 100, "name": "app", "rank": null}],
        "devices": [{"name": "Model device", "busy_ns": 42 * MS, "clock_error_ns": 500}],
        "commands": [
            {"name": "blur", "type": "NDRANGE_KERNEL", "count": 10, "failed": 0, "untimed": 0, "device_ns": 30 * MS},
            {"name": "sharpen", "median_ns": MS},
            {"name": "WRITE_BUFFER", "type": "WRITE_BUFFER", "bytes": 10 << 20},
        ],
        "functions": [{
            "name": "decode", "module": "app", "file": "/src/app.c", "line": 6,
            "self_samples": 30, "total_samples": 30, "device_ns": 0,
        }],
        "spans": [{
            "name": "frame", "count": 10, "unfinished": 0, "commands": 30, "device_ns": 42 * MS,
            "total_ns": trace.run.duration_ns - 5 * MS, "self_ns": trace.run.duration_ns - 5 * MS, "counters": {},
        }],
        "counters": [{"name": "page-faults", "total": 500, "source": "perf_event", "unavailable": null}],
        "findings": [{"id": "host-bound", "function": "decode", "line": 6}],
        "lost": {"samples": 0, "commands": 0, "spans": 0},
        "notices": [{"code": "no-thread-states"}],
        "threads": [{"pid": 100, "tid": 100, "name": "app", "running_ns": null}],
        "critical_path": {"total_ns": trace.run.duration_ns, "parts": [{"kind": "command", "name": "blur", "time_ns": 30 * MS}]},
        "what_if": null,
    });
    assert_has(&report, &expected);
    assert_eq!(find(&report["functions"], "name", "filter")["device_ns"], 40 * MS);
}

#[test]
fn an_empty_trace_gives_nulls_with_their_causes() {
    let sandbox = holding(&Trace::default());
    let report = parse(&sandbox.stdout(&["report", "--json"]));
    assert_has(
        &report,
        &json!({"exit": null, "sample_event": null, "device_ns": null, "devices": []}),
    );
    assert_eq!(report["warnings"].as_array().unwrap().len(), 4);
    assert!(sandbox.stdout(&["report"]).contains("not sampled"));
}

#[test]
fn the_summary_fits_a_screen_and_leads_with_the_program_s_own() {
    let mut trace = pipeline();
    (trace.run.exit, trace.run.lost.samples) = (Some(Exit::Signal(9)), 12);
    let summary = crosscut_export::text::summary(&crosscut_analysis::Report::of(&trace));
    assert!(
        summary.lines().count() <= 40 && summary.lines().all(|line| line.chars().count() <= 100),
        "{summary}"
    );
    for words in [
        "killed by signal 9",
        "perf_event at 1,000 Hz",
        "busy 42.0 ms",
        "500 page-faults",
        "lost 12 samples",
        "host-bound",
    ] {
        assert!(summary.contains(words), "{words}: {summary}");
    }
    assert!(summary.contains("95.2%  filter") && summary.contains("75.0%  decode"), "{summary}");
    assert!(!summary.contains("__libc_start_main"), "{summary}");
}

#[test]
fn what_if_predicts_the_wall_time_or_says_what_is_wrong() {
    let trace = pipeline();
    let sandbox = holding(&trace);
    let asked = ["report", "--what-if", "blur=3", "--what-if", "sharpen=inf"];
    let report = parse(&sandbox.stdout(&[&asked[..], &["--json"]].concat()));
    assert_eq!(report["what_if"]["duration_ns"], trace.run.duration_ns - 30 * MS);
    assert_eq!(report["duration_ns"], trace.run.duration_ns);
    let text = sandbox.stdout(&asked);
    assert!(
        text.contains("blur were 3 times as fast and command sharpen took no time: 57.1 ms"),
        "{text}"
    );

    let error = |question| sandbox.error(&["report", "--what-if", question]);
    assert!(error("blu=2").contains("the trace has \"blur\""));
    assert!(error("blur").contains("blur=2") && error("blur=0").contains("cannot be 0 times"));
}

#[test]
fn a_mostly_idle_device_without_a_finding_is_told_what_led() {
    let trace = Script::run(|s| {
        s.call("load", |s| s.block_in("read", 900 * MS));
        s.launch("k", 100 * MS);
        s.finish();
    });
    let text = holding(&trace).stdout(&["report"]);
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        words.contains("at 900 ms, is that the host was waiting for I/O (read) in load"),
        "{text}"
    );
    assert!(!words.contains("Findings none"));
}

#[test]
fn the_options_narrow_the_report_and_it_says_so() {
    let trace = Script::process(pipeline(), None, |s| s.launch("child", MS));
    let sandbox = holding(&trace);
    let blurs = |args: &[&str]| {
        let report = parse(&sandbox.stdout(&[&["report", "--json"], args].concat()));
        let commands = report["commands"].as_array().unwrap();
        (
            commands.len(),
            commands.iter().find(|row| row["name"] == "blur").map(|row| row["count"].clone()),
        )
    };
    // A frame takes 8.2 ms, and the first `blur` starts at 8.2 ms.
    assert_eq!(blurs(&["--from", "10ms", "--to", "0.035"]), (3, Some(json!(3))));
    assert_eq!(blurs(&["--span", "frame"]), (3, Some(json!(10))));
    assert_eq!(blurs(&["--pid", "101"]), (1, None));
    assert!(sandbox.stdout(&["report", "--from", "1.5ms"]).contains("Only  from 1.50 ms"));
    assert!(sandbox.error(&["report", "--from", "soon"]).contains("250ms"));
    assert!(sandbox.error(&["report", "--span", "farme"]).contains("\"frame\""));
}

#[test]
fn verbosity_can_be_lowered_but_not_raised() {
    let report = holding(&pipeline()).stdout(&["report", "--json", "--verbosity", "none"]);
    assert!(!report.contains("blur") && !report.contains("frame"));
    assert_eq!(parse(&report)["commands"][0]["device_ns"], 40 * MS);
    assert!(
        holding(&hostile()).error(&["report", "--verbosity", "detailed"]).contains("cannot raise")
    );
}

#[test]
fn names_cannot_steer_the_terminal() {
    let sandbox = holding(&hostile());
    pipeline().save(sandbox.path("other.crosscut")).unwrap();
    let texts = [
        sandbox.stdout(&["report"]),
        sandbox.stdout(&["diff", "other.crosscut", "run.crosscut"]),
        sandbox.stdout(&["export", "-o", "-", "--format", "folded"]),
        sandbox.error(&["report", "--span", "x"]),
        sandbox.error(&["report", HOSTILE]),
    ];
    for text in texts {
        assert!(
            !text.contains(['\u{1b}', '\u{9b}', '\u{202e}']) && !text.contains("\nforged"),
            "{text}"
        );
        assert!(text.contains("\\u{1b}[2J"), "{text}");
    }
    assert_eq!(parse(&sandbox.stdout(&["report", "--json"]))["commands"][0]["name"], HOSTILE);
}

#[test]
fn a_file_that_is_no_trace_gets_one_line_with_its_name() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("notes.txt"), "not a trace at all").unwrap();
    for subcommand in [
        &["report"][..],
        &["view", "--no-open"],
        &["export", "-o", "a.json"],
        &["diff", "notes.txt"],
    ] {
        let message = sandbox.error(&[subcommand, &["notes.txt"]].concat());
        assert!(
            message.contains("notes.txt: it is not a Crosscut trace")
                && message.lines().count() == 1
        );
    }
    assert!(sandbox.error(&["report"]).contains("cannot read run.crosscut"));
    assert!(!sandbox.path("a.json").exists());
}

#[test]
fn a_closed_pipe_is_no_error_and_hides_no_regression() {
    let sandbox = holding(&pipeline());
    Script::run(|s| s.launch("blur", MS)).save(sandbox.path("fast.crosscut")).unwrap();
    for (args, code) in [
        (&["report", "--json"][..], 0),
        (&["report", "--html", "-"], 0),
        (&["export", "-o", "-", "--format", "firefox"], 0),
        (&["export", "-o", "/dev/stdout", "--format", "pprof"], 0),
        (&["diff", "fast.crosscut", "run.crosscut", "--fail-above", "25"], 1),
    ] {
        let (_, closed) = io::pipe().unwrap();
        let output = sandbox.crosscut(args).stdout(closed).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(code), vec![]), "{args:?}");
    }
}

#[test]
fn slow_work_shows_progress_on_a_terminal() {
    let sandbox = Sandbox::new();
    stdout_of(Command::new("mkfifo").arg(sandbox.path("run.crosscut")));
    let mut terminal = Command::new("script")
        .args(["--quiet", "--return", "--command", "\"$CROSSCUT\" report", "/dev/null"])
        .envs([
            ("CROSSCUT", env!("CARGO_BIN_EXE_crosscut")),
            ("TERM", "xterm"),
            ("SHELL", "/bin/sh"),
        ])
        .current_dir(sandbox.path("."))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut screen, mut shown) = (terminal.stdout.take().unwrap(), Vec::new());
    while !shown.ends_with(b"reading run.crosscut") {
        let mut byte = [0];
        screen.read_exact(&mut byte).unwrap();
        shown.push(byte[0]);
    }
    let mut fifo = fs::File::create(sandbox.path("run.crosscut")).unwrap();
    pipeline().write(&mut fifo).and_then(|()| fifo.flush()).unwrap();
    drop(fifo);
    assert!(io::read_to_string(screen).unwrap().contains("sharpen"));
    assert!(terminal.wait().unwrap().success());
}

#[test]
fn each_warning_is_also_a_notice_with_its_code_and_figures() {
    let mut trace = Script::run(|s| s.launch_untimed("k", Outcome::Untimed));
    trace.run.add_notice(Notice::new("made-up", "3 of X").about("X").with_figure("count", 3));
    let report = parse(&holding(&trace).stdout(&["report", "--json"]));
    let notices = &report["notices"];
    let messages = notices.as_array().unwrap().iter().map(|notice| notice["message"].clone());
    assert_eq!(Value::from_iter(messages), report["warnings"]);
    assert_eq!(
        find(notices, "code", "made-up"),
        &json!({"code": "made-up", "message": "3 of X", "subject": "X", "cause": null, "figures": {"count": 3}})
    );
    assert_eq!(find(notices, "code", "commands-left-out")["figures"]["count"], 1);
}
