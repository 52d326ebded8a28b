//! Finds when each thread was in some code, span or calls.

use std::collections::BTreeMap;

use crosscut_trace::{Activity, Call, Id, Label, Site, Source, Span, StackId, Thread};

use crate::{
    context::Context,
    intervals::{Collector, Intervals, ThreadTimes},
    self_time::{SelfTime, Stretch},
    states,
    sweep::Uncovered,
    thread_calls::CallKind,
};

pub(super) fn in_calls<S: Source>(
    source: &S,
    wanted: impl Fn(Id<Site>) -> bool,
) -> Result<ThreadTimes, S::Error> {
    let mut threads = BTreeMap::<_, Collector>::new();
    source.for_each(|call: Call| {
        if wanted(call.site) {
            let thread = source.tables().sites[call.site].thread;
            threads.entry(thread).or_default().push((call.start_ns, call.end_ns));
        }
    })?;
    Ok(threads.into_iter().map(|(thread, times)| (thread, times.finish())).collect())
}

/// When a span with this label was the innermost on each thread, outside the device API.
pub(super) fn innermost_in<S: Source>(
    source: &S,
    context: &Context,
    label: Id<Label>,
) -> Result<ThreadTimes, S::Error> {
    let mut threads = BTreeMap::<_, Collector>::new();
    let mut add = |Stretch { thread, scope, interval }| {
        if context.innermost_label(scope) == label {
            threads.entry(thread).or_default().push(interval);
        }
    };
    let mut self_time = SelfTime::new(context.trace);
    source.for_each(|span: Span| self_time.add(&span, &mut add))?;
    self_time.finish(add);
    let outside_calls = |(thread, times): (_, Collector)| {
        let calls = context.calls.all_of(thread).map(|(_, calls)| calls);
        (thread, Uncovered::new(&times.finish(), calls).collect())
    };
    Ok(threads.into_iter().map(outside_calls).collect())
}

/// When each thread ran in a stack that `runs` accepts, or was blocked in one that `blocks` does.
///
/// Blocks and traced functions have exact times. A sample stands for all the time since the one before,
/// apart from blocks and waits. That is wrong for any one moment, but right on the whole.
pub(super) fn in_code<S: Source>(
    source: &S,
    context: &Context,
    runs: impl Fn(Option<StackId>) -> bool,
    blocks: impl Fn(Option<StackId>) -> bool,
) -> Result<ThreadTimes, S::Error> {
    let threads = || context.trace.threads.iter().map(|(thread, _)| thread);
    let sampled: Vec<_> = threads().map(|thread| sampled(context, thread, &runs)).collect();
    let mut exact = vec![Collector::default(); sampled.len()];
    let mut blocked = vec![Collector::default(); sampled.len()];
    states::for_each(source, context.window, |state| {
        let (thread, interval) = (state.thread.index(), (state.start_ns, state.end_ns));
        match state.activity {
            Activity::Unknown if runs(state.stack) => exact[thread].push(interval),
            Activity::Blocked if blocks(state.stack) => exact[thread].push(interval),
            Activity::Blocked if sampled[thread].total_ns() > 0 => blocked[thread].push(interval),
            _ => {}
        }
    })?;

    let each = sampled.iter().zip(exact).zip(blocked).map(|((sampled, exact), blocked)| {
        let running: Intervals = Uncovered::new(sampled, [&blocked.finish()]).collect();
        Intervals::union([&running, &exact.finish()]).into_owned()
    });
    Ok(threads().zip(each).filter(|(_, times)| times.total_ns() > 0).collect())
}

fn sampled(
    context: &Context,
    thread: Id<Thread>,
    wanted: impl Fn(Option<StackId>) -> bool,
) -> Intervals {
    let Some(period_ns) = context.period_ns() else { return Intervals::default() };
    let knows_blocks = context.states.threads[thread.index()].extent.is_some();
    let mut waits = context.calls.of(thread, CallKind::Wait).cursor();
    let mut times = Collector::default();
    let mut previous_ns = None;
    for sample in context.samples_of(thread).filter(|sample| !waits.contains(sample.time_ns)) {
        let own_ns = period_ns.saturating_mul(sample.weight.into());
        let from_ns = previous_ns.replace(sample.time_ns).filter(|_| knows_blocks);
        if wanted(sample.stack) {
            times.push((from_ns.unwrap_or(sample.time_ns.saturating_sub(own_ns)), sample.time_ns));
        }
    }
    times.finish()
}
