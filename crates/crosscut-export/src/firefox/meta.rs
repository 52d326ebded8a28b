//! The parts of a profile that belong to no one track.

use crosscut_frames::{Category, CategoryColor};
use crosscut_trace::Trace;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{frames::column, markers, milliseconds, thread::Thread};
use crate::{categories, frames::has_scripts, timeline::Track};

/// Past this many tracks, the viewer chooses which to show.
const ALL_VISIBLE: usize = 32;

pub(super) fn meta(
    trace: &Trace,
    tracks: &[Track],
    threads: &[Thread],
    notice: Option<&str>,
) -> Value {
    let run = &trace.run;
    let period_ns = run.sampling.as_ref().and_then(|sampling| sampling.period_ns);
    let notes = run
        .warnings
        .iter()
        .cloned()
        .chain(notice.map(Into::into))
        .chain(crate::overview::lost(run.lost));
    let entries = column(notes, |note| json!({"label": "Note", "format": "string", "value": note}));
    let program = trace.processes.rows().first().map_or("Crosscut", |process| &process.name);
    let mut meta = json!({
        "version": 24,
        "preprocessedProfileVersion": 55,
        "product": if notice.is_some() { format!("{program} (markers merged)") } else { program.into() },
        "arguments": run.command.join(" "),
        "importedFrom": "Crosscut",
        "processType": 0,
        // Without these, the viewer leaves out what lies before the first sample or after the last.
        "profilingStartTime": 0,
        "profilingEndTime": threads.iter().map(Thread::end).fold(milliseconds(run.duration_ns), f64::max) + 1e-3,
        "startTime": milliseconds(run.start_unix_ns.unwrap_or(0)),
        "interval": period_ns.filter(|&ns| ns > 0).map_or(1.0, milliseconds),
        "sampleUnits": {"time": "ms", "eventDelay": "ms", "threadCPUDelta": "µs"},
        "categories": column(categories::all(), category),
        "markerSchema": markers::schemas(trace),
        "symbolicated": true,
        // This hides the viewer's choice between script frames and native ones.
        "usesOnlyOneStackType": !has_scripts(trace),
        "sourceCodeIsNotOnSearchfox": true,
        "extra": [{"label": "Crosscut", "entries": entries}],
    });
    // The device's call tree is what other profilers lack, so it opens first.
    let selected = tracks.iter().zip(threads).position_max_by_key(|(track, thread)| {
        (thread.samples.length > 0, !matches!(track, Track::Thread(_)), thread.samples.length)
    });
    meta["initialSelectedThreads"] = json!(Vec::from_iter(selected));
    if threads.len() <= ALL_VISIBLE {
        meta["initialVisibleThreads"] = json!(Vec::from_iter(0..threads.len()));
    }
    meta
}

fn category(category: &Category) -> Value {
    let color = match category.color {
        // The viewer's default category is the grey one, by this spelling.
        CategoryColor::Gray => "grey".into(),
        other => format!("{other:?}").to_lowercase(),
    };
    json!({"name": category.name, "color": color, "subcategories": ["Other"]})
}

/// Each counter's growth between readings, drawn as a rate.
pub(super) fn counters(trace: &Trace, tracks: &[Track], threads: &[Thread]) -> Vec<Value> {
    let mut curves = vec![vec![(0, 0)]; trace.counters.len()];
    for reading in trace.events.readings.iter() {
        curves[reading.counter.index()].push((reading.time_ns, reading.value));
    }
    let counters = trace.counters.rows().iter().zip(curves).filter(|(_, curve)| curve.len() > 1);
    let counters = counters.map(|(counter, curve)| {
        let host = tracks.partition_point(|track| track.process(trace) < Some(counter.process));
        let host = host.min(threads.len() - 1);
        let growth = curve.iter().tuple_windows().map(|(a, b)| b.1 as f64 - a.1 as f64);
        let growth: Vec<_> = [0.0].into_iter().chain(growth).collect();
        let row = |source, label| json!({"type": "value", "source": source, "format": {"unit": "number"}, "label": label});
        json!({
            "name": counter.name,
            "category": "Counter",
            "description": if counter.estimated { "a scaled estimate" } else { "an exact count" },
            "pid": threads[host].pid,
            "mainThreadIndex": host,
            "display": {
                "graphType": "line-rate", "unit": "", "color": "teal", "label": counter.name,
                "markerSchemaLocation": null, "sortWeight": 50,
                "tooltipRows": [row("count", "Since the last reading"), row("accumulated", "So far")],
            },
            "samples": {
                "length": curve.len(),
                "time": column(&curve, |&(time_ns, _)| milliseconds(time_ns)),
                "count": growth,
            },
        })
    });
    counters.collect()
}
