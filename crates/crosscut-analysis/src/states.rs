//! Adds up the threads' states.

use std::collections::BTreeMap;

use crosscut_trace::{Activity, Id, Source, StackId, Thread, ThreadState};

use crate::{
    intervals::{Collector, Interval},
    tally::{Sums, add},
    window::Window,
};

/// Where a thread was blocked: its stack, and the spans that were open.
pub(crate) type Spot = (Option<StackId>, Option<StackId>);

/// One thread's totals.
#[derive(Clone, Default)]
pub(crate) struct ThreadTotals {
    /// From the start of its first state to the end of its last; `None` if the scheduler was not seen.
    pub(crate) extent: Option<Interval>,
    pub(crate) creator: Option<Id<Thread>>,
    pub(crate) running_ns: u64,
    pub(crate) preempted_ns: u64,
    pub(crate) blocked: Sums<Spot>,
}

pub(crate) struct StateTotals {
    pub(crate) threads: Vec<ThreadTotals>,
    /// For each thread and another, when the first was waiting to be woken or created by the second.
    pub(crate) waits: BTreeMap<(Id<Thread>, Id<Thread>), Collector>,
}

impl ThreadTotals {
    pub(crate) fn watched_ns(&self) -> u64 {
        self.running_ns.saturating_add(self.preempted_ns).saturating_add(self.blocked.total())
    }
}

impl StateTotals {
    /// `each` is shown every state too.
    pub(crate) fn read<S: Source>(
        source: &S,
        window: &Window,
        mut each: impl FnMut(&ThreadState),
    ) -> Result<Self, S::Error> {
        let threads = vec![ThreadTotals::default(); source.tables().threads.len()];
        let mut totals = Self { threads, waits: BTreeMap::new() };
        for_each(source, window, |state| {
            totals.add(&state);
            each(&state);
        })?;
        Ok(totals)
    }

    fn add(&mut self, state: &ThreadState) {
        let thread = &mut self.threads[state.thread.index()];
        let length_ns = state.end_ns.saturating_sub(state.start_ns);
        match state.activity {
            Activity::Running => add(&mut thread.running_ns, length_ns),
            Activity::Preempted => add(&mut thread.preempted_ns, length_ns),
            Activity::Blocked => thread.blocked.add((state.stack, state.scope), length_ns),
            Activity::Created => thread.creator = state.woken_by,
            _ => return,
        }
        let is_first = thread.extent.is_none();
        thread.extent.get_or_insert((state.start_ns, state.end_ns)).1 = state.end_ns;
        if let Some(waker) = state.woken_by {
            let is_new = state.activity == Activity::Created && is_first;
            let wait = (if is_new { 0 } else { state.start_ns }, state.end_ns);
            self.waits.entry((state.thread, waker)).or_default().push(wait);
        }
    }
}

/// Visits the states in `window`. A trace that is narrowed to a span keeps all of its threads'
/// running time, of which this gives only what lies in that span.
pub(crate) fn for_each<S: Source>(
    source: &S,
    window: &Window,
    mut visit: impl FnMut(ThreadState),
) -> Result<(), S::Error> {
    let Some(span_times) = &window.span_times else { return source.for_each(visit) };
    let mut in_span: BTreeMap<_, _> =
        span_times.iter().map(|(&thread, times)| (thread, times.cursor())).collect();
    source.for_each(|mut state: ThreadState| {
        if state.activity != Activity::Running {
            visit(state);
        } else if let Some(in_span) = in_span.get_mut(&state.thread) {
            in_span.overlaps((state.start_ns, state.end_ns), |(start_ns, end_ns)| {
                state.start_ns = start_ns;
                state.end_ns = end_ns;
                visit(state);
            });
        }
    })
}
