//! Predicts the wall time of a run in which something is faster.

mod speedups;
mod times;

use std::collections::BTreeSet;

use crosscut_trace::{Class, Id, Operation, Site, Source, StackId};
use serde::Serialize;

use self::speedups::Target;
pub use self::speedups::{Speedup, SpeedupKind, Speedups, WhatIfError};
use crate::{
    blocked::call_of,
    context::Context,
    intervals::ThreadTimes,
    path::{Scenario, SiteScale, Subject},
    spans,
    thread_calls::CallKind,
};

/// The prediction for a run with some [`Speedups`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WhatIf {
    /// The wall time that it would take.
    pub duration_ns: u64,
    /// What is taken to be faster.
    pub speedups: Vec<Speedup>,
}

/// The change that the user asked about.
pub(crate) fn asked<S: Source>(
    source: &S,
    context: &Context,
    speedups: &Speedups,
) -> Result<Scenario, S::Error> {
    let mut scenario = Scenario::default();
    for (speedup, target) in &speedups.each {
        let scale = 1.0 / speedup.factor;
        // All that a span or function sets going, or waits for, is faster with it.
        let scale_all = |site: &mut SiteScale| {
            site.run *= scale;
            site.latency *= scale;
            site.build *= scale;
        };
        match target {
            Target::Commands(named) => {
                let is_named = |_, site: &Site| named[site.operation.index()];
                scenario.change_sites(context, is_named, |site| site.run *= scale);
            }
            Target::Calls(named) => {
                scale_calls(
                    source,
                    context,
                    |site| named[site.operation.index()],
                    scale,
                    &mut scenario,
                )?;
            }
            Target::Scopes(inside) => {
                let is_inside = |scope: Option<StackId>| scope.is_some_and(|it| inside[it.index()]);
                scenario.change_sites(context, |_, site| is_inside(site.scope), scale_all);
                let mut times = spans::open_times(source, |span| is_inside(Some(span.scope)))?;
                context.handoffs.pass_to_awaited(&mut times);
                scenario.scale_work(context, times, scale);
            }
            Target::Stacks(beneath) => {
                let is_beneath =
                    |stack: Option<StackId>| stack.is_some_and(|it| beneath[it.index()]);
                scenario.change_sites(context, |_, site| is_beneath(site.stack), scale_all);
                let mut times = times::in_code(source, context, is_beneath, is_beneath)?;
                context.handoffs.pass_to_awaited(&mut times);
                scenario.scale_work(context, times, scale);
            }
        }
    }
    Ok(scenario)
}

/// The change in which `subject` takes no time.
pub(crate) fn without<S: Source>(
    source: &S,
    context: &Context,
    subject: Subject,
) -> Result<Scenario, S::Error> {
    let mut scenario = Scenario::default();
    let is = |operation: Id<Operation>| {
        move |_, site: &Site| context.canonical.operation(site) == operation
    };
    match subject {
        Subject::Command(kernel) => {
            scenario.change_sites(context, is(kernel), |site| site.run = 0.0)
        }
        Subject::Launch(kernel) => {
            scenario.change_sites(context, is(kernel), |site| site.latency = 0.0)
        }
        Subject::FirstLaunch(kernel) => {
            remove_first_launch_builds(context, is(kernel), &mut scenario)
        }
        Subject::Call(call) => {
            let is_call = |site: &Site| context.canonical.operation(site) == call;
            scale_calls(source, context, is_call, 0.0, &mut scenario)?;
        }
        Subject::Code(function) => {
            let answers = |stack| context.function_of(stack) == Some(function);
            scenario.scale_work(context, times::in_code(source, context, answers, |_| false)?, 0.0);
        }
        Subject::Span(label) => {
            scenario.scale_work(context, times::innermost_in(source, context, label)?, 0.0)
        }
        Subject::Blocked(stack) => {
            let place_of = |stack| (call_of(context.trace, stack), context.blames.frame(stack));
            let is_there = |other| place_of(other) == place_of(Some(stack));
            scenario.scale_work(
                context,
                times::in_code(source, context, |_| false, is_there)?,
                0.0,
            );
        }
    }
    Ok(scenario)
}

/// Removes what the driver builds at the first launches of the sites that are `wanted`.
pub(crate) fn remove_first_launch_builds(
    context: &Context,
    wanted: impl Fn(Id<Site>, &Site) -> bool,
    scenario: &mut Scenario,
) {
    // Some drivers build inside the enqueue call, which holds the thread up too.
    for start_up in &context.start_ups {
        let sites = start_up.builds.iter().map(|&(id, _)| (id, &context.trace.sites[id]));
        let threads = sites.filter(|&(id, site)| wanted(id, site)).map(|(_, site)| site.thread);
        let in_enqueues = |thread| {
            (thread, start_up.building.within(context.calls.of(thread, CallKind::Enqueue)))
        };
        let threads: BTreeSet<_> = threads.collect();
        scenario.scale_work(
            context,
            threads.into_iter().map(in_enqueues).collect::<ThreadTimes>(),
            0.0,
        );
    }
    scenario.change_sites(context, wanted, |site| site.build = 0.0);
}

/// A wait that is faster still waits for its commands, but returns sooner after them.
fn scale_calls<S: Source>(
    source: &S,
    context: &Context,
    wanted: impl Fn(&Site) -> bool,
    scale: f64,
    scenario: &mut Scenario,
) -> Result<(), S::Error> {
    let trace = context.trace;
    let is_wait = |site: &Site| trace.operations[site.operation].class == Class::Wait;
    scenario.change_sites(context, |_, site| wanted(site), |site| site.latency *= scale);
    let is_work = |site: Id<Site>| wanted(&trace.sites[site]) && !is_wait(&trace.sites[site]);
    scenario.scale_work(context, times::in_calls(source, is_work)?, scale);
    Ok(())
}
