//! Totals by function.
//!
//! Samples, commands and blocked time are first added up by stack, and each stack then gets all that lies beneath
//! it in the tree. A function's total is the sum over the stacks that end in it, leaving out those
//! that have it further out too, so that recursion counts once.

use std::{cmp::Reverse, num::Saturating};

use crosscut_trace::{Id, StackId, Thread};
use serde::Serialize;

use crate::{
    context::Context,
    tally::{Sums, Work, add},
    tree,
};

/// One function: all of one name, module and source file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FunctionRow {
    /// Its name.
    pub name: String,
    /// Its executable or library.
    pub module: String,
    /// Its source file.
    pub file: Option<String>,
    /// The line on which it begins, where only that tells it from others of its name and file.
    pub first_line: Option<u32>,
    /// The line in that file with the most samples or, without samples, the most commands.
    pub line: Option<u32>,
    /// The samples in which it was running.
    pub self_samples: Option<u64>,
    /// The samples in which it was on the stack.
    pub total_samples: Option<u64>,
    /// The device time of everything enqueued beneath it.
    pub device_ns: Option<u64>,
    /// The line beneath which most of that was enqueued.
    pub device_line: Option<u32>,
    /// The time that threads were blocked beneath it.
    pub blocked_ns: Option<u64>,
    /// The part of that in which they were not an idle pool's.
    #[serde(skip)]
    pub held_up_ns: Option<u64>,
    /// The line beneath which most of that part was spent.
    #[serde(skip)]
    pub held_up_line: Option<u32>,
    /// Whether it is the program's, and not the system's, the driver's or a binding's.
    #[serde(skip)]
    pub is_own: bool,
    /// Whether its device time is, within 1%, just that of one function that it calls.
    #[serde(skip)]
    pub only_delegates: bool,
}

#[derive(Clone, Default)]
struct Group {
    self_samples: u64,
    total_samples: u64,
    work: Work,
    samples_by_line: Sums<u32>,
    commands_by_line: Sums<u32>,
    device_by_line: Sums<u32>,
    blocked_ns: u64,
    held_up_ns: u64,
    held_up_by_line: Sums<u32>,
    is_own: bool,
    only_delegates: bool,
}

/// The samples and commands of each stack.
pub(crate) struct StackTotals {
    pub(crate) self_samples: Vec<Saturating<u64>>,
    /// These include all that lies beneath the stack.
    pub(crate) samples: Vec<Saturating<u64>>,
    pub(crate) work: Vec<Work>,
    pub(crate) was_sampled: bool,
    /// Whether a command would have had both a stack and times.
    pub(crate) was_timed: bool,
}

impl StackTotals {
    pub(crate) fn new(context: &Context) -> Self {
        let (run, stacks) = (&context.trace.run, &context.trace.stacks);
        let mut self_samples = vec![Saturating(0u64); stacks.len()];
        for sample in context.all_samples() {
            if let Some(stack) = sample.stack {
                self_samples[stack.index()] += u64::from(sample.weight);
            }
        }
        let mut work = vec![Work::default(); stacks.len()];
        for (site, totals) in context.sites() {
            if let Some(stack) = site.stack {
                work[stack.index()] += totals.work;
            }
        }
        let mut samples = self_samples.clone();
        tree::accumulate(stacks, &mut samples);
        tree::accumulate(stacks, &mut work);

        let has_enqueue_stacks = context.sites().next().is_none()
            || context.sites().any(|(site, _)| site.stack.is_some());
        Self {
            self_samples,
            samples,
            work,
            was_sampled: run.sampling.is_some() || context.all_samples().next().is_some(),
            was_timed: context.timing_worked() && has_enqueue_stacks,
        }
    }
}

pub(crate) fn functions(context: &Context, totals: &StackTotals) -> Vec<FunctionRow> {
    let trace = context.trace;
    let has_blocked_stacks = trace.run.capabilities().blocked_stacks;
    let groups = group(context, totals).into_iter().enumerate();
    let mut rows: Vec<_> = groups
        .filter(|(_, group)| {
            group.total_samples > 0 || group.work.count > 0 || group.blocked_ns > 0
        })
        .map(|(index, group)| {
            let function = &trace.functions[Id::at(index)];
            FunctionRow {
                name: function.name.clone(),
                module: function.module.clone(),
                file: function.file.clone(),
                first_line: function.first_line,
                line: group
                    .samples_by_line
                    .largest()
                    .or(group.commands_by_line.largest())
                    .or(group.held_up_by_line.largest()),
                self_samples: totals.was_sampled.then_some(group.self_samples),
                total_samples: totals.was_sampled.then_some(group.total_samples),
                device_ns: group.work.device_ns(totals.was_timed),
                device_line: group.device_by_line.largest(),
                blocked_ns: has_blocked_stacks.then_some(group.blocked_ns),
                held_up_ns: has_blocked_stacks.then_some(group.held_up_ns),
                held_up_line: group.held_up_by_line.largest(),
                is_own: group.is_own,
                only_delegates: group.only_delegates,
            }
        })
        .collect();
    rows.sort_by_key(|row| {
        Reverse((row.self_samples, row.total_samples, row.device_ns, row.held_up_ns))
    });
    rows
}

fn group(context: &Context, totals: &StackTotals) -> Vec<Group> {
    let (trace, stacks) = (context.trace, &context.trace.stacks);
    let key = |stack| context.canonical.function(stacks.frame(stack).function).index();
    let mut groups = vec![Group::default(); trace.functions.len()];

    let StackTotals { self_samples, samples, work, .. } = totals;
    for (stack, ..) in stacks.iter() {
        add(&mut groups[key(stack)].self_samples, self_samples[stack.index()].0);
    }
    let blocked = blocked_beneath(context, |_, _| true);
    let held_up =
        blocked_beneath(context, |thread, stack| !context.pools.holds(thread, Some(stack)));

    let outermost =
        tree::outermost(stacks, groups.len(), |at| context.canonical.function(at.function).index());
    let counted = || stacks.iter().filter(|(stack, ..)| outermost[stack.index()]);
    for (stack, _, location) in counted() {
        let (Saturating(samples), work) = (samples[stack.index()], work[stack.index()]);
        let group = &mut groups[key(stack)];
        add(&mut group.total_samples, samples);
        group.work += work;
        let Saturating(held_up_ns) = held_up[stack.index()];
        add(&mut group.blocked_ns, blocked[stack.index()].0);
        add(&mut group.held_up_ns, held_up_ns);
        let by_line = [
            (&mut group.samples_by_line, samples),
            (&mut group.commands_by_line, work.count),
            (&mut group.device_by_line, work.device_ns.unwrap_or(0)),
            (&mut group.held_up_by_line, held_up_ns),
        ];
        for (lines, amount) in by_line {
            if let Some(line) = location.line.filter(|_| amount > 0) {
                lines.add(line, amount);
            }
        }
    }
    // The device time that each function of the program's has through each that it calls.
    let mut delegated = Sums::default();
    for (stack, ..) in
        counted().filter(|&(stack, ..)| context.blames.of(Some(stack)).own == Some(stack))
    {
        groups[key(stack)].is_own = true;
        if let Some((caller, ns)) =
            context.blames.caller(Some(stack)).zip(work[stack.index()].device_ns)
        {
            delegated.add((key(caller), key(stack)), ns);
        }
    }
    for ((caller, callee), ns) in delegated.ranked() {
        let is_nearly_all =
            |of: usize| groups[of].work.device_ns.is_some_and(|all| ns >= all - all / 100);
        let repeats_callee = is_nearly_all(caller) && is_nearly_all(callee);
        groups[caller].only_delegates |= repeats_callee;
    }
    groups
}

/// For each stack, the blocked time beneath it, of the threads and stacks that are `wanted`.
fn blocked_beneath(
    context: &Context,
    wanted: impl Fn(Id<Thread>, StackId) -> bool,
) -> Vec<Saturating<u64>> {
    let trace = context.trace;
    let mut times = vec![Saturating(0); trace.stacks.len()];
    for ((thread, _), totals) in trace.threads.iter().zip(&context.states.threads) {
        for ((stack, _), time_ns) in totals.blocked.iter() {
            if let Some(stack) = stack.filter(|&stack| wanted(thread, stack)) {
                times[stack.index()] += time_ns;
            }
        }
    }
    tree::accumulate(&trace.stacks, &mut times);
    times
}
