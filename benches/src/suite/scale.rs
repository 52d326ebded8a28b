//! How memory and time grow with a recording's size.

use std::fs;

use anyhow::Result;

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

/// From the program's end to the printed summary, and then a full report.
pub(crate) fn assembly(lab: &Lab) -> Result<Vec<Row>> {
    let (launches, crosscut) = (Launches::new(lab)?, beside_this_program("crosscut")?);
    let afterwards_ns = |count| {
        let (run, trace) = launches.recorded(&[], lab.size(count), &[])?;
        Ok(run.wall_ns - trace.run.duration_ns as f64
            + lab.run(&[&crosscut, "report", "--json"])?.wall_ns)
    };
    let [million, ten_million] =
        lab.race(3, [&|| afterwards_ns(1_000_000), &|| afterwards_ns(10_000_000)])?;

    let count = lab.size(10_000_000);
    let words = launches.words(count);
    let peak_megabytes = |words: &[&str]| lab.run_with_peak(words).map(|(_, bytes)| bytes / 1e6);
    let recording = peak_megabytes(&[&words[0], &crosscut, "record", &words[1], &words[2]])?;
    let reporting = peak_megabytes(&[&crosscut, "report", "--json"])?;
    let bytes = fs::metadata(lab.path("run.crosscut"))?.len() as f64 / count as f64;
    Ok(vec![
        Row::ratio(
            "assembling and reporting 10 million commands / 1 million",
            &ten_million,
            &million,
        )
        .at_most(12.0),
        Row::new(
            "peak memory for 10 million commands",
            &Series(vec![recording.max(reporting)]),
            "MB",
        )
        .at_most(1000.0),
        Row::new("the same, of the report alone", &Series(vec![reporting]), "MB").at_most(150.0),
        Row::new("trace size a command, of 10 million", &Series(vec![bytes]), "bytes")
            .at_most(24.0),
    ])
}
