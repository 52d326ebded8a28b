//! `crosscut export`, checked by the tools that read each format.

use std::{fs, process::Command};

use crosscut_testkit::script::{MS, Script, US};
use crosscut_trace::{FunctionKind, Id, Layer, Location, Origin, Outcome, Sample, Stages, Trace};
use serde_json::Value;

use crate::{
    html::page_text,
    profiler_cli::ProfilerCli,
    scripted::{HOSTILE, PIPELINE_NS, holding, hostile, parse, pipeline},
    support::{Sandbox, stdout_of},
};

fn load(trace: &Trace, name: &str) -> (Sandbox, ProfilerCli) {
    let sandbox = holding(trace);
    sandbox.stdout(&["export", "-o", name]);
    let viewer = ProfilerCli::load(sandbox.path(name));
    (sandbox, viewer)
}

/// The frames down the heaviest branch of the selected track's call tree.
fn heaviest_branch(viewer: &ProfilerCli) -> Vec<Value> {
    let tree = viewer.ask(&["thread", "samples-top-down"]);
    let branch =
        std::iter::successors(Some(&tree["regularCallTree"]), |node| node["children"].get(0));
    branch.skip(1).cloned().collect()
}

#[test]
fn firefox_shows_threads_stages_counters_and_the_device_weighted_tree() {
    let (_sandbox, viewer) = load(&pipeline(), "profile.json.gz");
    viewer.select("Queue 1 on Model device");
    let branch = heaviest_branch(&viewer);
    let names: Vec<_> = branch.iter().map(|node| &node["name"]).collect();
    assert_eq!(names, ["__libc_start_main", "main", "filter", "frame", "blur"]);
    assert_eq!((viewer.total("main") * 1e6).round(), PIPELINE_NS as f64);
    assert_eq!(viewer.marker_counts(["blur", "Queued", "Submitted"]), [10, 30, 30]);

    viewer.select("app");
    assert_eq!([viewer.total("decode"), viewer.total("encode")], [30.0, 10.0]);
    assert_eq!(
        viewer.marker_counts(["frame", "clFinish", "clBuildProgram", "ready"]),
        [10, 10, 1, 1]
    );
    let decode = heaviest_branch(&viewer).pop().unwrap();
    let source = viewer.ask(&["function", "annotate", decode["functionHandle"].as_str().unwrap()]);
    assert_eq!(source["srcAnnotation"]["filename"], "/src/app.c");
    let lines = source["srcAnnotation"]["lines"].as_array().unwrap();
    assert_eq!(lines.iter().find(|line| line["lineNumber"] == 6).unwrap()["selfSamples"], 40);

    let counter = &viewer.ask(&["counter", "list"])["counters"][0];
    let drawn: f64 =
        counter["graph"].as_array().unwrap().iter().map(|point| point.as_f64().unwrap()).sum();
    assert_eq!((counter["name"].as_str(), drawn), (Some("page-faults"), 500.0));
}

#[test]
fn firefox_s_filter_for_script_frames_keeps_python_and_spans_and_no_native_code() {
    let trace = Script::run(|s| {
        s.call_in(FunctionKind::Managed, "train", |s| {
            s.call("ffi_call", |s| s.span("step", |s| s.launch("k", MS)));
        });
    });
    let (_sandbox, viewer) = load(&trace, "profile.json");
    viewer.select("Queue 1");
    let is_kept = |node: &&Value| {
        let about = viewer.ask(&["function", "info", node["functionHandle"].as_str().unwrap()]);
        about["isJS"] == true || about["relevantForJS"] == true
    };
    let branch = heaviest_branch(&viewer);
    let kept: Vec<_> = branch.iter().filter(is_kept).map(|node| &node["name"]).collect();
    assert_eq!(kept, ["train", "step", "k"]);
}

#[test]
fn firefox_marks_inlined_frames_and_keeps_ranks_with_one_pid_apart() {
    let mut trace = Script::ranks(2, |s, _| s.launch(HOSTILE, MS));
    trace.processes[Id::at(1)].pid = 100;
    trace.threads[Id::at(1)].tid = 100;
    let (outer, mut inlined) = (Location::new(Id::at(0)), Location::new(Id::at(1)));
    inlined.inline_depth = 1;
    let mut sample = Sample::new(Id::at(1), 0);
    sample.stack = trace.stacks.intern([outer, inlined]);
    trace.events.samples.push(sample);

    let (_sandbox, viewer) = load(&trace, "profile.json");
    let list = viewer.ask(&["thread", "list"]);
    assert_eq!((&list["processCount"], &list["totalThreadCount"]), (&2.into(), &4.into()));
    viewer.select("rank 1: app");
    assert_eq!(
        viewer.ask(&["thread", "samples-top-down"])["regularCallTree"]["hasInlinedFrames"],
        true
    );
    viewer.select("Queue 2");
    assert_eq!(viewer.total("main"), 1.0);
}

#[test]
fn a_timeline_of_layers_says_that_it_is_a_layout() {
    let mut trace = Trace::default();
    trace.run.origin = Origin::Imported;
    for (name, total_ns) in [("conv", 7 * MS), ("copy", MS), ("copy", 2 * MS)] {
        let mut layer = Layer::new(name);
        (layer.iterations, layer.total_ns) = (Some(10), Some(total_ns));
        trace.layers.push(layer);
    }
    let (sandbox, viewer) = load(&trace, "profile.json");
    viewer.select("Layers (a layout");
    assert_eq!([viewer.total("conv"), viewer.total("copy")], [7.0, 3.0]);
    assert_eq!(
        sandbox.stdout(&["export", "-o", "-", "--format", "folded"]),
        "conv 7000000\ncopy 3000000\n"
    );
    assert!(sandbox.stdout(&["export", "-o", "-", "--format", "chrome"]).contains("a layout"));
    assert!(page_text(&sandbox, &[]).contains("a layout"));
    assert!(
        sandbox.error(&["export", "-o", "a.pprof", "--weight", "cpu"]).contains("no CPU samples")
    );
}

fn chrome_events(sandbox: &Sandbox) -> Vec<Value> {
    let json = parse(&sandbox.stdout(&["export", "-o", "-", "--format", "chrome"]));
    json["traceEvents"].as_array().unwrap().clone()
}

#[test]
fn chrome_has_every_command_with_an_arrow_from_its_enqueue() {
    let (sandbox, viewer) = load(&pipeline(), "run.chrome.json");
    viewer.select("Queue 1");
    let markers = viewer.ask(&["thread", "markers"]);
    let total_ms =
        |kind: &Value| Some(kind["count"].as_f64()? * kind["durationStats"]["avg"].as_f64()?);
    let total_ms: f64 = markers["byType"].as_array().unwrap().iter().filter_map(total_ms).sum();
    assert_eq!((total_ms * 1e6).round(), PIPELINE_NS as f64);

    let events = chrome_events(&sandbox);
    let starts_with = |flow: &Value, category: &str| {
        let same = |event: &&Value| ["pid", "tid", "ts"].iter().all(|&key| event[key] == flow[key]);
        events.iter().filter(same).any(|event| event["cat"] == category)
    };
    let [tails, heads] =
        ["s", "f"].map(|ph| events.iter().filter(|e| e["ph"] == ph).collect::<Vec<_>>());
    assert_eq!((tails.len(), heads.len()), (30, 30));
    for (tail, head) in tails.into_iter().zip(heads) {
        assert!(
            tail["id"] == head["id"]
                && starts_with(tail, "enqueue")
                && starts_with(head, "command")
        );
    }
    let decoding = events.iter().filter(|event| event["name"] == "decode");
    assert_eq!(decoding.map(|event| event["dur"].as_f64().unwrap()).sum::<f64>(), 30_000.0);
}

#[test]
fn chrome_gives_overlapping_commands_lanes_of_their_own() {
    let mut trace = Script::run(|s| s.launch("k", 100 * US));
    for start_ns in [50 * US, 200 * US] {
        let outcome = Outcome::Timed(Stages::new(start_ns, start_ns + 100 * US));
        trace.events.commands.push(crosscut_trace::Command::new(
            Id::at(0),
            3 * US,
            4 * US,
            outcome,
        ));
    }
    let events = chrome_events(&holding(&trace));
    let lanes: Vec<_> = events
        .iter()
        .filter(|event| event["cat"] == "command")
        .map(|event| &event["tid"])
        .collect();
    assert!(lanes[0] != lanes[1] && lanes[0] == lanes[2], "{lanes:?}");
}

#[test]
fn go_s_pprof_reads_both_weights() {
    let sandbox = holding(&pipeline());
    for (weight, total, function, cumulative) in [
        ("cpu", "40000000ns", "decode /src/app.c:6", "30000000ns"),
        ("device", "42000000ns", "filter /src/app.c:6", "40000000ns"),
    ] {
        sandbox.stdout(&["export", "-o", "run.pb.gz", "--weight", weight]);
        let mut pprof = Command::new("go");
        pprof.args(["tool", "pprof", "-top", "-lines", "-unit=ns"]).arg(sandbox.path("run.pb.gz"));
        let top = stdout_of(pprof.env("GOCACHE", sandbox.path("go")));
        assert!(top.contains(&format!("100% of {total} total")), "{top}");
        let row = top.lines().find(|line| line.ends_with(function)).unwrap();
        assert_eq!(row.split_whitespace().nth(3), Some(cumulative));
    }
}

#[test]
fn inferno_draws_the_folded_totals() {
    let svg = |trace: &Trace, weight| {
        let sandbox = holding(trace);
        sandbox.stdout(&["export", "-o", "run.folded", "--weight", weight]);
        let (lines, mut svg) =
            (fs::read_to_string(sandbox.path("run.folded")).unwrap(), Vec::new());
        inferno::flamegraph::from_lines(&mut Default::default(), lines.lines(), &mut svg).unwrap();
        String::from_utf8(svg).unwrap()
    };
    assert!(svg(&pipeline(), "cpu").contains("decode (30 samples, 75.00%)"));
    assert!(svg(&pipeline(), "device").contains("frame (40,000,000 samples, 95.24%)"));
    assert!(svg(&hostile(), "cpu").contains("all (50 samples, 100%)"));
}

#[test]
fn no_format_keeps_a_name_at_the_verbosity_none() {
    let sandbox = holding(&pipeline());
    let outputs = ["a.json", "a.chrome.json", "a.pprof", "a.folded"];
    let text = |name: &str, level| {
        sandbox.stdout(&["export", "-o", name, "--weight", "device", "--verbosity", level]);
        let bytes = stdout_bytes(Command::new("gzip").arg("-dcf").arg(sandbox.path(name)));
        String::from_utf8_lossy(&bytes).into_owned()
    };
    for name in outputs {
        assert!(
            text(name, "detailed").contains("sharpen") && !text(name, "none").contains("sharpen"),
            "{name}"
        );
    }
    assert!(!page_text(&sandbox, &["--verbosity", "none"]).contains("sharpen"));
}

fn stdout_bytes(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success());
    output.stdout
}

#[test]
fn a_bad_output_is_refused_and_the_trace_survives() {
    let sandbox = holding(&pipeline());
    assert!(sandbox.error(&["export", "-o", "out.xyz"]).contains("--format"));
    assert!(
        sandbox
            .error(&["export", "-o", "no/such/out.json"])
            .contains("cannot write no/such/out.json")
    );
    assert!(
        sandbox.error(&["export", "-o", "/dev/full", "--format", "folded"]).contains("No space")
    );
    assert!(
        sandbox
            .error(&["export", "-o", "./run.crosscut", "--format", "chrome"])
            .contains("trace itself")
    );
    assert!(sandbox.error(&["report", "--html", "run.crosscut"]).contains("trace itself"));
    assert_eq!(Trace::open(sandbox.path("run.crosscut")).unwrap(), pipeline());
}
