//! Which spans were open on one thread at each moment.
//!
//! A *scope* is the path of the open spans, outermost first, interned in a tree. Spans usually nest,
//! and then each adds one node. But one can end while later ones are still open, and each of those
//! *survivors* then needs a new node under the shorter path. With a thousand requests in flight,
//! every end would cost a thousand nodes.
//!
//! So a trace has an allowance for that work. Once it is spent, an end keeps only a few survivors:
//! the innermost, and those that stay open the longest. The others keep their own time, but are no
//! longer charged for what happens during them, and are counted. Time and memory then stay in
//! proportion to the number of spans.

use std::cmp::Reverse;

use crosscut_trace::{Builder, Id, Label, Notice, StackId};
use serde::{Deserialize, Serialize};

use crate::{
    notices,
    paged::{Paged, PagedRow},
    scratch::Scratch,
};

/// A program that forgets to end its ranges would otherwise make every later scope deeper.
const DEEPEST: usize = 200;
/// How many survivors an end can always keep.
const MOST_SURVIVORS: usize = 32;
/// How many more a whole trace may keep.
const ALLOWANCE: usize = 100_000;

/// Works out the scopes of one thread after another.
pub(crate) struct ScopeBuilder {
    was_too_deep: bool,
    /// How many spans were dropped from the scope before they ended.
    dropped: u64,
    /// How much of the allowance has been used.
    spent: usize,
    open: Vec<OpenSpan>,
    changes: Paged<ScopeChange>,
}

/// Each moment from which a thread's scope is another, in order.
pub(crate) struct Scopes(Paged<ScopeChange>);

#[derive(Clone, Serialize, Deserialize)]
struct ScopeChange {
    time_ns: u64,
    scope: Option<StackId>,
}

impl PagedRow for ScopeChange {
    fn visit_times(&mut self, mut visit: impl FnMut(&mut u64)) {
        visit(&mut self.time_ns);
    }
}

#[derive(Clone, Copy)]
struct OpenSpan {
    label: Id<Label>,
    end_ns: u64,
    scope: StackId,
    /// The first end of this span and those outside it.
    soonest_end_ns: u64,
}

impl ScopeBuilder {
    pub(crate) fn new(scratch: &Scratch) -> Self {
        let changes = Paged::new(scratch);
        Self { was_too_deep: false, dropped: 0, spent: 0, open: Vec::new(), changes }
    }

    /// Adds a span that began no earlier than the last, and gives its scope.
    pub(crate) fn begin(
        &mut self,
        label: Id<Label>,
        start_ns: u64,
        end_ns: u64,
        builder: &mut Builder,
    ) -> StackId {
        self.close_until(start_ns, builder);
        let scope = self.push(label, end_ns, builder);
        self.changes.push(ScopeChange { time_ns: start_ns, scope: Some(scope) });
        scope
    }

    /// Gives the scopes of the spans that were added since the last time.
    pub(crate) fn finish_thread(&mut self, builder: &mut Builder) -> Scopes {
        self.close_until(u64::MAX, builder);
        Scopes(self.changes.take())
    }

    /// What had to be left out.
    pub(crate) fn notices(&self) -> impl Iterator<Item = Notice> + use<> {
        let too_deep = self.was_too_deep.then(|| notices::spans_too_deep(DEEPEST));
        let dropped =
            (self.dropped > 0).then(|| notices::spans_overlap(MOST_SURVIVORS, self.dropped));
        too_deep.into_iter().chain(dropped)
    }

    fn push(&mut self, label: Id<Label>, end_ns: u64, builder: &mut Builder) -> StackId {
        self.was_too_deep |= self.open.len() >= DEEPEST;
        let parent = self.open.get(DEEPEST - 2).or(self.open.last()).map(|open| open.scope);
        let soonest_end_ns =
            self.open.last().map_or(end_ns, |open| open.soonest_end_ns.min(end_ns));
        let scope = builder.scope(parent, label);
        self.open.push(OpenSpan { label, end_ns, scope, soonest_end_ns });
        scope
    }

    fn close_until(&mut self, time_ns: u64, builder: &mut Builder) {
        while let Some(end_ns) =
            self.open.last().map(|open| open.soonest_end_ns).filter(|end| *end <= time_ns)
        {
            let first = self.open.partition_point(|open| open.soonest_end_ns > end_ns);
            let mut survivors: Vec<OpenSpan> =
                self.open.drain(first..).filter(|open| open.end_ns > end_ns).collect();
            self.keep_within_allowance(&mut survivors);
            for survivor in survivors {
                self.push(survivor.label, survivor.end_ns, builder);
            }
            let scope = self.open.last().map(|open| open.scope);
            self.changes.push(ScopeChange { time_ns: end_ns, scope });
        }
    }

    fn keep_within_allowance(&mut self, survivors: &mut Vec<OpenSpan>) {
        let excess = survivors.len().saturating_sub(MOST_SURVIVORS);
        self.spent = self.spent.saturating_add(excess);
        if excess == 0 || self.spent <= ALLOWANCE {
            return;
        }
        let innermost = survivors.len() - 1;
        let mut kept: Vec<usize> = (0..innermost).collect();
        kept.sort_by_key(|&place| Reverse(survivors[place].end_ns));
        kept.truncate(MOST_SURVIVORS - 1);
        kept.push(innermost);
        kept.sort_unstable();
        *survivors = kept.into_iter().map(|place| survivors[place]).collect();
        self.dropped += excess as u64;
    }
}

impl Scopes {
    #[inline]
    pub(crate) fn at(&self, time_ns: u64) -> Option<StackId> {
        self.0.last_before(|change| change.time_ns <= time_ns)?.scope
    }
}
