//! Totals by executable or library.
//!
//! They are added up as those of [functions](crate::functions) are, so a library that calls back into
//! itself counts once.

use std::cmp::Reverse;

use crosscut_trace::{FunctionKind, Id, Location};
use serde::Serialize;

use crate::{
    context::Context,
    functions::StackTotals,
    tally::{Work, add, first_alike},
    tree,
};

/// All the functions of one module: an executable, a library, or a language's runtime.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LibraryRow {
    /// The module, as a [`FunctionRow`](crate::FunctionRow) names it.
    pub name: String,
    /// The samples in which its code was running.
    pub self_samples: Option<u64>,
    /// The samples in which its code was on the stack.
    pub total_samples: Option<u64>,
    /// The device time of everything enqueued beneath its code.
    pub device_ns: Option<u64>,
}

#[derive(Clone, Copy, Default)]
struct Group {
    self_samples: u64,
    total_samples: u64,
    work: Work,
}

pub(crate) fn libraries(context: &Context, totals: &StackTotals) -> Vec<LibraryRow> {
    let trace = context.trace;
    // A library goes by the first function that is in it.
    let firsts = first_alike(trace.functions.rows(), |function| &function.module);
    let key = |location: &Location| firsts[location.function.index()];
    let outermost = tree::outermost(&trace.stacks, firsts.len(), key);

    let mut groups = vec![Group::default(); firsts.len()];
    for (stack, _, location) in trace.stacks.iter() {
        if trace.functions[location.function].kind == FunctionKind::Truncated {
            continue;
        }
        let group = &mut groups[key(location)];
        add(&mut group.self_samples, totals.self_samples[stack.index()].0);
        if outermost[stack.index()] {
            add(&mut group.total_samples, totals.samples[stack.index()].0);
            group.work += totals.work[stack.index()];
        }
    }
    let used = groups.into_iter().enumerate();
    let used = used.filter(|(_, group)| group.total_samples > 0 || group.work.count > 0);
    let rows = used.map(|(first, group)| LibraryRow {
        name: trace.functions[Id::at(first)].module.clone(),
        self_samples: totals.was_sampled.then_some(group.self_samples),
        total_samples: totals.was_sampled.then_some(group.total_samples),
        device_ns: group.work.device_ns(totals.was_timed),
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| Reverse((row.self_samples, row.total_samples, row.device_ns)));
    rows
}
