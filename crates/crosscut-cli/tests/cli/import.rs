//! `crosscut import`.

use std::fs;

use crosscut_trace::{ProfilingVerbosity, Trace};
use serde_json::Value;

use crate::support::{Fields, Sandbox};

fn with_fixtures() -> Sandbox {
    let sandbox = Sandbox::new();
    let fixtures = crosscut_testkit::workspace().join("crates/crosscut-tensorrt/tests/fixtures");
    for file in fs::read_dir(fixtures).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), sandbox.path(file.file_name().to_str().unwrap())).unwrap();
    }
    sandbox
}

#[test]
fn a_run_s_files_become_one_trace_and_warnings_are_shown() {
    let sandbox = with_fixtures();
    let said = sandbox.stderr(&["import", "times.json", "trtexec.log", "layers.json", "-o", "out"]);
    assert!(said.contains("warning: 4 of 4 profiled layers matched"), "{said}");
    assert!(said.ends_with("wrote out (layers: 4, commands: 6)\n"), "{said}");
    assert_eq!(Trace::open(sandbox.path("out")).unwrap().layers.len(), 4);
}

#[test]
fn only_the_inference_has_an_enqueue_time() {
    let sandbox = with_fixtures();
    sandbox.stderr(&["import", "times.json", "-o", "out"]);
    let report: Value = sandbox.stdout(&["report", "out", "--json"]).parse().unwrap();
    let commands = report.field("commands").as_array().unwrap();
    assert_eq!(commands.len(), 3);
    for command in commands {
        let is_inference = command.field("name") == "INFERENCE";
        let enqueue_ns = command.field("enqueue_ns");
        assert_eq!(enqueue_ns.is_null(), !is_inference, "{command}");
        assert_ne!(enqueue_ns, 0);
    }
}

#[test]
fn verbosity_is_a_ceiling() {
    let sandbox = with_fixtures();
    let import = |layers, level| {
        sandbox.stderr(&["import", layers, "profile.json", "-o", "out", "--verbosity", level]);
        Trace::open(sandbox.path("out")).unwrap()
    };
    assert_eq!(import("layers.json", "kDEFAULT"), import("names.json", "layer_names_only"));
    let hidden = format!("{:?}", import("layers.json", "none"));
    assert!(!hidden.contains("conv1") && hidden.contains("60000000"), "{hidden}");
    let run = import("names.json", "detailed").run;
    assert_eq!(run.verbosity, ProfilingVerbosity::LayerNamesOnly);
    assert!(run.warnings[0].contains("--profilingVerbosity=detailed"));
}

#[test]
fn a_bad_file_is_named_and_nothing_is_written() {
    let sandbox = with_fixtures();
    fs::write(sandbox.path("cut.json"), "[\n{ \"count\" : 1 }\n, { \"na").unwrap();
    fs::create_dir(sandbox.path("empty")).unwrap();
    for (file, words) in
        [("cut.json", "line 3"), ("absent.json", "No such file"), ("empty", "directory")]
    {
        let message = sandbox.error(&["import", "layers.json", file, "-o", "out"]);
        assert!(message.contains(&format!(" {file}: ")) && message.contains(words), "{message}");
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn trtexec_s_files_are_never_replaced() {
    let sandbox = with_fixtures();
    for output in ["profile.json", "layers.json"] {
        assert!(sandbox.error(&["import", "profile.json", "-o", output]).contains("refusing"));
        assert!(!sandbox.path(&format!("{output}.old")).exists());
    }
}

#[test]
fn the_report_gives_time_by_layer_precision_and_reformat() {
    let sandbox = with_fixtures();
    sandbox.stderr(&["import", "layers.json", "profile.json", "-o", "out"]);
    let report: serde_json::Value =
        serde_json::from_str(&sandbox.stdout(&["report", "out", "--json"])).unwrap();
    let (slowest, layers) = (&report["spans"][0], &report["layers"]);
    assert_eq!(slowest["name"], "conv1 + relu1");
    assert_eq!([&slowest["count"], &slowest["device_ns"]], [200, 60_000_000]);
    assert_eq!(layers["by_precision"][0]["name"], "INT8");
    assert_eq!(layers["reformat_ns"], 10_001_200 + 5_000_000);
}

#[test]
fn the_header_says_which_figures_are_for_one_iteration() {
    let sandbox = with_fixtures();
    sandbox.stderr(&["import", "profile.json", "times.json"]);
    let text = sandbox.stdout(&["report"]);
    let (header, _) = text.split_once("\n\n").unwrap();
    for words in [
        "200 iterations of 500 µs each",
        "a layer's average and median are for one",
        "a command's median",
    ] {
        assert!(header.contains(words), "{header}");
    }
}

#[test]
fn two_engines_are_compared_by_their_time_for_one_iteration() {
    let sandbox = with_fixtures();
    // The same totals over half the iterations.
    let profile = fs::read_to_string(sandbox.path("profile.json")).unwrap();
    fs::write(sandbox.path("slow.json"), profile.replace(": 200", ": 100")).unwrap();
    sandbox.stderr(&["import", "profile.json", "-o", "fast"]);
    sandbox.stderr(&["import", "slow.json", "-o", "slow"]);
    sandbox.stdout(&["diff", "slow", "fast", "--fail-above", "25"]);
    let worse = sandbox.crosscut(&["diff", "fast", "slow", "--fail-above", "25"]).output().unwrap();
    assert_eq!(worse.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&worse.stdout).contains("conv1 + relu1"));
}
