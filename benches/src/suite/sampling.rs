//! What sampling costs, during a program and around it.

use anyhow::{Result, ensure};

use crate::{
    lab::Lab,
    table::{Row, Series},
};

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
        // Without its cache of build IDs and its BPF thread, perf starts and ends much sooner.
        let options = [
            "-F",
            "1000",
            "-e",
            "cpu-clock",
            "--call-graph",
            "dwarf",
            "--no-buildid-cache",
            "--no-bpf-event",
        ];
        let run = lab.run(
            &[&["perf", "record", "--output", "perf.data"], &options[..], &[&program, &rounds]]
                .concat(),
        )?;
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
