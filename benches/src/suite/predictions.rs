//! `--what-if` against real reruns.
//!
//! Each program is recorded before and after a real change. What changed is sped up in the first
//! trace by as much as it really gained, and the predicted wall time is compared with the second's.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use crosscut_testkit::tool;
use serde_json::Value;

use crate::{
    lab::{Lab, beside_this_program, source},
    table::{Row, Series},
};

/// PoCL runs kernels on one core with this, and otherwise on all.
const ONE_CORE: &str = "POCL_MAX_PTHREAD_COUNT=1";

/// A command line before and after a change.
struct Case<'a> {
    name: &'a str,
    before: Vec<&'a str>,
    after: Vec<&'a str>,
    changed: Changed<'a>,
}

#[derive(Clone, Copy)]
enum Changed<'a> {
    Commands,
    Span(&'a str),
}

impl<'a> Case<'a> {
    fn on_more_cores(name: &'a str, words: &[&'a str]) -> Self {
        let before = [&[ONE_CORE], words].concat();
        Self { name, before, after: words.to_vec(), changed: Changed::Commands }
    }
}

pub(crate) fn measure(lab: &Lab) -> Result<Vec<Row>> {
    let python = tool("python/bin/python").display().to_string();
    let network = source("network.py");
    let pipeline = source("pipeline.py");
    let demo = beside_this_program("crosscut-demo")?;
    let steps = lab.size(100).div_ceil(3).to_string();
    let pipeline = |kernel, decoder| vec![ONE_CORE, &python, &pipeline, &steps, kernel, decoder];

    let mut cases = vec![
        Case {
            name: "pyopencl, a kernel 4 times as fast",
            before: pipeline("4000", "100"),
            after: pipeline("1000", "100"),
            changed: Changed::Commands,
        },
        Case {
            name: "pyopencl, the same behind host work",
            before: pipeline("1000", "1000"),
            after: pipeline("250", "1000"),
            changed: Changed::Commands,
        },
        Case {
            name: "the demo, building once",
            before: vec![&demo],
            after: vec![&demo, "--build-once"],
            changed: Changed::Span("set up filters"),
        },
    ];
    if !lab.is_quick {
        cases.extend([
            Case::on_more_cores("clpeak, on more cores", &["clpeak", "--global-bandwidth"]),
            Case::on_more_cores(
                "tinygrad, on more cores",
                &["DEV=CL", "NOOPT=1", &python, &network, &steps],
            ),
        ]);
    }
    cases.iter().map(|case| compare(lab, case)).collect()
}

fn compare(lab: &Lab, case: &Case) -> Result<Row> {
    // This fills the caches of compiled kernels.
    lab.run(&case.after)?;
    let round = || {
        lab.record(&[], &case.after)?;
        let after = report(lab, &[])?;
        lab.record(&[], &case.before)?;
        let before = report(lab, &[])?;
        let predicted = report(lab, &speedups(case.changed, &before, &after))?;
        let after_ns = duration_ns(&after)?;
        Ok([duration_ns(&predicted["what_if"])? / after_ns, duration_ns(&before)? / after_ns])
    };
    let [rounds] = lab.rounds(5, [&round])?;
    let [predicted, before] = Series::columns(rounds);
    let error = Series(predicted.0.iter().map(|ratio| (ratio - 1.0).abs() * 100.0).collect());
    let note = format!("the run became {:.2} times as fast", before.median());
    Ok(Row::new(format!("what-if's error: {}", case.name), &error, "%").at_most(10.0).noting(note))
}

/// The options that speed each changed thing up by what it gained between two reports.
fn speedups(changed: Changed, before: &Value, after: &Value) -> Vec<String> {
    let after = times_ns(changed, after);
    let option = |(name, before_ns): (&str, f64)| {
        let after_ns = after.get(name).filter(|&&after_ns| after_ns > 0.0 && before_ns > 0.0)?;
        Some(format!("--what-if={name}={}", before_ns / after_ns))
    };
    times_ns(changed, before).into_iter().filter_map(option).collect()
}

/// The time that a report gives each changed thing.
fn times_ns<'a>(changed: Changed, report: &'a Value) -> BTreeMap<&'a str, f64> {
    let (table, column, wanted) = match changed {
        Changed::Commands => ("commands", "device_ns", None),
        Changed::Span(name) => ("spans", "total_ns", Some(name)),
    };
    let mut times = BTreeMap::new();
    for row in report[table].as_array().into_iter().flatten() {
        let name = row["name"].as_str().filter(|&name| wanted.is_none_or(|wanted| wanted == name));
        if let Some((name, time_ns)) = name.zip(row[column].as_f64()) {
            *times.entry(name).or_default() += time_ns;
        }
    }
    times
}

/// The JSON report of the last recording.
fn report(lab: &Lab, options: &[String]) -> Result<Value> {
    let crosscut = beside_this_program("crosscut")?;
    let mut words = vec![&*crosscut, "report", "--json"];
    words.extend(options.iter().map(String::as_str));
    Ok(serde_json::from_str(&lab.run(&words)?.stdout)?)
}

fn duration_ns(report: &Value) -> Result<f64> {
    report["duration_ns"].as_f64().context("a report lacks its wall time")
}
