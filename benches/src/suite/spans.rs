//! What a span and an NVTX range cost.

use std::{fs, hint::black_box, os::unix::fs::MetadataExt};

use anyhow::{Context, Result, bail, ensure};
use crosscut_benches::{time_loop, two_time_stamps};
use crosscut_journal::{Entry, Journal};
use crosscut_span::span;
use crosscut_testkit::nvtx_headers;

use crate::{
    lab::{Lab, Run, beside_this_program},
    table::{Row, Series},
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
    let this = std::env::current_exe()?;
    let this = this.to_str().context("this program's path is not text")?;
    let mut rows = sustained(lab, this)?;

    let count = lab.size(2_000_000);
    let times = &count.to_string();
    let bare = |kind| lab.run(&[this, "--span-loop", kind, times])?.number("ns");
    let [empty, off] = lab.race(11, [&|| bare("empty"), &|| bare("span")])?;
    let added = off.with(&empty, |off, empty| off - empty);
    rows.push(Row::new("span when off, over an empty loop", &added, "ns").at_most(1.0));

    let span = || {
        let (run, trace) = lab.record(&["--no-samples"], &[this, "--span-loop", "span", times])?;
        ensure!(trace.events.spans.len() as u64 >= count, "spans are missing from the trace");
        run.number("ns")
    };
    for peer in PEERS.into_iter().filter(|_| !lab.is_quick) {
        let theirs =
            || lab.run(&[&beside_this_program("crosscut-peers")?, peer, times])?.number("ns");
        let [ours, theirs] = lab.race(3, [&span, &theirs])?;
        rows.push(Row::ratio(format!("span / {peer}'s"), &ours, &theirs).at_most(1.0));
    }

    let smallest = journal_alone(lab, &[this, "--span-loop", "span", "0"])?;
    ensure!(smallest.spans == 1, "one span was begun, but the journal has {}", smallest.spans);
    let kilobytes = Series(vec![smallest.bytes as f64 / 1e3]);
    rows.push(Row::new("journal of a process with one span", &kilobytes, "KB").at_most(8.0));
    Ok(rows)
}

fn sustained(lab: &Lab, this: &str) -> Result<Vec<Row>> {
    let count = lab.size(lab.size(100_000_000));
    let times = &count.to_string();
    let ranges = lab.compile("ranges", &[&nvtx_headers(), "-ldl"])?;
    let journalled = |words: &[&str]| {
        let written = journal_alone(lab, words)?;
        ensure!(written.spans >= count, "spans are missing from the journal");
        written.run.number("ns")
    };
    let [floor, span, range] = lab.race(
        5,
        [
            &|| lab.run(&[this, "--span-loop", "floor", times])?.number("ns"),
            &|| journalled(&[this, "--span-loop", "span", times]),
            &|| journalled(&[&ranges, times]),
        ],
    )?;
    Ok(vec![
        Row::ratio("span, 100 million of them / two time stamps", &span, &floor).at_most(1.5),
        Row::ratio("NVTX range from C, the same", &range, &floor).at_most(2.5),
    ])
}

/// What a program wrote to its streams.
struct Written {
    run: Run,
    spans: u64,
    /// The greater of their length and their room on disk.
    bytes: u64,
}

/// Records a program, and kills the recorder before it assembles the trace, which would take minutes.
fn journal_alone(lab: &Lab, words: &[&str]) -> Result<Written> {
    const SCRIPT: &str = r#""$0" record --no-samples -- sh -c '"$@"; kill -KILL $PPID' sh "$@"; :"#;
    let run =
        lab.run(&[&["sh", "-c", SCRIPT, &beside_this_program("crosscut")?], words].concat())?;
    let folder = lab.path("run.crosscut.journal");
    let mut written = Written { run, spans: 0, bytes: 0 };
    // The first stream is the recorder's.
    for stream in Journal::open_to_read(&folder)?.inventory()?.streams.iter().skip(1) {
        let file = fs::metadata(folder.join(format!("{}.stream", stream.id())))?;
        written.bytes += file.len().max(file.blocks() * 512);
        let mut entries = stream.entries()?;
        while let Some((_, entry)) = entries.read()? {
            written.spans += u64::from(matches!(entry, Entry::Begin { .. }));
        }
    }
    fs::remove_dir_all(folder)?;
    Ok(written)
}
