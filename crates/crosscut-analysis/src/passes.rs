//! Goes through a trace's samples, states, calls and commands, once each.
//!
//! A trace's events may be on disk, where a pass means decompressing them all. So whatever needs only
//! their totals is a *fold*: a small state that is shown each event in turn, here. Calls go before
//! commands, because the search for round trips needs the waits.
//!
//! No command is kept. What does grow with the trace is packed into a few bytes each: the samples,
//! the waits, and the intervals in which a device or the host was busy. What depends on these results
//! has passes of its own, in [`spans`](crate::spans), [`host_time`](crate::host_time) and
//! [`path`](crate::path).

use crosscut_trace::{Call, Command, Sample, Series, Source};

use crate::{
    IdlePools,
    blame::Blames,
    calls::CallTotals,
    canonical::Canonical,
    context::Context,
    durations::Durations,
    findings::{
        BlockingCopyFinder, Patterns, RepeatedBuilds, RoundTripFinder, TinyKernels, WaitsByThread,
    },
    first_launches::FirstLaunches,
    handoffs::Handoffs,
    like_launches::LikeLaunches,
    overlap::Overlap,
    path::Density,
    rank_index::RankIndex,
    states::StateTotals,
    thread_calls::ThreadCalls,
    totals::CommandTotals,
    window::Window,
};

/// The results that only one part of the report needs.
pub(crate) struct Folds {
    /// The device times of each canonical operation.
    pub(crate) command_durations: Vec<Durations>,
    pub(crate) like_launches: LikeLaunches,
    pub(crate) calls: CallTotals,
    pub(crate) patterns: Patterns,
    pub(crate) density: Density,
}

pub(crate) fn run<'a, S: Source>(
    source: &'a S,
    window: &'a Window,
) -> Result<(Context<'a>, Folds), S::Error> {
    let trace = source.tables();
    let canonical = Canonical::new(trace);
    let mut density = Density::new(trace);

    let mut samples = vec![Series::default(); trace.threads.len()];
    source.for_each(|sample: Sample| samples[sample.thread.index()].push(sample))?;
    let mut states = StateTotals::read(source, window, |state| density.add_state(state))?;

    let mut calls = CallTotals::default();
    let mut thread_calls = ThreadCalls::new(trace);
    let mut repeated_builds = RepeatedBuilds::default();
    let mut waits = WaitsByThread::new(trace);
    source.for_each(|call: Call| {
        calls.add(trace, &canonical, &call);
        thread_calls.add_call(trace, &call);
        repeated_builds.add(trace, &call);
        density.add_call(trace, &call);
        waits.add(trace, call);
    })?;

    let mut totals = CommandTotals::new(trace);
    let mut first_launches = FirstLaunches::new(trace);
    let mut like_launches = LikeLaunches::new(trace);
    let mut overlap = Overlap::new(trace);
    let mut tiny_kernels = TinyKernels::new(trace);
    let mut round_trips = RoundTripFinder::new(trace, &waits);
    let mut blocking_copies = BlockingCopyFinder::new(trace, &waits);
    source.for_each(|command: Command| {
        totals.add(trace, &canonical, &command);
        thread_calls.add_command(trace, &command);
        first_launches.add(trace, &canonical, &command);
        like_launches.add(&command);
        overlap.add(trace, &command);
        density.add_command(&command);
        tiny_kernels.add(trace, &canonical, &command);
        round_trips.add(&command);
        blocking_copies.add(&command);
    })?;
    let patterns = Patterns {
        repeated_builds,
        tiny_kernels,
        round_trips: round_trips.finish(),
        blocking_copies: blocking_copies.finish(),
        exposure: overlap.finish(window),
    };
    drop(waits);

    let blames = Blames::new(trace);
    let driver_threads = blames.driver_threads(samples.iter().flat_map(Series::iter), &states);
    let busy = totals.take_busy(window);
    let thread_calls = thread_calls.finish();
    let context = Context {
        trace,
        window,
        canonical,
        ranks: RankIndex::new(trace),
        samples,
        handoffs: Handoffs::new(source, &mut states, &driver_threads)?,
        pools: IdlePools::new(trace, &blames, &states, driver_threads.clone()),
        states,
        blames,
        driver_threads,
        site_totals: totals.by_site,
        start_ups: first_launches.finish(trace, &busy, &thread_calls),
        calls: thread_calls,
        busy,
    };
    let command_durations = totals.durations;
    Ok((context, Folds { command_durations, like_launches, calls, patterns, density }))
}
