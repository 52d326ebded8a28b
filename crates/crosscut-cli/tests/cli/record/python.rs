//! Python's functions, files and lines, read from the interpreter with no flag.

use std::process::Command;

use crosscut_testkit::{PYTHONS, tool};

use super::{
    confined::{Live, SAMPLERS, record_as_ordinary_user, record_under},
    programs::{build, source},
    recorded::{Recorded, record},
    support::{Fields, Sandbox},
    windows::attach,
};

/// The distribution's own, which is stripped.
const SYSTEM_PYTHON: &str = "/usr/bin/python3";

fn installed(folder: &str) -> String {
    tool(&format!("{folder}/bin/python")).into_os_string().into_string().unwrap()
}

fn play(python: &str, scene: &str) -> Recorded {
    record(&[], &[python, &source("functions.py"), scene])
}

/// The lines from which `function` launched each command.
fn launching_lines(run: &Recorded, function: &str) -> Vec<Option<u64>> {
    let trace = run.trace();
    let lines = trace.events.commands.iter().filter_map(|command| {
        let mut frames = trace.stacks.frames(trace.sites[command.site].stack);
        let frame = frames.find(|it| trace.functions[it.function].name.ends_with(function))?;
        Some(frame.line.map(u64::from))
    });
    lines.collect()
}

#[track_caller]
fn assert_shares_are_those_of_thread_time(run: &Recorded) {
    const FUNCTIONS: [&str; 3] = ["arithmetic", "iterating", "hashing"];
    let percent_of = |amounts: [u64; 3]| amounts.map(|it| 100 * it / amounts.iter().sum::<u64>());
    let truth = percent_of(FUNCTIONS.map(|name| run.printed(name)));
    let found = percent_of(FUNCTIONS.map(|name| run.beneath("cpu", &["timed", name])));
    let is_close = truth.into_iter().zip(found).all(|(truth, found)| truth.abs_diff(found) <= 5);
    assert!(is_close, "{found:?} for {truth:?}\n{}", run.stderr);

    run.assert_called_through(&["<module>", "shares", "timed", "iterating", "générateur"]);
    assert!(run.row("functions", "arithmetic")["file"].as_str().unwrap().ends_with("functions.py"));
    let trace = run.trace();
    let frames = trace.events.samples.iter().flat_map(|sample| trace.stacks.frames(sample.stack));
    let lines: Vec<_> =
        frames.filter(|it| trace.functions[it.function].name == "arithmetic").collect();
    let busy_line = run.printed("arithmetic_line");
    let on_busy_line = lines.iter().filter(|it| it.line.map(u64::from) == Some(busy_line)).count();
    assert!(on_busy_line * 10 >= lines.len() * 9, "{lines:?}");
}

#[track_caller]
fn assert_native_calls_lie_between_python_s(python: &str) {
    let run = play(python, "callback");
    run.assert_called_through(&["<module>", "callback", "ffi_call", "compare", "arithmetic"]);
    assert!(run.beneath("blocked", &["callback", "nap"]) > 150_000_000, "{python}\n{}", run.stderr);
}

#[track_caller]
fn assert_launches_have_their_lines(python: &str, are_lines_known_on_threads: bool) {
    let library = build("launcher.c", &["-shared", "-fPIC", "-lOpenCL"]);
    let script = source("functions.py");
    let drivers = "OCL_ICD_VENDORS=/etc/OpenCL/vendors";
    let run = record(&[], &["env", drivers, python, &script, "launch_on_two_threads", &library]);
    let on_main = Some(run.printed("launch_line"));
    let on_thread = on_main.filter(|_| are_lines_known_on_threads);
    let lines = launching_lines(&run, "launch_with_and_without_the_lock");
    assert_eq!(lines, [on_main, on_main, on_thread, on_thread], "{python}");
    let path = ["launch_with_and_without_the_lock", "ffi_call", "launch_one"];
    assert_eq!(run.beneath("device", &path), run.sum("commands", "device_ns"), "{python}");
}

#[test]
fn time_by_function_is_within_five_points_of_thread_time_under_either_sampler() {
    for limits in SAMPLERS {
        let run = record_under(limits, &[], &[SYSTEM_PYTHON, &source("functions.py"), "shares"]);
        assert_shares_are_those_of_thread_time(&run);
        assert!(!run.warns("--runtime-stacks"), "{}", run.stderr);
    }
}

#[test]
fn an_ordinary_user_gets_python_s_functions() {
    let command = [SYSTEM_PYTHON, "functions.py", "callback"];
    let run = record_as_ordinary_user(&[], &[&source("functions.py")], &command);
    run.assert_called_through(&["callback", "compare", "arithmetic"]);
}

#[test]
fn native_code_that_calls_python_back_lies_between_its_frames() {
    assert_native_calls_lie_between_python_s(SYSTEM_PYTHON);
}

#[test]
fn launches_have_their_lines_with_or_without_the_lock_on_any_thread() {
    assert_launches_have_their_lines(SYSTEM_PYTHON, true);
}

#[test]
fn pyopencl_in_a_virtual_environment_charges_each_line_with_its_own_launches() {
    let (python, script) = (installed("python"), source("functions.py"));
    let run =
        record(&[], &["env", "OCL_ICD_VENDORS=/etc/OpenCL/vendors", &python, &script, "launches"]);
    let lines = ["first_line", "second_line"].map(|name| Some(run.printed(name)));
    assert_eq!(launching_lines(&run, "from_two_lines"), lines.repeat(3));
}

#[test]
fn forked_and_spawned_workers_have_their_functions() {
    let run = play(SYSTEM_PYTHON, "workers");
    for worker in ["in_fork", "in_spawn"] {
        assert!(run.beneath("cpu", &["<module>", worker, "arithmetic"]) > 300, "{}", run.stderr);
    }
}

#[test]
fn attaching_reads_python_s_functions() {
    let (sandbox, mut python) = (Sandbox::new(), Command::new(SYSTEM_PYTHON));
    python.args([&source("nested.py"), "input"]);
    let mut program = Live::start(python);
    let mut recorder = attach(&sandbox, program.answer());
    program.order("burn");
    program.order("burn");
    program.finish();
    let run = Recorded::read(sandbox, recorder.wait()).succeeded();
    run.assert_called_through(&["<module>", "outer", "middle", "inner", "burn"]);
}

#[test]
fn the_interpreter_s_own_time_is_its_function_s_unless_it_is_asked_for() {
    let interpreter_beneath = |options| {
        let run = record(options, &[SYSTEM_PYTHON, &source("functions.py"), "callback"]);
        run.assert_called_through(&["compare", "arithmetic"]);
        run.beneath("cpu", &["_PyEval_EvalFrameDefault", "arithmetic"])
    };
    assert_eq!(interpreter_beneath(&[]), 0);
    assert!(interpreter_beneath(&["--interpreter-frames"]) > 300);
}

#[test]
fn exports_name_the_program_and_keep_its_threads() {
    let run = play(SYSTEM_PYTHON, "shares");
    run.sandbox.stdout(&["export", "-o", "run.pb.gz"]);
    let mut pprof = Command::new("go");
    pprof.args(["tool", "pprof", "-top"]).arg(run.sandbox.path("run.pb.gz"));
    let top = super::support::stdout_of(pprof.env("GOCACHE", run.sandbox.path("go")));
    assert!(top.starts_with("File: python3\n"), "{top}");

    let chrome = run.sandbox.stdout(&["export", "-o", "-", "--format", "chrome"]);
    let chrome: serde_json::Value = serde_json::from_str(&chrome).unwrap();
    let events = chrome.field("traceEvents").as_array().unwrap();
    assert_eq!(run.list("threads").len(), 2);
    for thread in run.list("threads") {
        let names_it = |event: &serde_json::Value| {
            let name = event["args"]["name"].as_str().unwrap_or_default();
            event["name"] == "thread_name"
                && (&event["pid"], &event["tid"]) == (thread.field("pid"), thread.field("tid"))
                && name.contains(thread.field("name").as_str().unwrap())
        };
        assert!(events.iter().any(names_it), "{thread}");
    }
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn every_known_release_is_read() {
    for (release, _) in PYTHONS {
        println!("Python {release}");
        let python = installed(&format!("python-{release}"));
        assert_shares_are_those_of_thread_time(&play(&python, "shares"));
        assert_native_calls_lie_between_python_s(&python);
        assert_launches_have_their_lines(&python, !release.ends_with('t'));
    }
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn an_unknown_release_is_refused_once_and_keeps_its_native_frames() {
    let run = play(&installed("python-3.8"), "workers");
    assert!(
        matches!(run.notices("python-not-read")[..], [only] if only.contains("older than 3.9"))
    );
    assert!(
        !run.has("functions", "arithmetic") && run.has("functions", "_PyEval_EvalFrameDefault")
    );
}
