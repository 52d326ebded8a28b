//! Totals by function.
//!
//! Samples and commands are first added up by stack, and each stack then gets all that lies beneath
//! it in the tree. A function's total is the sum over the stacks that end in it, leaving out those
//! that have it further out too, so that recursion counts once.

use std::{cmp::Reverse, num::Saturating};

use crosscut_trace::Id;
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
    /// The line in that file with the most samples or, without samples, the most commands.
    pub line: Option<u32>,
    /// The samples in which it was running.
    pub self_samples: Option<u64>,
    /// The samples in which it was on the stack.
    pub total_samples: Option<u64>,
    /// The device time of everything enqueued beneath it.
    pub device_ns: Option<u64>,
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
    is_own: bool,
    only_delegates: bool,
}

pub(crate) fn functions(context: &Context) -> Vec<FunctionRow> {
    let trace = context.trace;
    let sampled = trace.run.sampling.is_some() || !context.samples.is_empty();
    let timed = context.timing_worked()
        && (context.sites().next().is_none()
            || context.sites().any(|(site, _)| site.stack.is_some()));
    let groups = group(context).into_iter().enumerate();
    let mut rows: Vec<_> = groups
        .filter(|(_, group)| group.total_samples > 0 || group.work.count > 0)
        .map(|(index, group)| {
            let function = &trace.functions[Id::at(index)];
            FunctionRow {
                name: function.name.clone(),
                module: function.module.clone(),
                file: function.file.clone(),
                line: group.samples_by_line.largest().or(group.commands_by_line.largest()),
                self_samples: sampled.then_some(group.self_samples),
                total_samples: sampled.then_some(group.total_samples),
                device_ns: group.work.device_ns(timed),
                is_own: group.is_own,
                only_delegates: group.only_delegates,
            }
        })
        .collect();
    rows.sort_by_key(|row| Reverse((row.self_samples, row.total_samples, row.device_ns)));
    rows
}

fn group(context: &Context) -> Vec<Group> {
    let (trace, stacks) = (context.trace, &context.trace.stacks);
    let key = |stack| context.canonical.function(stacks.frame(stack).function).index();
    let mut groups = vec![Group::default(); trace.functions.len()];

    let mut samples = vec![Saturating(0u64); stacks.len()];
    for sample in context.samples.iter() {
        if let Some(stack) = sample.stack {
            samples[stack.index()] += u64::from(sample.weight);
            add(&mut groups[key(stack)].self_samples, sample.weight.into());
        }
    }
    let mut work = vec![Work::default(); stacks.len()];
    for (site, totals) in context.sites() {
        if let Some(stack) = site.stack {
            work[stack.index()] += totals.work;
        }
    }
    tree::accumulate(stacks, &mut samples);
    tree::accumulate(stacks, &mut work);

    let outermost =
        tree::outermost(stacks, groups.len(), |at| context.canonical.function(at.function).index());
    let counted = || stacks.iter().filter(|(stack, ..)| outermost[stack.index()]);
    for (stack, _, location) in counted() {
        let (Saturating(samples), work) = (samples[stack.index()], work[stack.index()]);
        let group = &mut groups[key(stack)];
        add(&mut group.total_samples, samples);
        group.work += work;
        match location.line {
            Some(line) if samples > 0 => group.samples_by_line.add(line, samples),
            Some(line) if work.count > 0 => group.commands_by_line.add(line, work.count),
            _ => {}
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
