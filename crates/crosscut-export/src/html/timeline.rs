//! The page's timeline: groups of tracks, each with lanes of bars.
//!
//! 1. One pass over the [events] finds the busiest tracks.
//! 2. A second gives their events to [`Lanes`], which merges the shortest if there are too many.
//! 3. What is left is split into rows that do not overlap, and given its [labels].

mod events;
mod labels;
mod lanes;

use std::{cmp::Reverse, collections::BTreeMap};

use crosscut_analysis::{
    Example, Report, StepKind,
    units::{count, counted, time},
};
use crosscut_trace::{Id, Process, Thread, Trace};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::Serialize;

use self::{
    events::{Lane, SPAN_DEPTHS, Topic},
    labels::{Label, Labels},
    lanes::{Bar, Lanes},
};
use super::bounded;
use crate::timeline::{Track, process_name};

const TRACK_LIMIT: usize = 256;

/// What the script draws; `page/types.d.ts` declares the same.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Timeline {
    hints: Vec<String>,
    from_ns: u64,
    to_ns: u64,
    labels: Vec<Label>,
    groups: Vec<Group>,
    /// One for each finding.
    examples: Vec<Option<Spot>>,
}

/// The critical path, a process, or a process's idle pools.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    name: String,
    is_pool: bool,
    tracks: Vec<TrackData>,
}

#[derive(Serialize)]
struct TrackData {
    id: String,
    /// `path`, `device` or `thread`.
    kind: &'static str,
    name: String,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    /// Its lane's. The further rows of a lane have none.
    name: &'static str,
    /// Each is the time since the start of the one before, its length, its label and its link. One that
    /// was merged goes on with its count, the time that its events fill, and 1 if they differ.
    bars: Vec<Vec<u64>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Spot {
    track: String,
    start_ns: u64,
    end_ns: u64,
}

impl Timeline {
    pub(super) fn new(trace: &Trace, report: &Report) -> Self {
        let pools = pool_threads(trace, report);
        let mut hints = Vec::new();
        let shown = busiest_tracks(trace, &pools, &mut hints);

        let mut lanes = Lanes::default();
        let too_deep = events::for_each(trace, |track, lane, bar| {
            if shown.contains(&track) {
                lanes.add(Some(track), lane, bar);
            }
        });
        let Ok(()) = report.for_each_path_step(trace, |step| {
            lanes.add(
                None,
                Lane::Path,
                Bar::new(Topic::Path(step.kind), step.start_ns, step.end_ns),
            );
        });
        let finished = lanes.finish();
        hints.extend(finished.step_ns.map(|step_ns| {
            format!(
                "{} events are too many to draw, so neighbours shorter than {} are merged; \
                 --from and --to keep them apart in a part of the run",
                count(finished.events),
                time(step_ns),
            )
        }));
        hints.extend(finished.lacks_details.then(|| "parameters are too many to show".into()));
        hints.extend((too_deep > 0).then(|| {
            format!("left out, as nested over {SPAN_DEPTHS} deep: {}", counted(too_deep, "span"))
        }));
        if shown.contains(&Track::Layers) {
            hints.push("layers are a layout of their totals, not a timeline".into());
        }

        let bars = || finished.tracks.values().flat_map(BTreeMap::values).flatten().flatten();
        let last_ns = bars().map(|bar| bar.end_ns).max().unwrap_or(0);
        let (from_ns, to_ns) = match report.narrowed {
            Some(_) => (bars().map(|bar| bar.start_ns).min().unwrap_or(0), last_ns),
            None => (0, last_ns.max(trace.run.duration_ns)),
        };
        let mut labels = Labels::new(trace);
        let tracks = finished.tracks.into_iter();
        let tracks =
            tracks.map(|(track, lanes)| (track, track_data(trace, track, lanes, &mut labels)));
        let groups = group(trace, &pools, tracks);
        let examples = report.findings.iter().map(|finding| finding.example(trace).map(spot));
        Self {
            hints,
            from_ns,
            to_ns,
            labels: labels.finish(),
            groups,
            examples: examples.collect(),
        }
    }
}

fn pool_threads(trace: &Trace, report: &Report) -> HashSet<Id<Thread>> {
    let pools = report.threads.iter().filter(|row| row.idle_pool);
    let pools: HashSet<_> = pools.map(|row| (row.rank, row.pid, row.tid)).collect();
    let is_pooled = |thread: &Thread| {
        let process = &trace.processes[thread.process];
        pools.contains(&(process.rank, process.pid, thread.tid))
    };
    trace.threads.iter().filter(|(_, thread)| is_pooled(thread)).map(|(id, _)| id).collect()
}

/// Devices come first, then the threads that call them, and pools last.
fn busiest_tracks(
    trace: &Trace,
    pools: &HashSet<Id<Thread>>,
    hints: &mut Vec<String>,
) -> HashSet<Track> {
    let mut busy_ns = HashMap::<Track, u64>::default();
    events::for_each(trace, |track, lane, bar| {
        let total_ns = busy_ns.entry(track).or_default();
        if lane != Lane::OffCpu {
            *total_ns = total_ns.saturating_add(bar.filled_ns);
        }
    });
    if busy_ns.len() > TRACK_LIMIT {
        let all = count(busy_ns.len() as u64);
        hints.push(format!(
            "these are the {TRACK_LIMIT} busiest of {all} tracks; --pid picks others"
        ));
    }
    let callers: HashSet<_> = trace.sites.rows().iter().map(|site| site.thread).collect();
    let precedence = |track| match track {
        Track::Queue(_) | Track::Layers => 0,
        Track::Thread(thread) if pools.contains(&thread) => 3,
        Track::Thread(thread) if callers.contains(&thread) => 1,
        Track::Thread(_) => 2,
    };
    let ranked =
        busy_ns.into_iter().sorted_by_key(|&(track, ns)| (precedence(track), Reverse(ns), track));
    ranked.take(TRACK_LIMIT).map(|(track, _)| track).collect()
}

/// What the script knows a track by.
fn track_id(track: Track) -> String {
    match track {
        Track::Thread(id) => format!("thread {}", id.index()),
        Track::Queue(id) => format!("queue {}", id.index()),
        Track::Layers => "layers".into(),
    }
}

/// The track on which the critical path is during a step.
fn track_of_step(trace: &Trace, step: StepKind) -> Option<Track> {
    match step {
        StepKind::Thread(thread) => Some(Track::Thread(thread)),
        StepKind::Command(site) | StepKind::Build(site) | StepKind::Launch(site) => {
            trace.sites[site].queue.map(Track::Queue)
        }
        StepKind::WakeUp(site) => site.map(|site| Track::Thread(trace.sites[site].thread)),
        _ => None,
    }
}

/// `track` is `None` for the critical path.
fn track_data(
    trace: &Trace,
    track: Option<Track>,
    lanes: BTreeMap<Lane, Vec<Vec<Bar>>>,
    labels: &mut Labels,
) -> TrackData {
    let mut rows = Vec::new();
    let mut last_name = "";
    for (lane, lane_rows) in lanes {
        for bars in lane_rows {
            let name = if lane.name() == last_name { "" } else { lane.name() };
            last_name = lane.name();
            rows.push(Row { name, bars: encode(&bars, labels) });
        }
    }
    let (kind, name) = match track {
        None => ("path", "Critical path".into()),
        Some(track @ Track::Thread(id)) => {
            ("thread", format!("{} {}", track.name(trace), trace.threads[id].tid))
        }
        Some(track) => ("device", track.name(trace)),
    };
    TrackData {
        id: track.map_or_else(|| "path".into(), track_id),
        kind,
        name: bounded(&name),
        rows,
    }
}

fn encode(bars: &[Bar], labels: &mut Labels) -> Vec<Vec<u64>> {
    let mut previous_ns = 0;
    let mut encoded = Vec::new();
    for bar in bars {
        let label = labels.index(bar.topic, bar.detail) as u64;
        let length_ns = bar.end_ns - bar.start_ns;
        let mut fields = vec![bar.start_ns - previous_ns, length_ns, label, bar.link.unwrap_or(0)];
        if bar.count > 1 {
            fields.extend([bar.count, bar.filled_ns, bar.is_mixed.into()]);
        }
        previous_ns = bar.start_ns;
        encoded.push(fields);
    }
    encoded
}

/// The critical path comes first, and then each rank's processes. A process starts with its queues.
fn group(
    trace: &Trace,
    pools: &HashSet<Id<Thread>>,
    tracks: impl Iterator<Item = (Option<Track>, TrackData)>,
) -> Vec<Group> {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct Key {
        rank: Option<u32>,
        process: Option<Id<Process>>,
        is_pool: bool,
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (track, data) in tracks.sorted_by_key(|(track, _)| matches!(track, Some(Track::Thread(_))))
    {
        let process = track.and_then(|track| track.process(trace));
        let rank = process.and_then(|process| trace.processes[process].rank);
        let is_pool = matches!(track, Some(Track::Thread(thread)) if pools.contains(&thread));
        groups.entry(Key { rank, process, is_pool }).or_default().push(data);
    }
    let named = |(Key { process, is_pool, .. }, tracks): (Key, Vec<TrackData>)| {
        let name = match process {
            None => String::new(),
            Some(_) if is_pool => {
                let threads = counted(tracks.len() as u64, "pool thread");
                format!("{}, {threads}", process_name(trace, process))
            }
            Some(id) => {
                format!("{}, process {}", process_name(trace, process), trace.processes[id].pid)
            }
        };
        Group { name: bounded(&name), is_pool, tracks }
    };
    groups.into_iter().map(named).collect()
}

fn spot(Example { thread, queue, start_ns, end_ns, .. }: Example) -> Spot {
    Spot { track: track_id(queue.map_or(Track::Thread(thread), Track::Queue)), start_ns, end_ns }
}
