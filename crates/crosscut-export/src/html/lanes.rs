//! The lanes of the page's timeline.

use std::{cmp::Reverse, collections::BTreeMap};

use crosscut_analysis::Report;
use crosscut_trace::{Id, Trace};
use indexmap::IndexSet;
use itertools::Itertools;
use serde::{Serialize, Serializer};

use crate::{
    categories,
    timeline::{Merger, Slice, Subject, Track, process_name},
};

const SLICE_LIMIT: u64 = 40_000;
const TRACK_LIMIT: usize = 32;
const SPAN_DEPTHS: usize = 3;

/// One event, or several that were merged. The page gets its fields as an array.
struct Bar {
    start_ns: u64,
    end_ns: u64,
    label: usize,
    count: u64,
    /// The time that those events fill.
    filled_ns: u64,
}

impl Serialize for Bar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.start_ns, self.end_ns, self.label, self.count, self.filled_ns).serialize(serializer)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lane {
    Spans(usize),
    Cpu,
    Calls,
    Device,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Timeline<'a> {
    hint: String,
    from_ns: u64,
    to_ns: u64,
    labels: Vec<(&'a str, u8)>,
    /// Each track's name and lanes.
    tracks: Vec<(String, Vec<Vec<Bar>>)>,
}

#[derive(Default)]
struct Bars<'a> {
    labels: IndexSet<(&'a str, u8)>,
    tracks: BTreeMap<Track, BTreeMap<Lane, Vec<Bar>>>,
}

impl<'a> Bars<'a> {
    fn lane(&mut self, track: Track, lane: Lane) -> &mut Vec<Bar> {
        self.tracks.entry(track).or_default().entry(lane).or_default()
    }

    fn add_events(&mut self, trace: &'a Trace, merger: &Merger) {
        merger.for_each(|slice| {
            let lane = match slice.subject {
                Subject::Run(_) | Subject::Layer(_) => Lane::Device,
                Subject::Call(_) => Lane::Calls,
                Subject::Span(_, scope) => {
                    match trace.scopes.frames(scope).take(SPAN_DEPTHS + 1).count() {
                        depth @ ..=SPAN_DEPTHS => Lane::Spans(depth),
                        _ => return,
                    }
                }
                _ => return,
            };
            let (name, category) = slice.subject.label(trace);
            let label = self.labels.insert_full((name, categories::index(category))).0;
            let Slice { start_ns, end_ns, count, total_ns: filled_ns, .. } = slice;
            let bar = Bar { start_ns, end_ns, label, count, filled_ns };
            self.lane(slice.subject.track(trace), lane).push(bar);
        });
    }

    /// One bar for each thousandth of the run in which a thread was sampled.
    fn add_samples(&mut self, trace: &Trace, duration_ns: u64) {
        let Some(period_ns) = trace.run.sampling.as_ref().and_then(|s| s.period_ns) else { return };
        let step_ns = (duration_ns / 1000).max(period_ns).max(1);
        let label =
            self.labels.insert_full(("on a CPU", categories::index(&categories::PROGRAM))).0;
        for sample in trace.events.samples.iter() {
            let length_ns = period_ns.saturating_mul(sample.weight.into());
            let lane = self.lane(Track::Thread(sample.thread), Lane::Cpu);
            let end_ns = sample.time_ns;
            if let Some(bar) =
                lane.last_mut().filter(|bar| bar.end_ns / step_ns == end_ns / step_ns)
            {
                bar.end_ns = end_ns;
                bar.filled_ns = bar.filled_ns.saturating_add(length_ns);
            } else {
                let start_ns = end_ns.saturating_sub(length_ns);
                lane.push(Bar { start_ns, end_ns, label, count: 1, filled_ns: length_ns });
            }
        }
    }
}

impl<'a> Timeline<'a> {
    pub(super) fn new(trace: &'a Trace, report: &Report) -> Self {
        let (mut bars, merger) = (Bars::default(), Merger::new(trace, SLICE_LIMIT));
        bars.add_events(trace, &merger);
        bars.add_samples(trace, report.duration_ns.unwrap_or(0));
        let Bars { labels, mut tracks } = bars;
        let mut hints = Vec::from_iter(merger.notice());
        if tracks.contains_key(&Track::Layers) {
            hints.push("layers are a layout of their totals, not a timeline".into());
        }
        if tracks.len() > TRACK_LIMIT {
            hints.push(format!("these are the {TRACK_LIMIT} busiest of {} tracks", tracks.len()));
        }

        let filled = |lanes: &BTreeMap<_, Vec<Bar>>| {
            lanes.values().flatten().map(|bar| u128::from(bar.filled_ns)).sum::<u128>()
        };
        let busiest =
            std::mem::take(&mut tracks).into_iter().sorted_by_cached_key(|(track, lanes)| {
                (matches!(track, Track::Thread(_)), Reverse(filled(lanes)))
            });
        let shown = busiest
            .take(TRACK_LIMIT)
            .sorted_by_key(|&(track, _)| (track.process(trace).map(Id::index), track));
        let tracks: Vec<_> = shown
            .map(|(track, lanes)| (name(trace, track), lanes.into_values().collect_vec()))
            .collect();

        let all = || tracks.iter().flat_map(|(_, lanes)| lanes).flatten();
        let (first_ns, last_ns) =
            (all().map(|bar| bar.start_ns).min(), all().map(|bar| bar.end_ns).max().unwrap_or(0));
        let (from_ns, to_ns) = match report.narrowed {
            Some(_) => (first_ns.unwrap_or(0), last_ns),
            None => (0, last_ns.max(trace.run.duration_ns)),
        };
        Self {
            hint: hints.join("; "),
            from_ns,
            to_ns,
            labels: labels.into_iter().collect(),
            tracks,
        }
    }
}

fn name(trace: &Trace, track: Track) -> String {
    let own = match track {
        Track::Thread(id) => format!("{} {}", track.name(trace), trace.threads[id].tid),
        _ => track.name(trace),
    };
    match track.process(trace).filter(|&id| trace.processes[id].rank.is_some()) {
        Some(process) => format!("{}, {own}", process_name(trace, Some(process))),
        None => own,
    }
}
