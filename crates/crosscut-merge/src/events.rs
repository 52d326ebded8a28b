//! Rewrites one rank's events for the merged tables and clock.

use crosscut_trace::{Event, Events, Series};

use crate::{sampling::Reweigher, tables::Handles};

pub(crate) fn translate(events: &mut Events, to: &Handles, delay_ns: u64, mut weights: Reweigher) {
    rewrite(&mut events.commands, delay_ns, |command| {
        command.site = to.sites.get(command.site);
        command.detail = to.details.optional(command.detail);
    });
    rewrite(&mut events.calls, delay_ns, |call| {
        call.site = to.sites.get(call.site);
        call.detail = to.details.optional(call.detail);
    });
    rewrite(&mut events.samples, delay_ns, |sample| {
        sample.weight = weights.weight(sample.thread.index(), sample.weight);
        sample.thread = to.threads.get(sample.thread);
        sample.stack = to.stacks.optional(sample.stack);
        sample.scope = to.scopes.optional(sample.scope);
    });
    rewrite(&mut events.spans, delay_ns, |span| {
        span.thread = to.threads.get(span.thread);
        span.scope = to.scopes.get(span.scope);
        span.detail = to.details.optional(span.detail);
        span.counters.iter_mut().for_each(|(counter, _)| *counter = to.counters.get(*counter));
    });
    rewrite(&mut events.marks, delay_ns, |mark| {
        mark.thread = to.threads.get(mark.thread);
        mark.label = to.labels.get(mark.label);
        mark.detail = to.details.optional(mark.detail);
    });
    rewrite(&mut events.readings, delay_ns, |reading| {
        reading.counter = to.counters.get(reading.counter);
    });
}

fn rewrite<T: Event>(series: &mut Series<T>, delay_ns: u64, mut change: impl FnMut(&mut T)) {
    let moved = series.iter().map(|event| event.delayed(delay_ns));
    *series = moved
        .map(|mut event| {
            change(&mut event);
            event
        })
        .collect();
}
