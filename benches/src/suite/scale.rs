//! How memory and time grow with a recording's size.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::{
    commands::Launches,
    lab::{Lab, beside_this_program},
    table::{Row, Series},
};

/// What recording adds to the program's peak of resident memory. Samples go to the recorder's.
pub(crate) fn memory(lab: &Lab) -> Result<Vec<Row>> {
    let launches = Launches::new(lab)?;
    let added_kib = |count, threads| {
        let modes = ["deep", threads];
        Ok(launches.recorded(&["--no-samples"], count, &modes)?.0.number("peak_kib")?
            - launches.bare(count, &modes)?.number("peak_kib")?)
    };
    let [brief, long, wide] = lab.race(
        3,
        [
            &|| added_kib(10_000, "threads=1"),
            &|| added_kib(lab.size(3_000_000), "threads=1"),
            &|| added_kib(10_000, "threads=101"),
        ],
    )?;
    let megabytes = |series: &Series| series.with(series, |kib, _| kib * 1024.0 / 1e6);
    Ok(vec![
        Row::new("memory added, 10,000 commands", &megabytes(&brief), "MB").at_most(32.0),
        Row::new("memory added, 3 million commands", &megabytes(&long), "MB").at_most(32.0),
        Row::new(
            "memory added by each thread",
            &wide.with(&brief, |wide, one| (wide - one) * 1.024 / 100.0),
            "KB",
        )
        .at_most(128.0),
    ])
}

/// What it took to record some commands and report on them.
struct Costs {
    /// From the program's end to the printed summary, and then a full report.
    afterwards_ns: f64,
    recording_bytes: f64,
    reporting_bytes: f64,
    trace_bytes: f64,
}

pub(crate) fn assembly(lab: &Lab) -> Result<Vec<Row>> {
    let launches = Launches::new(lab)?;
    let count = lab.size(lab.size(100_000_000));
    // One run on each side of the long one evens out a change in the machine's speed.
    let before = costs(lab, &launches, count / 10)?;
    let long = costs(lab, &launches, count)?;
    let after = costs(lab, &launches, count / 10)?;

    let one = |value: f64| Series(vec![value]);
    let short_ns = before.afterwards_ns.midpoint(after.afterwards_ns);
    let peak = |name: &str, bytes: f64| Row::new(name, &one(bytes / 1e6), "MB");
    Ok(vec![
        Row::ratio(
            "assembling and reporting 100 million commands / 10 million",
            &one(long.afterwards_ns),
            &one(short_ns),
        )
        .at_most(12.0),
        peak("peak memory of record, for 100 million", long.recording_bytes).at_most(1000.0),
        peak("the same of report", long.reporting_bytes).at_most(1000.0),
        peak("peak memory of record, for 10 million", after.recording_bytes),
        peak("the same of report, for 10 million", after.reporting_bytes).at_most(150.0),
        Row::new("trace size a command", &one(long.trace_bytes / count as f64), "bytes")
            .at_most(24.0),
    ])
}

fn costs(lab: &Lab, launches: &Launches, count: u64) -> Result<Costs> {
    let crosscut = beside_this_program("crosscut")?;
    let [driver, program, count] = launches.words(count);
    let (recording, recording_bytes) =
        lab.run_with_peak(&[&driver, &crosscut, "record", &program, &count])?;
    let (reporting, reporting_bytes) = lab.run_with_peak(&[&crosscut, "report", "--json"])?;

    let report = reporting.report()?;
    let commands = report["commands"].as_array().context("the report has no commands")?;
    let kernels = commands.iter().find(|row| row["name"] == "idle").context("it has no kernel")?;
    let is_whole = kernels["count"].as_f64() == Some(recording.number("kernels")?);
    ensure!(is_whole && kernels["untimed"] == 0, "not every kernel was timed: {kernels}");
    let duration_ns = report["duration_ns"].as_f64().context("it has no duration")?;
    Ok(Costs {
        afterwards_ns: recording.wall_ns - duration_ns + reporting.wall_ns,
        recording_bytes,
        reporting_bytes,
        trace_bytes: fs::metadata(lab.path("run.crosscut"))?.len() as f64,
    })
}
