//! Gathers the bars of every lane, and keeps their number within a limit.
//!
//! Time is cut into *steps* of a power of two nanoseconds. In each lane, neighbours that are shorter
//! than a step and start in the same one become one bar. That keeps their count and their total time,
//! and is named after the topic that has most of it. The step is the shortest that leaves few enough
//! bars, and few enough labels. It grows as bars arrive, so a large trace never has them all in memory.
//!
//! Merging by topic, as the Firefox profile does, would leave bars that overlap, and at least one for
//! each of a million names.

use std::collections::BTreeMap;

use crosscut_trace::{Detail, Id};
use foldhash::{HashMap, HashSet};

use super::events::{Lane, Topic};
use crate::timeline::Track;

const BAR_LIMIT: usize = 400_000;
const LABEL_LIMIT: usize = 30_000;
/// The most rows for the bars of one lane that overlap. Past it, they are merged.
const ROW_LIMIT: usize = 8;
/// A step is at most 2 to this power.
const HIGHEST_LEVEL: u32 = u64::BITS - 1;

/// One event, or several that were merged.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    pub(super) topic: Topic,
    pub(super) detail: Option<Id<Detail>>,
    pub(super) start_ns: u64,
    pub(super) end_ns: u64,
    /// What a launch and its commands have in common.
    pub(super) link: Option<u64>,
    pub(super) count: u64,
    /// The time that its events fill.
    pub(super) filled_ns: u64,
    /// The part of that which is known to be its topic's.
    pub(super) topic_ns: u64,
    /// Whether some of its events have another topic.
    pub(super) is_mixed: bool,
}

impl Bar {
    pub(super) fn new(topic: Topic, start_ns: u64, end_ns: u64) -> Self {
        let end_ns = end_ns.max(start_ns);
        let filled_ns = end_ns - start_ns;
        Self {
            topic,
            detail: None,
            start_ns,
            end_ns,
            link: None,
            count: 1,
            filled_ns,
            topic_ns: filled_ns,
            is_mixed: false,
        }
    }

    /// One bar for `bars`, of which the first starts earliest.
    fn merged(bars: &[Self]) -> Self {
        let mut merged = bars[0];
        if bars.len() == 1 {
            return merged;
        }
        let mut by_topic = HashMap::from_iter([(merged.topic, merged.topic_ns)]);
        for bar in &bars[1..] {
            merged.end_ns = merged.end_ns.max(bar.end_ns);
            merged.count += bar.count;
            merged.filled_ns = merged.filled_ns.saturating_add(bar.filled_ns);
            merged.is_mixed |= bar.is_mixed || bar.topic != merged.topic;
            let topic_ns = by_topic.entry(bar.topic).or_default();
            *topic_ns = topic_ns.saturating_add(bar.topic_ns);
            if *topic_ns > merged.topic_ns {
                merged.topic = bar.topic;
                merged.topic_ns = *topic_ns;
            }
        }
        Self { detail: None, link: None, ..merged }
    }
}

/// The bars so far. The critical path has `None` for a track.
#[derive(Default)]
pub(super) struct Lanes {
    lanes: BTreeMap<(Option<Track>, Lane), Vec<Bar>>,
    bars: usize,
    events: u64,
    /// The step is 2 to this power; `None` while nothing is merged.
    level: Option<u32>,
}

/// The bars to draw.
pub(super) struct Finished {
    /// Each lane has rows, in which bars are in order and do not overlap.
    pub(super) tracks: BTreeMap<Option<Track>, BTreeMap<Lane, Vec<Vec<Bar>>>>,
    pub(super) events: u64,
    /// The length below which neighbours were merged, if any were.
    pub(super) step_ns: Option<u64>,
    /// Whether parameters were dropped, since each distinct set needs a label.
    pub(super) lacks_details: bool,
}

impl Lanes {
    pub(super) fn add(&mut self, track: Option<Track>, lane: Lane, bar: Bar) {
        self.lanes.entry((track, lane)).or_default().push(bar);
        self.events += 1;
        self.bars += 1;
        if self.bars > 2 * BAR_LIMIT {
            self.sort();
            self.merge_down_to(BAR_LIMIT);
        }
    }

    pub(super) fn finish(mut self) -> Finished {
        self.sort();
        if self.level.is_some() || self.bars > BAR_LIMIT {
            self.merge_down_to(BAR_LIMIT);
        }
        let mut lacks_details = false;
        if self.labels() > LABEL_LIMIT {
            for bar in self.lanes.values_mut().flatten() {
                lacks_details |= bar.detail.take().is_some();
            }
        }
        while self.labels() > LABEL_LIMIT && self.level != Some(HIGHEST_LEVEL) {
            self.merge_down_to(self.bars / 2);
        }

        let mut tracks = BTreeMap::<_, BTreeMap<_, _>>::new();
        for ((track, lane), bars) in self.lanes {
            tracks.entry(track).or_default().insert(lane, rows(bars));
        }
        let step_ns = self.level.map(|level| 1 << level);
        Finished { tracks, events: self.events, step_ns, lacks_details }
    }

    fn sort(&mut self) {
        self.lanes.values_mut().for_each(|bars| bars.sort_by_key(|bar| bar.start_ns));
    }

    fn labels(&self) -> usize {
        let labels = self.lanes.values().flatten().map(|bar| (bar.topic, bar.detail));
        labels.collect::<HashSet<_>>().len()
    }

    /// The lanes must be sorted.
    fn merge_down_to(&mut self, limit: usize) {
        let bars_at =
            |level| self.lanes.values().map(|bars| runs(bars, level).count()).sum::<usize>();
        let mut levels = self.level.unwrap_or(0)..HIGHEST_LEVEL;
        let level = levels.find(|&level| bars_at(level) <= limit).unwrap_or(HIGHEST_LEVEL);
        for bars in self.lanes.values_mut() {
            *bars = runs(bars, level).map(Bar::merged).collect();
        }
        self.bars = self.lanes.values().map(Vec::len).sum();
        self.level = Some(level);
    }
}

/// The neighbours that become one bar at this level.
fn runs(bars: &[Bar], level: u32) -> impl Iterator<Item = &[Bar]> {
    let is_short = move |bar: &Bar| (bar.end_ns - bar.start_ns) >> level == 0;
    bars.chunk_by(move |a, b| {
        is_short(a) && is_short(b) && a.start_ns >> level == b.start_ns >> level
    })
}

/// Puts each bar in the first row that has room. An overlap of a sliver, as clocks make, does not count.
fn rows(bars: Vec<Bar>) -> Vec<Vec<Bar>> {
    let mut rows: Vec<Vec<Bar>> = Vec::new();
    for bar in bars {
        let free_by_ns = bar.start_ns + (bar.end_ns - bar.start_ns) / 16;
        let has_room = |row: &Vec<Bar>| row.last().is_none_or(|last| last.end_ns <= free_by_ns);
        match rows.iter().position(has_room) {
            Some(row) => rows[row].push(bar),
            None if rows.len() < ROW_LIMIT => rows.push(vec![bar]),
            None => {
                if let Some(last) = rows[ROW_LIMIT - 1].last_mut() {
                    *last = Bar::merged(&[*last, bar]);
                }
            }
        }
    }
    rows
}
