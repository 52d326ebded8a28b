//! Puts events in the order that analysis needs, for files that list them in any order.

use std::cmp::Reverse;

use super::Builder;
use crate::{Event, Events, Series};

impl Builder {
    /// Sorts the events so far into the order that [`Events`] states. Ties keep their order.
    ///
    /// It unpacks one series at a time, which takes about 130 bytes for each command.
    pub fn sort_events(&mut self) {
        let Events {
            commands,
            calls,
            samples,
            spans,
            marks,
            readings,
            dependencies: _,
            thread_states,
        } = &mut self.trace.events;
        sort(commands, |command| command.enqueue_ns);
        sort(calls, |call| call.start_ns);
        sort(samples, |sample| sample.time_ns);
        // A scope's handle is above its parent's, which tells apart spans of equal times.
        sort(spans, |span| (span.start_ns, Reverse(span.end_ns), span.scope));
        sort(marks, |mark| mark.time_ns);
        sort(readings, |reading| reading.time_ns);
        sort(thread_states, |state| state.start_ns);
    }
}

fn sort<T: Event, K: Ord>(series: &mut Series<T>, key: impl Fn(&T) -> K) {
    if !series.iter().is_sorted_by_key(|event| key(&event)) {
        let mut events: Vec<_> = series.iter().collect();
        events.sort_by_key(key);
        *series = events.into_iter().collect();
    }
}
