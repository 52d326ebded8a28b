//! Merges the shortest neighbouring slices, until a viewer can take them all.

use crosscut_analysis::units::{count, time};
use crosscut_trace::Trace;
use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Slice, slices};

/// Merges consecutive slices of one subject that are shorter than a step and start in the same step.
pub(crate) struct Merger<'a> {
    trace: &'a Trace,
    /// The step is 2 to this power, in nanoseconds; `None` if nothing need be merged.
    level: Option<u32>,
    pub(crate) events: u64,
}

/// The lowest level at which a slice joins the one before it.
fn joining_level((start_ns, end_ns): (u64, u64), next: &Slice) -> u32 {
    let spread = (start_ns ^ next.start_ns) | end_ns.saturating_sub(start_ns) | next.total_ns;
    u64::BITS - spread.leading_zeros()
}

impl<'a> Merger<'a> {
    /// Finds the shortest step that leaves at most `limit` slices, or one for each subject.
    pub(crate) fn new(trace: &'a Trace, limit: u64) -> Self {
        let (mut events, mut joins) = (0, [0; 65]);
        let mut previous = HashMap::default();
        for slice in slices(trace) {
            events += 1;
            if let Some(before) = previous.insert(slice.subject, (slice.start_ns, slice.end_ns)) {
                joins[joining_level(before, &slice) as usize] += 1;
            }
        }
        let target = limit.max(previous.len() as u64);
        let mut left = events;
        let enough = |&level: &u32| {
            left -= joins[level as usize];
            left <= target
        };
        let level = if events > target { (0..=u64::BITS).find(enough) } else { None };
        Self { trace, level, events }
    }

    /// What the reader must be told, if anything was merged.
    pub(crate) fn notice(&self) -> Option<String> {
        self.level.map(|level| {
            format!(
                "{} events are too many to draw, so like neighbours shorter than {} are merged; \
                 counts and total times stay exact",
                count(self.events),
                time(1 << level.min(63))
            )
        })
    }

    /// Visits the merged slices. Those of one subject come in the order of the trace.
    pub(crate) fn for_each(&self, mut visit: impl FnMut(Slice)) {
        let Some(level) = self.level else { return slices(self.trace).for_each(visit) };
        let mut open = IndexMap::<_, (Slice, _), foldhash::fast::RandomState>::default();
        for slice in slices(self.trace) {
            let times = (slice.start_ns, slice.end_ns);
            match open.get_mut(&slice.subject) {
                Some((merged, last)) if joining_level(*last, &slice) <= level => {
                    merged.absorb(&slice);
                    *last = times;
                }
                Some(earlier) => visit(std::mem::replace(earlier, (slice, times)).0),
                None => _ = open.insert(slice.subject, (slice, times)),
            }
        }
        open.into_values().for_each(|(slice, _)| visit(slice));
    }
}

impl Slice {
    fn absorb(&mut self, next: &Self) {
        self.start_ns = self.start_ns.min(next.start_ns);
        self.end_ns = self.end_ns.max(next.end_ns);
        self.count += next.count;
        self.total_ns = self.total_ns.saturating_add(next.total_ns);
        self.unfinished |= next.unfinished;
        self.detail = self.detail.filter(|_| self.detail == next.detail);
        self.command = None;
        self.call_id = None;
    }
}
