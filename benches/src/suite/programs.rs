//! Real programs on PoCL, recorded with the default settings.

use std::fs;

use anyhow::{Context, Result, ensure};
use crosscut_testkit::tool;

use crate::{
    accuracy::truncated_percent,
    lab::{Lab, source, split_variables},
    sampling::PERF_RECORD,
    table::{Row, Series},
};

const ROUNDS: usize = 21;
/// Those that Crosscut counts by default on a machine without hardware counters.
const COUNTERS: &str = "task-clock,page-faults,context-switches,cpu-migrations";

pub(crate) fn measure(lab: &Lab) -> Result<Vec<Row>> {
    let (python, network, steps) = (
        tool("python/bin/python").display().to_string(),
        source("network.py"),
        lab.size(100).div_ceil(3).to_string(),
    );
    let round_trips = source("round_trips.py");
    let launches = lab.size(20_000).to_string();
    let programs: [(&str, &[&str], Option<usize>); 4] = [
        ("clpeak", &["clpeak", "--kernel-latency"], Some(20_002)),
        ("CLBlast", &["clblast_test_xaxpy", "-q"], Some(2_880)),
        ("tinygrad", &["DEV=CL", &python, &network, &steps], None),
        ("pyopencl", &[&python, &round_trips, &launches], None),
    ];
    let mut rows = Vec::new();
    for (name, words, commands) in programs {
        // This also fills the driver's cache of compiled kernels.
        let first = lab.run(words)?;
        let commands =
            commands.map_or_else(|| first.number("kernels").map(|count| count as usize), Ok)?;
        let recorded = || {
            let (_, trace) = lab.record(&[], words)?;
            ensure!(
                trace.events.commands.len() >= commands,
                "{name}'s commands were not all recorded"
            );
            let [samples, stacks] = truncated_percent(&trace);
            Ok([trace.run.duration_ns as f64, samples, stacks])
        };
        let bare = || Ok([lab.run(words)?.wall_ns; 3]);
        let [[bare, ..], [recorded, samples, stacks]] =
            lab.rounds(ROUNDS, [&bare, &recorded])?.map(Series::columns);
        rows.extend([
            Row::ratio(format!("{name} / bare"), &recorded, &bare).at_most(1.1),
            Row::new(format!("{name}: samples short of their root"), &samples, "%").at_most(1.0),
            Row::new(format!("{name}: enqueue stacks short of their root"), &stacks, "%")
                .at_most(1.0),
        ]);
        if !lab.is_quick {
            rows.extend(under_perf(lab, name, words)?);
        }
    }
    rows.extend(launch_bound(lab, programs[0].1)?);
    Ok(rows)
}

/// What perf costs the same program: for samples alone, and for all the kinds of event that Crosscut
/// asks of the kernel. perf unwinds nothing meanwhile, and sees no command.
fn under_perf(lab: &Lab, name: &str, words: &[&str]) -> Result<[Row; 2]> {
    // `perf stat` gives the program's own time, without that in which `perf record` starts and ends.
    let time_ns = |record_options: &[&str], counters: &str| {
        let events = format!("--event=duration_time{counters}");
        let stat = ["--", "perf", "stat", "--field-separator=,", "--output=counts", &events, "--"];
        let (variables, program) = split_variables(words);
        lab.run(&[variables, &PERF_RECORD, record_options, &stat, program].concat())?;
        let counts = fs::read_to_string(lab.path("counts"))?;
        let line = counts.lines().find(|line| line.contains("duration_time"));
        line.and_then(|line| line.split(',').next()?.parse().ok()).context("perf gave no time")
    };
    let bare = || Ok(lab.run(words)?.wall_ns);
    let sampled = || time_ns(&[], "");
    let followed = || time_ns(&["--switch-events"], &format!(",{COUNTERS}"));
    let [bare, sampled, followed] = lab.race(ROUNDS, [&bare, &sampled, &followed])?;
    Ok([
        Row::ratio(format!("{name} sampled by perf / bare"), &sampled, &bare),
        Row::ratio(format!("{name}, with perf's switches and counters / bare"), &followed, &bare),
    ])
}

/// clpeak switches threads at every launch, which is the worst case for any sampler.
fn launch_bound(lab: &Lab, clpeak: &[&str]) -> Result<Vec<Row>> {
    let unsampled = || Ok(lab.record(&["--no-samples"], clpeak)?.1.run.duration_ns as f64);
    let [bare, unsampled] = lab.race(ROUNDS, [&|| Ok(lab.run(clpeak)?.wall_ns), &unsampled])?;
    let bytes = fs::metadata(lab.path("run.crosscut"))?.len() as f64 / 20_002.0;
    Ok(vec![
        Row::ratio("clpeak with --no-samples / bare", &unsampled, &bare),
        Row::new("clpeak: trace size a command, with its wait", &Series(vec![bytes]), "bytes")
            .at_most(24.0),
    ])
}
