//! Goes through a trace's samples, calls and commands, once each.
//!
//! A trace's events may be on disk, where a pass means decompressing them all. So nothing asks for
//! commands or calls by itself. Whatever needs them is a *fold*: a small state that is shown each
//! event in turn, here. Calls go first, because the search for round trips needs the waits.
//!
//! No command is kept. What does grow with the trace is packed into a few bytes each: the samples,
//! the waits, and the intervals in which a device or the host was busy. Spans have passes of their
//! own, in [`spans`](crate::spans) and [`idle`](crate::idle).

use crosscut_trace::{Call, Command, Sample, Series, Source};

use crate::{
    blame::Blames,
    canonical::Canonical,
    commands::CallTotals,
    context::Context,
    durations::Durations,
    findings::{Patterns, RepeatedBuilds, RoundTripFinder, TinyKernels, WaitsByThread},
    idle::HostCalls,
    rank_index::RankIndex,
    totals::CommandTotals,
    window::Window,
};

/// The results that only one part of the report needs.
pub(crate) struct Folds {
    /// The device times of each canonical operation.
    pub(crate) command_durations: Vec<Durations>,
    pub(crate) calls: CallTotals,
    pub(crate) host_calls: HostCalls,
    pub(crate) patterns: Patterns,
}

pub(crate) fn run<'a, S: Source>(
    source: &'a S,
    window: &'a Window,
) -> Result<(Context<'a>, Folds), S::Error> {
    let trace = source.tables();
    let canonical = Canonical::new(trace);

    let mut samples = Series::default();
    source.for_each(|sample: Sample| samples.push(sample))?;

    let mut calls = CallTotals::default();
    let mut host_calls = HostCalls::new(trace);
    let mut repeated_builds = RepeatedBuilds::default();
    let mut waits = WaitsByThread::new(trace);
    source.for_each(|call: Call| {
        calls.add(trace, &canonical, &call);
        host_calls.add_call(trace, &call);
        repeated_builds.add(trace, &call);
        waits.add(trace, call);
    })?;

    let mut totals = CommandTotals::new(trace);
    let mut tiny_kernels = TinyKernels::new(trace);
    let mut round_trips = RoundTripFinder::new(trace, &waits);
    source.for_each(|command: Command| {
        totals.add(trace, &canonical, &command);
        host_calls.add_command(trace, &command);
        tiny_kernels.add(trace, &canonical, &command);
        round_trips.add(&command);
    })?;
    let patterns = Patterns { repeated_builds, tiny_kernels, round_trips: round_trips.finish() };
    drop(waits);

    let blames = Blames::new(trace);
    let context = Context {
        trace,
        window,
        canonical,
        driver_threads: blames.driver_threads(&samples),
        blames,
        ranks: RankIndex::new(trace),
        samples,
        busy: totals.take_busy(window),
        site_totals: totals.by_site,
    };
    Ok((context, Folds { command_durations: totals.durations, calls, host_calls, patterns }))
}
