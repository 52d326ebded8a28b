//! Real PyTorch and Nsight Systems files from the folder in `CROSSCUT_GPU_TRACES`, against the figures
//! in its `oracle.json`; see `docs/importing.md`. Each is imported, and is also replayed through the
//! recording of CUDA.

#[cfg(target_os = "linux")]
#[path = "corpus/replay.rs"]
mod replay;
#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "cli/support.rs"]
mod support;

use std::{fs, path::PathBuf};

use crosscut_trace::{Launch, Outcome, Trace};
use serde_json::Value;

use crate::support::{Fields, Sandbox};

/// The forward operators that these files link to backward ones, and that are charged for those too.
/// The oracle charges a command only to the ranges of the thread that launched it.
const CHARGED_FOR_BACKWARD: [(&str, &str); 2] =
    [("v100-epoch-nanoseconds", "aten::conv2d"), ("mi250-toy-training", "aten::addmm")];

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn rows<'a>(value: &'a Value, list: &str) -> &'a [Value] {
    value.field(list).as_array().unwrap()
}

/// The oracle's names and times in `list`, which files of some kinds lack.
fn named_times<'a>(oracle: &'a Value, list: &str) -> impl Iterator<Item = (&'a str, u64)> {
    let pairs = oracle.get(list).and_then(Value::as_array).into_iter().flatten();
    pairs.map(|pair| (pair[0].as_str().unwrap(), number(&pair[1])))
}

fn sum<'a>(rows: impl Iterator<Item = &'a Value>, field: &str) -> u64 {
    rows.map(|row| number(row.field(field))).sum()
}

fn check_commands(report: &Value, oracle: &Value) {
    for (kind, key) in [("KERNEL", "kernel"), ("MEMCPY", "memcpy"), ("MEMSET", "memset")] {
        let is_alike = |row: &&Value| row.field("type").as_str().unwrap().starts_with(kind);
        let alike = || rows(report, "commands").iter().filter(is_alike);
        assert_eq!(sum(alike(), "count"), number(oracle.field(&format!("{key}_count"))), "{kind}");
        assert_eq!(sum(alike(), "device_ns"), number(oracle.field(&format!("{key}_ns"))), "{kind}");
    }
    for (name, time_ns) in named_times(oracle, "top_kernels") {
        let named = rows(report, "commands").iter().filter(|row| row.field("name") == name);
        assert_eq!(sum(named, "device_ns"), time_ns, "{name}");
    }
}

fn check_devices(report: &Value, trace: &Trace, oracle: &Value) {
    let of_each = |key| Vec::from_iter(oracle.field(key).as_object().unwrap().values().map(number));
    let devices = rows(report, "devices");
    assert_eq!(
        Vec::from_iter(devices.iter().map(|it| number(it.field("busy_ns")))),
        of_each("busy_ns")
    );
    for device in devices {
        let idle_ns = sum(rows(device.field("idle"), "parts").iter(), "time_ns");
        assert_eq!(number(device.field("busy_ns")) + idle_ns, number(report.field("duration_ns")));
    }

    let mut extents = vec![(u64::MAX, 0); devices.len()];
    for command in trace.events.commands.iter() {
        let Outcome::Timed(stages) = command.outcome else { panic!("{command:?} is untimed") };
        let device = trace.queues[trace.sites[command.site].queue.unwrap()].device;
        let (first_ns, last_ns) = &mut extents[device.index()];
        *first_ns = stages.start_ns.min(*first_ns);
        *last_ns = stages.end_ns.max(*last_ns);
    }
    assert_eq!(
        Vec::from_iter(extents.iter().map(|(first, last)| last - first)),
        of_each("working_ns")
    );

    let without_launch = trace.events.commands.iter().filter(|it| it.launch == Launch::Unknown);
    assert_eq!(without_launch.count() as u64, number(oracle.field("without_launch")));
}

fn span_device_ns(report: &Value, name: &str) -> u64 {
    sum(rows(report, "spans").iter().filter(|row| row.field("name") == name), "device_ns")
}

/// Gives how many of the oracle's ranges could be compared exactly.
fn check_ranges(report: &Value, oracle: &Value, charged_for_backward: &[&str]) -> usize {
    let device_ns = |name: &str| span_device_ns(report, name);
    let ranges = named_times(oracle, "top_annotations").chain(named_times(oracle, "top_ops"));
    let mut compared = 0;
    for (name, time_ns) in ranges {
        let folded = match name {
            _ if name.starts_with("ProfilerStep#") => "ProfilerStep",
            _ if name.starts_with("Step ") => "Step N to N",
            _ => name.split(", seq = ").next().unwrap().split(", op_id = ").next().unwrap(),
        };
        if charged_for_backward.contains(&name) {
            assert!(device_ns(name) > time_ns, "{name}");
        } else if folded != name {
            assert!(device_ns(folded) >= time_ns, "{name}");
        } else {
            assert_eq!(device_ns(name), time_ns, "{name}");
            compared += 1;
        }
    }
    compared
}

fn check_python_functions(report: &Value, oracle: &Value) {
    for (written, time_ns) in named_times(oracle, "top_python") {
        let Some((place, name)) = written.rsplit_once("): ") else { continue };
        let (file, line) = place.rsplit_once('(').unwrap();
        let is_it = |row: &&Value| {
            row.field("name") == name
                && row.field("file") == file
                && row.field("line") == line.parse::<u64>().unwrap()
        };
        assert_eq!(
            sum(rows(report, "functions").iter().filter(is_it), "device_ns"),
            time_ns,
            "{written}"
        );
    }
}

/// The files' folder, and the oracle's entry for each.
fn corpus() -> (PathBuf, Vec<Value>) {
    let folder = std::env::var_os("CROSSCUT_GPU_TRACES");
    let folder = PathBuf::from(folder.expect("set CROSSCUT_GPU_TRACES to the files' folder"));
    let entries = serde_json::from_slice(&fs::read(folder.join("oracle.json")).unwrap()).unwrap();
    (folder, entries)
}

#[test]
fn every_file_gives_the_oracle_s_figures() {
    let (folder, entries) = corpus();
    let mut compared = 0;
    for entry in &entries {
        let file = entry.field("file").as_str().unwrap();
        eprintln!("checking {file}");
        let sandbox = Sandbox::new();
        let said = sandbox.stderr(&["import", folder.join(file).to_str().unwrap()]);
        assert!(!said.contains("skipped") && !said.contains("unknown categories"), "{said}");
        let report: Value = sandbox.stdout(&["report", "--json"]).parse().unwrap();
        let oracle = entry.field("oracle");

        check_commands(&report, oracle);
        check_devices(&report, &Trace::open(sandbox.path("run.crosscut")).unwrap(), oracle);
        check_python_functions(&report, oracle);
        let linked = CHARGED_FOR_BACKWARD.iter().filter(|(part, _)| file.contains(part));
        compared += check_ranges(&report, oracle, &Vec::from_iter(linked.map(|&(_, name)| name)));
        if file.contains("ddp-training") {
            assert_eq!(span_device_ns(&report, "ProfilerStep"), number(report.field("device_ns")));
        }
    }
    eprintln!("{} files, with {compared} ranges compared exactly", entries.len());
    assert!(compared > entries.len(), "only {compared} ranges were compared");
}

/// Gives how many ranges were compared exactly. A recording charges a command only to the ranges of
/// the thread that launched it, as the oracle does.
#[cfg(target_os = "linux")]
fn check_replay(file: &std::path::Path, oracle: &Value, program: &std::path::Path) -> usize {
    let sandbox = Sandbox::new();
    sandbox.stderr(&["import", file.to_str().unwrap()]);
    replay::record(&Trace::open(sandbox.path("run.crosscut")).unwrap(), program, &sandbox);
    let [imported, live] = ["run.crosscut", "live.crosscut"]
        .map(|trace| sandbox.stdout(&["report", trace, "--json"]).parse::<Value>().unwrap());

    let figures = |report: &Value| {
        let fields = ["name", "type", "class", "count", "device_ns", "median_ns", "p99_ns"];
        let of_row = |row: &Value| fields.map(|field| row.field(field).to_string());
        std::collections::BTreeSet::from_iter(rows(report, "commands").iter().map(of_row))
    };
    assert_eq!(figures(&live), figures(&imported));
    check_commands(&live, oracle);
    check_devices(&live, &Trace::open(sandbox.path("live.crosscut")).unwrap(), oracle);
    check_ranges(&live, oracle, &[])
}

/// Each replay lasts as long as its device worked, and mostly sleeps, so they run side by side.
#[cfg(target_os = "linux")]
#[test]
fn every_file_gives_the_same_figures_when_it_is_replayed_through_cupti() {
    let (folder, entries) = corpus();
    let sandbox = Sandbox::new();
    let program = &sandbox.path("replay");
    replay::build(program);
    let compared: usize = std::thread::scope(|scope| {
        let replays = entries.iter().map(|entry| {
            let name = entry.field("file").as_str().unwrap();
            let file = folder.join(name);
            let replay = move || check_replay(&file, entry.field("oracle"), program);
            std::thread::Builder::new().name(name.into()).spawn_scoped(scope, replay).unwrap()
        });
        Vec::from_iter(replays).into_iter().map(|replay| replay.join().unwrap()).sum()
    });
    eprintln!("{} files replayed, with {compared} ranges compared exactly", entries.len());
    assert!(compared > entries.len(), "only {compared} ranges were compared");
}
