//! What a release saved still opens, and gives what that release gave.

use std::{fs, io::Read};

use flate2::read::GzDecoder;
use serde_json::Value;

use crate::{
    scripted::parse,
    support::{Fields, Sandbox},
};

const TRACES: [&str; 3] = ["recorded", "merged", "imported"];

fn golden(name: &str) -> String {
    format!("{}/tests/golden/0.1/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Objects may have gained fields, and warnings may have been added that say why those are null.
/// Everything else must be equal.
fn assert_extends(now: &Value, released: &Value, place: &str) {
    match (now, released) {
        (Value::Object(_), Value::Object(fields)) => {
            for (name, value) in fields {
                assert_extends(now.field(name), value, &format!("{place}.{name}"));
            }
        }
        (Value::Array(now), Value::Array(released)) if place.ends_with(".warnings") => {
            let kept: Vec<_> = now.iter().filter(|it| released.contains(it)).cloned().collect();
            assert_eq!(&kept, released, "{place}");
        }
        (Value::Array(now), Value::Array(released)) => {
            assert_eq!(now.len(), released.len(), "the length of {place}: {now:?}");
            for (index, (now, released)) in now.iter().zip(released).enumerate() {
                assert_extends(now, released, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(now, released, "{place}"),
    }
}

fn assert_matches_snapshot(json: &str, snapshot: &str) {
    assert_extends(&parse(json), &parse(&fs::read_to_string(golden(snapshot)).unwrap()), snapshot);
}

/// Exports a golden trace, and gives the bytes.
fn export(trace: &str, output: &str, options: &[&str]) -> Vec<u8> {
    let sandbox = Sandbox::new();
    let input = golden(&format!("{trace}.crosscut"));
    sandbox.stdout(&[&["export", &input, "-o", output], options].concat());
    fs::read(sandbox.path(output)).unwrap()
}

#[test]
fn released_traces_give_their_reports_and_their_diff() {
    let sandbox = Sandbox::new();
    for trace in TRACES {
        let report = sandbox.stdout(&["report", &golden(&format!("{trace}.crosscut")), "--json"]);
        assert_matches_snapshot(&report, &format!("{trace}.report.json"));
    }
    let [before, after] = ["recorded.crosscut", "merged.crosscut"].map(golden);
    assert_matches_snapshot(&sandbox.stdout(&["diff", &before, &after, "--json"]), "diff.json");
}

#[test]
fn released_traces_give_their_timelines() {
    for trace in TRACES {
        for format in ["firefox", "chrome"] {
            let name = format!("{trace}.{format}.json");
            assert_matches_snapshot(&String::from_utf8(export(trace, &name, &[])).unwrap(), &name);
        }
    }
}

#[test]
fn released_traces_give_their_folded_stacks() {
    let weights = TRACES.map(|trace| (trace, "device"));
    for (trace, weight) in weights.into_iter().chain([("recorded", "cpu"), ("merged", "cpu")]) {
        let name = format!("{trace}.{weight}.folded");
        let folded = String::from_utf8(export(trace, &name, &["--weight", weight])).unwrap();
        assert_eq!(folded, fs::read_to_string(golden(&name)).unwrap(), "{name}");
    }
}

#[test]
fn released_traces_give_their_pprof_profiles() {
    let unpacked = |gzip: Vec<u8>| {
        let mut message = Vec::new();
        GzDecoder::new(&gzip[..]).read_to_end(&mut message).unwrap();
        message
    };
    for trace in TRACES {
        let name = format!("{trace}.pprof");
        let released = unpacked(fs::read(golden(&name)).unwrap());
        assert_eq!(unpacked(export(trace, &name, &[])), released, "{name}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_released_journal_gives_its_report() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("journal")).unwrap();
    for file in fs::read_dir(golden("journal")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), sandbox.path("journal").join(file.file_name())).unwrap();
    }
    sandbox.stdout(&["recover", "journal", "-o", "run.crosscut"]);
    assert_matches_snapshot(&sandbox.stdout(&["report", "--json"]), "journal.report.json");
}
