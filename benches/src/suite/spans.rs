//! What a span and an NVTX range cost.

use std::hint::black_box;

use anyhow::{Context, Result, bail, ensure};
use crosscut_benches::{time_loop, two_time_stamps};
use crosscut_span::span;
use crosscut_testkit::nvtx_headers;

use crate::{
    lab::{Lab, beside_this_program},
    table::Row,
};

const PEERS: [&str; 5] = ["tracy-client", "puffin", "measureme", "fastrace", "tracing-chrome"];

pub(crate) fn run_loop(kind: &str, count: u64) -> Result<()> {
    match kind {
        "empty" => time_loop(count, || black_box(())),
        "floor" => time_loop(count, || _ = black_box(two_time_stamps())),
        "span" => time_loop(count, || drop(black_box(span!("step")))),
        _ => bail!("there is no {kind} loop"),
    }
    Ok(())
}

pub(crate) fn measure(lab: &Lab) -> Result<Vec<Row>> {
    let (this, count) = (std::env::current_exe()?, lab.size(2_000_000));
    let (this, times) =
        (this.to_str().context("this program's path is not text")?, &count.to_string());
    let ranges = lab.compile("ranges", &[&nvtx_headers(), "-ldl"])?;
    let bare = |kind| lab.run(&[this, "--span-loop", kind, times])?.number("ns");
    let recorded = |words: &[&str]| {
        let (run, trace) = lab.record(&["--no-samples"], words)?;
        ensure!(trace.events.spans.len() as u64 >= count, "spans are missing from the trace");
        run.number("ns")
    };
    let span = || recorded(&[this, "--span-loop", "span", times]);
    let [floor, on, range, empty, off] = lab.race(
        11,
        [&|| bare("floor"), &span, &|| recorded(&[&ranges, times]), &|| bare("empty"), &|| {
            bare("span")
        }],
    )?;
    let mut rows = vec![
        Row::ratio("span / two time stamps", &on, &floor).at_most(1.5),
        Row::new(
            "span when off, over an empty loop",
            &off.with(&empty, |off, empty| off - empty),
            "ns",
        )
        .at_most(1.0),
        Row::ratio("NVTX range from C / two time stamps", &range, &floor).at_most(3.0),
    ];
    for peer in PEERS.into_iter().filter(|_| !lab.is_quick) {
        let theirs =
            || lab.run(&[&beside_this_program("crosscut-peers")?, peer, times])?.number("ns");
        let [ours, theirs] = lab.race(3, [&span, &theirs])?;
        rows.push(Row::ratio(format!("span / {peer}'s"), &ours, &theirs).at_most(1.0));
    }
    Ok(rows)
}
