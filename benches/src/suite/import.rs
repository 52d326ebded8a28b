//! Importing and reporting a PyTorch trace: against HolisticTraceAnalysis, and as the trace grows.

use std::{env, path::PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{
    lab::{Lab, beside_this_program, source},
    pytorch_trace::{self, KERNEL_US, KERNELS_IN_STEP},
    table::{Row, Series},
};

/// The largest of the real traces, in the folder that `CROSSCUT_GPU_TRACES` names.
const LARGEST_REAL_TRACE: &str = "pytorch/mi300-flux-large.pt.trace.json.gz";

/// The steps of the smaller generated trace, which has about as many events as that one.
const STEPS: u64 = 600;

/// What one tool took to read one trace, and the answer that it gave.
struct Reading {
    wall_ns: f64,
    peak_bytes: f64,
    busy_ns: f64,
}

pub(crate) fn measure(lab: &Lab) -> Result<Vec<Row>> {
    let generated = |steps: u64| -> Result<PathBuf> {
        let path = lab.path(&format!("{steps}.json"));
        pytorch_trace::write(&path, steps)?;
        Ok(path)
    };
    let steps = lab.size(STEPS);
    let (small, large) = (generated(steps)?, generated(10 * steps)?);
    let checked_ns = |trace: &PathBuf, steps: u64| {
        let reading = with_crosscut(lab, &trace.to_string_lossy())?;
        let expected_ns = steps * KERNELS_IN_STEP * KERNEL_US * 1_000;
        ensure!(reading.busy_ns == expected_ns as f64, "the report lacks kernels");
        Ok(reading.wall_ns)
    };
    let [small_ns, large_ns] =
        lab.race(5, [&|| checked_ns(&small, steps), &|| checked_ns(&large, 10 * steps)])?;
    let name = "importing and reporting 2.4 million events / 240,000";
    let mut rows = vec![Row::ratio(name, &large_ns, &small_ns).at_most(12.0)];

    // HTA is many times slower on a generated trace than on a real one, which would flatter Crosscut.
    match env::var_os("CROSSCUT_GPU_TRACES").map(PathBuf::from) {
        _ if lab.is_quick => {}
        Some(folder) => rows.extend(against_hta(lab, folder.join(LARGEST_REAL_TRACE))?),
        None => eprintln!("not compared with HTA, since CROSSCUT_GPU_TRACES is not set"),
    }
    Ok(rows)
}

fn against_hta(lab: &Lab, trace: PathBuf) -> Result<[Row; 2]> {
    let trace = std::path::absolute(trace)?.display().to_string();
    let [ours, theirs] =
        lab.rounds(5, [&|| with_crosscut(lab, &trace), &|| with_hta(lab, &trace)])?;
    // It rounds each kernel to whole microseconds, so it is a few percent low.
    let agreement = theirs[0].busy_ns / ours[0].busy_ns;
    ensure!((0.9..1.1).contains(&agreement), "the two tools did not read the same kernels");

    let both = |figure: fn(&Reading) -> f64| {
        [&ours, &theirs].map(|readings| Series(readings.iter().map(figure).collect()))
    };
    let [our_ns, their_ns] = both(|reading| reading.wall_ns);
    let [our_mb, their_mb] = both(|reading| reading.peak_bytes / 1e6);
    let time = Row::ratio("importing and reporting a real trace / HTA", &our_ns, &their_ns);
    let memory = Row::new("the same, in peak memory", &our_mb.with(&their_mb, |a, b| a / b), "×")
        .noting(format!("{:.0} MB against {:.0} MB", our_mb.median(), their_mb.median()));
    Ok([time.at_most(0.1), memory.at_most(0.125)])
}

fn with_crosscut(lab: &Lab, trace: &str) -> Result<Reading> {
    let crosscut = beside_this_program("crosscut")?;
    let (import, import_bytes) = lab.run_with_peak(&[&crosscut, "import", trace])?;
    let (report, report_bytes) = lab.run_with_peak(&[&crosscut, "report", "--json"])?;
    let figures: Value = serde_json::from_str(&report.stdout)?;
    Ok(Reading {
        wall_ns: import.wall_ns + report.wall_ns,
        peak_bytes: import_bytes.max(report_bytes),
        busy_ns: figures["devices"][0]["busy_ns"].as_f64().context("the report has no device")?,
    })
}

fn with_hta(lab: &Lab, trace: &str) -> Result<Reading> {
    let python = crosscut_testkit::tool("hta/bin/python").display().to_string();
    let (run, peak_bytes) = lab.run_with_peak(&[&python, &source("hta_breakdown.py"), trace])?;
    Ok(Reading { wall_ns: run.wall_ns, peak_bytes, busy_ns: run.number("busy_us")? * 1e3 })
}
