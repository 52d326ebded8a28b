//! `build-bound`: most of a run goes on compiling device code for the first time.
//!
//! That covers the calls that build, and what a driver builds at a kernel's first launch. Building
//! the same source again is [`repeated-build`](super::repeated_build)'s, and has another cure.

use std::collections::BTreeSet;

use crosscut_trace::{Id, Site};

use super::{
    Evidence, Finding, KERNEL_WIDTH, LONG_START_UP_NS, Place, RepeatedBuilds, Suspicion,
    idle_during, least_ns,
};
use crate::{
    context::Context,
    intervals::{Interval, Intervals},
    names,
    path::Scenario,
    tally::Sums,
    units::{counted, percent, time},
    what_if,
};

pub(super) fn find(context: &Context, builds: &RepeatedBuilds) -> Option<Suspicion> {
    let trace = context.trace;
    let calls = &builds.firsts;
    let launches = || context.start_ups.iter().flat_map(|start_up| &start_up.builds);
    let mut times = calls.times();
    // A first launch can wait for the compiler while a call has it, which must not count twice.
    let in_calls = Intervals::union(times.values()).into_owned();
    let beyond_calls_ns = |(from_ns, to_ns): Interval| {
        to_ns - from_ns - in_calls.cursor().overlap_ns((from_ns, to_ns))
    };
    let at_launch: Sums<Id<Site>> =
        launches().map(|&(site, interval)| (site, beyond_calls_ns(interval))).collect();
    for thread in launches().map(|&(site, _)| trace.sites[site].thread).collect::<BTreeSet<_>>() {
        let own = launches().filter(|&&(site, _)| trace.sites[site].thread == thread);
        let in_calls = times.entry(thread).or_default();
        *in_calls =
            in_calls.iter().chain(own.map(|&(_, interval)| interval)).collect::<Intervals>();
    }
    let cost_ns = idle_during(context, &times);
    let run_ns =
        context.window.times.total_ns().saturating_mul(context.ranks.numbers.len().max(1) as u64);
    if cost_ns < least_ns(50, run_ns).max(LONG_START_UP_NS) {
        return None;
    }

    let in_calls_lead = calls.by_site.total() >= at_launch.total();
    let site = &trace.sites[if in_calls_lead { &calls.by_site } else { &at_launch }.largest()?];
    let place = Place::of(context, site);
    let chiefly = names::kernel(trace.operations[site.operation].name(), KERNEL_WIDTH);
    let shares = [
        (calls.by_site.total(), format!("in {}", counted(calls.count, "call"))),
        (
            at_launch.total(),
            format!("at the first launch of {}", counted(launches().count() as u64, "kernel")),
        ),
    ];
    let shares =
        shares.iter().filter(|&&(ns, _)| ns > 0).map(|(ns, what)| format!("{} {what}", time(*ns)));
    let finding = Finding {
        id: "build-bound",
        message: format!(
            "The device waited for its code to be built for {} of the run: {}. The costliest is {chiefly}{place}.",
            percent(cost_ns, run_ns),
            Vec::from_iter(shares).join(" and "),
        ),
        cost_ns,
        cure: "Keep the driver's kernel cache between runs, or save the programs' binaries and load \
               those. If this run filled that cache, record it again.",
        place,
        evidence: Evidence::longest(&times),
    };
    let mut fix = Scenario::default();
    fix.scale_work(context, calls.times(), 0.0);
    what_if::remove_first_launch_builds(context, |_, _| true, &mut fix);
    Some(Suspicion::new(finding, least_ns(25, run_ns), fix))
}
