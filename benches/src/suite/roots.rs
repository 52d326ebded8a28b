//! How many samples reach their root in programs whose stacks are hard to walk.

use anyhow::{Result, ensure};

use crate::{
    accuracy::truncated_percent,
    lab::{Lab, source},
    table::{Row, Series},
};

/// The recorder warns only when more than this share of samples is truncated.
const UNSTATED_PERCENT: f64 = 5.0;

pub(crate) fn measure(lab: &Lab) -> Result<Vec<Row>> {
    let go_cache = format!("GOCACHE={}", lab.path("go").display());
    lab.run(&[&go_cache, "go", "build", "-ldflags", "-s -w", "-o", "words", &source("words.go")])?;
    lab.run(&["javac", "-d", ".", &source("Words.java")])?;
    let (go, rounds) = (lab.path("words").display().to_string(), lab.size(400).to_string());
    let ffmpeg = format!(
        "ffmpeg -nostdin -init_hw_device opencl=device -filter_hw_device device \
         -f lavfi -i testsrc=size=640x360 -frames:v {} -f null \
         -vf format=yuv420p,hwupload,unsharp_opencl,avgblur_opencl=3,hwdownload,format=yuv420p -",
        lab.size(50).max(1)
    );
    let programs: [(&str, &[&str], &[&str]); 3] = [
        ("ffmpeg", &[], &Vec::from_iter(ffmpeg.split(' '))),
        ("Go, stripped", &[], &[&go, &rounds]),
        ("Java", &["--runtime-stacks"], &["java", "Words", &rounds]),
    ];
    programs.into_iter().map(|(name, options, words)| row(lab, name, options, words)).collect()
}

fn row(lab: &Lab, name: &str, options: &[&str], words: &[&str]) -> Result<Row> {
    // This fills the driver's cache of compiled kernels.
    lab.run(words)?;
    let recorded = || {
        let (_, trace) = lab.record(options, words)?;
        let [percent, _] = truncated_percent(&trace);
        let notice =
            trace.run.notices().into_iter().find(|notice| notice.code == "truncated-samples");
        let reason = notice.map(|notice| notice.message);
        ensure!(
            lab.is_quick || percent <= UNSTATED_PERCENT || reason.is_some(),
            "no reason is given"
        );
        Ok((percent, reason))
    };
    let [rounds] = lab.rounds(5, [&recorded])?;
    let (percents, reasons): (Vec<_>, Vec<_>) = rounds.into_iter().unzip();
    let row = Row::new(format!("{name}: samples short of their root"), &Series(percents), "%");
    Ok(row.at_most(1.0).noting(reasons.into_iter().flatten().next().unwrap_or_default()))
}
