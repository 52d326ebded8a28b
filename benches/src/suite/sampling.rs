//! What sampling costs, during a program and around it.

use anyhow::{Result, ensure};
use crosscut_trace::{Sample, Trace};

use crate::{
    lab::Lab,
    table::{Row, Series},
};

/// perf, sampling as Crosscut does by default. Without its cache of build IDs and its BPF thread, it
/// starts and ends much sooner.
pub(crate) const PERF_RECORD: [&str; 8] = [
    "perf",
    "record",
    "--output=perf.data",
    "--freq=1000",
    "--event=cpu-clock",
    "--call-graph=dwarf",
    "--no-buildid-cache",
    "--no-bpf-event",
];

pub(crate) fn measure(lab: &Lab) -> Result<Vec<Row>> {
    let program = lab.compile("compute", &[])?;
    let round_ns = lab.run(&[&program, "100"])?.number("ns")? / 100.0;
    let rounds = (lab.size(200) as f64 * 1e7 / round_ns).to_string();

    // Each gives the program's own time, and what the user waits for besides.
    let bare = || Ok([lab.run(&[&program, &rounds])?.number("ns")?, 0.0]);
    let crosscut = || {
        let (run, trace) = lab.record(&[], &[&program, &rounds])?;
        ensure!(
            trace.functions.rows().iter().any(|function| function.name == "stir"),
            "no sample was named"
        );
        run.number("ns").map(|own_ns| [own_ns, run.wall_ns - own_ns])
    };
    let perf = || {
        let run = lab.run(&[&PERF_RECORD[..], &[&program, &rounds]].concat())?;
        let report = lab.run(&["perf", "report", "--stdio", "--input", "perf.data"])?;
        ensure!(report.stdout.contains("stir"), "perf named no sample");
        run.number("ns").map(|own_ns| [own_ns, run.wall_ns - own_ns + report.wall_ns])
    };
    let slowdown = |ours, bare| Row::ratio("sampled at 1 kHz / bare", ours, bare).at_most(1.02);
    if lab.is_quick {
        let [[bare, _], [ours, _]] = lab.rounds(1, [&bare, &crosscut])?.map(Series::columns);
        return Ok(vec![slowdown(&ours, &bare)]);
    }
    let [[bare, _], [ours, our_wait], [perfs, perfs_wait]] =
        lab.rounds(7, [&bare, &crosscut, &perf])?.map(Series::columns);
    Ok(vec![
        slowdown(&ours, &bare),
        Row::ratio("sampled by perf / bare", &perfs, &bare),
        Row::ratio("time to a summary / perf's, after 2 s", &our_wait, &perfs_wait).at_most(0.25),
    ])
}

/// Whether samples stay fair while their rate changes with the rate of thread switches.
pub(crate) fn known_split(lab: &Lab) -> Result<Vec<Row>> {
    const PERCENTS: [(&str, f64); 3] = [("short_turn", 12.5), ("long_turn", 37.5), ("alone", 50.0)];
    let program = lab.compile("turns", &[])?;
    let rounds = lab.size(1200).div_ceil(100).to_string();
    let worst_error = |options: &[&str]| {
        let (_, trace) = lab.record(options, &[&program, &rounds])?;
        let weights = PERCENTS.map(|(name, _)| weight_beneath(&trace, name));
        let all: f64 = weights.iter().sum();
        ensure!(all > 0.0, "no sample was named");
        let errors =
            weights.iter().zip(PERCENTS).map(|(it, (_, percent))| 100.0 * it / all - percent);
        let reduced = trace.events.samples.iter().filter(|sample| sample.weight > 1).count();
        Ok([errors.map(f64::abs).fold(0.0, f64::max), reduced as f64])
    };
    let [[adapting, reduced], [fixed, _]] = lab
        .rounds(5, [&|| worst_error(&[]), &|| worst_error(&["-F", "1000"])])?
        .map(Series::columns);
    Ok(vec![
        Row::new("worst error in a known split, with frequent switches", &adapting, "points")
            .at_most(3.0)
            .noting(format!("{} samples at the reduced rate", reduced.median())),
        Row::new("the same with -F 1000", &fixed, "points"),
    ])
}

fn weight_beneath(trace: &Trace, function: &str) -> f64 {
    let is_beneath = |sample: &Sample| {
        trace.stacks.frames(sample.stack).any(|at| trace.functions[at.function].name == function)
    };
    trace.events.samples.iter().filter(is_beneath).map(|sample| f64::from(sample.weight)).sum()
}
