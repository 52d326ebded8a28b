//! How much memory each subcommand takes when a million events all differ.

use anyhow::{Result, ensure};
use crosscut_testkit::nvtx_headers;

use crate::{
    commands::scripted_driver,
    lab::{Lab, beside_this_program},
    pytorch_trace,
    table::{Row, Series},
};

/// What the program makes differ, in its own word and in the table's, and the verbosity that keeps it.
const KINDS: [(&str, &str, &str); 3] = [
    ("spans", "span names", "layer_names_only"),
    ("kernels", "kernel names", "layer_names_only"),
    ("arguments", "sets of arguments", "detailed"),
];

const SUBCOMMANDS: [&str; 12] = [
    "report",
    "report --json",
    "report --html page.html",
    "diff run.crosscut run.crosscut",
    "diff run.crosscut run.crosscut --json",
    "export -o /dev/null --format firefox",
    "export -o /dev/null --format pprof --weight device",
    "export -o /dev/null --format folded --weight device",
    "export -o /dev/null --format chrome",
    "export -o tables.parquet",
    "merge run.crosscut -o merged.crosscut",
    "import pytorch.json -o imported.crosscut",
];

pub(crate) fn measure(lab: &Lab) -> Result<Vec<Row>> {
    let crosscut = beside_this_program("crosscut")?;
    let program = lab.compile("names", &[&nvtx_headers(), "-lOpenCL", "-ldl"])?;
    let count = lab.size(1_000_000);
    let mut rows = Vec::new();
    for (kind, what, verbosity) in KINDS {
        let mut add = |subcommand: &str, words: &[&str]| -> Result<_> {
            let (run, bytes) = lab.run_with_peak(words)?;
            let name = format!("a million {what}: {subcommand}");
            let row = Row::new(name, &Series(vec![bytes / 1e6]), "MB").at_most(300.0);
            rows.push(row.noting(format!("{:.1} s", run.wall_ns / 1e9)));
            Ok(run)
        };
        let record = [&scripted_driver(), &crosscut, "record", "--verbosity", verbosity];
        add("record", &[&record[..], &[&program, &count.to_string(), kind]].concat())?;
        pytorch_trace::write_distinct(&lab.path("pytorch.json"), count, kind)?;
        for subcommand in SUBCOMMANDS {
            if kind == "spans" && subcommand.contains("device") {
                continue;
            }
            let words =
                Vec::from_iter([crosscut.as_str()].into_iter().chain(subcommand.split(' ')));
            let run = add(subcommand, &words)?;
            if subcommand == "report --json" && kind != "arguments" {
                // Each row of spans or of commands has this field once.
                let listed = run.stdout.matches("\"p99_ns\"").count() as u64;
                ensure!(listed >= count, "the JSON has only {listed} rows of {what}");
            }
        }
    }
    Ok(rows)
}
