//! Functions that a runtime names itself, in a perf map or a jitdump.

use std::{fs, path::PathBuf, process::Command};

use super::{
    confined::{Live, SAMPLERS, record_under},
    programs::source,
    recorded::{Recorded, record, record_with},
    support::{Sandbox, stdout_of},
    windows::attach,
};

fn python() -> String {
    crosscut_testkit::tool("python-3.12/bin/python").into_os_string().into_string().unwrap()
}

fn map_of(pid: impl std::fmt::Display) -> PathBuf {
    format!("/tmp/perf-{pid}.map").into()
}

/// The weight of the stacks that reach their thread's start through `outer`, `middle` and `inner`.
fn nested(run: &Recorded, weight: &str) -> u64 {
    let is_nested = |stack: &str| {
        let mut frames = stack.split(';');
        let has = |name: &str| frames.any(|frame| frame.contains(name));
        !stack.contains("[truncated]") && ["outer", "middle", "inner"].into_iter().all(has)
    };
    run.folded(weight).iter().filter(|(stack, _)| is_nested(stack)).map(|(_, weight)| weight).sum()
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn device_time_and_samples_lie_under_the_python_functions_that_caused_them() {
    let script = source("nested.py");
    let command = ["env", "OCL_ICD_VENDORS=/etc/OpenCL/vendors", &python(), &script, "device"];
    let run = record(&["--runtime-stacks"], &command);
    assert_eq!(
        nested(&run, "device"),
        run.number("commands", "fill", "device_ns"),
        "{:?}",
        run.folded("device")
    );
    assert!(nested(&run, "cpu") > 0 && !run.warns("--runtime-stacks"), "{}", run.stderr);
    assert!(!map_of(run.printed("pid")).exists());
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn a_forked_python_keeps_the_names_from_before_the_fork() {
    for limits in SAMPLERS {
        let run =
            record_under(limits, &["--runtime-stacks"], &[&python(), &source("nested.py"), "fork"]);
        let burned = run.number("functions", "burn", "total_samples");
        assert!(nested(&run, "cpu") >= burned && burned > 0, "{limits:?} {:?}", run.folded("cpu"));
        assert!(!map_of(run.printed("pid")).exists() && !map_of(run.printed("child")).exists());
    }
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn attaching_reads_a_map_that_is_there_and_leaves_it() {
    let (sandbox, mut python) = (Sandbox::new(), Command::new(python()));
    python.args(["-X", "perf", &source("nested.py"), "input"]);
    let mut program = Live::start(python);
    let pid = program.answer();
    let mut recorder = attach(&sandbox, pid);
    program.order("burn");
    program.finish();
    let run = Recorded::read(sandbox, recorder.wait()).succeeded();
    fs::remove_file(map_of(pid)).unwrap();
    assert!(nested(&run, "cpu") > 100, "{:?}", run.folded("cpu"));
}

#[test]
fn java_samples_show_nested_methods_when_asked_and_the_flag_is_suggested_otherwise() {
    let classes = Sandbox::new();
    let folder = classes.path(".").into_os_string().into_string().unwrap();
    stdout_of(Command::new("javac").args(["-d", &folder, &source("Nested.java")]));
    // A map names only the method into which others were inlined.
    let command =
        ["java", "-XX:-Inline", "-XX:-TieredCompilation", "-Xbatch", "-cp", &folder, "Nested"];
    let plain = record(&[], &command);
    assert!(plain.warns("--runtime-stacks"), "{}", plain.stderr);
    for limits in SAMPLERS {
        let run = record_under(limits, &["--runtime-stacks"], &command);
        assert_eq!(run.stdout, plain.stdout);
        assert!(nested(&run, "cpu") > 100, "{limits:?} {:?}", run.folded("cpu"));
        assert!(!map_of(&run.list("processes")[0]["pid"]).exists());
    }
}

#[test]
fn a_java_method_with_a_few_slow_rounds_has_most_of_its_time() {
    let classes = Sandbox::new();
    let folder = classes.path(".").into_os_string().into_string().unwrap();
    stdout_of(Command::new("javac").args(["-d", &folder, &source("ShortLoop.java")]));
    let run = record(&["--runtime-stacks"], &["java", "-Xbatch", "-cp", &folder, "ShortLoop"]);
    let samples_in = |method: &str| -> u64 {
        let stacks = run.folded("cpu").into_iter();
        stacks.filter(|(stack, _)| stack.contains(method)).map(|(_, samples)| samples).sum()
    };
    assert!(samples_in("fewRounds") > samples_in("slowRound") / 10 * 7, "{:?}", run.folded("cpu"));
}

#[test]
fn a_java_method_that_works_in_stubs_has_most_of_its_time_and_unnamed_code_is_counted() {
    let classes = Sandbox::new();
    let folder = classes.path(".").into_os_string().into_string().unwrap();
    stdout_of(Command::new("javac").args(["-d", &folder, &source("Phases.java")]));
    // An ordinary user cannot sample the kernel, so the heap's page faults are got over with first.
    let heap = ["-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch"];
    let command =
        [&["java", "-Xbatch", "-XX:-Inline"], &heap[..], &["-cp", &folder, "Phases"]].concat();
    let run = record(&["--runtime-stacks"], &command);
    for method in ["compute", "copy"] {
        let sampled_ms = run.beneath("cpu", &[&format!("long Phases.{method}(long)")]);
        assert!(sampled_ms > run.printed(method) / 1_000_000 * 7 / 10, "{method}\n{}", run.stderr);
    }
    let interpreted = record(&["--runtime-stacks"], &["java", "-Xint", "-cp", &folder, "Phases"]);
    assert_eq!(interpreted.notices("generated-code-unnamed").len(), 1, "{}", interpreted.stderr);
}

#[test]
fn a_jitdump_names_generated_code() {
    let script =
        "function hot(x) { for (let i = 0; i < 1e6; i++) x = (x * 31 + i) % 1000003; return x; }
        for (let x = 1; process.cpuUsage().user < 600000;) x = hot(x);";
    let run = record(&[], &["node", "--perf-prof", "--no-turbo-inlining", "-e", script]);
    let stacks = run.folded("cpu");
    let named: u64 = stacks.iter().filter(|(stack, _)| stack.contains("*hot")).map(|it| it.1).sum();
    assert!(named > 200, "{stacks:#?}");
}

#[test]
fn a_map_that_the_recorder_did_not_cause_is_kept() {
    let script =
        r#"echo "1000 10 $0" >/tmp/perf-$$.map; touch -d "$1" /tmp/perf-$$.map; echo pid $$"#;
    for (name, written, wish, is_kept) in [
        ("py::f:a.py", "now", "0", false),
        ("py::f:a.py", "now", "1", true),
        ("py::f:a.py", "yesterday", "0", true),
        ("JS:f a.js", "now", "0", true),
    ] {
        let run =
            record_with(&["--runtime-stacks"], &["sh", "-c", script, name, written], |recorder| {
                recorder.env("PYTHONPERFSUPPORT", wish);
            });
        assert_eq!(
            fs::remove_file(map_of(run.printed("pid"))).is_ok(),
            is_kept,
            "{name} {written} {wish}"
        );
    }
}
