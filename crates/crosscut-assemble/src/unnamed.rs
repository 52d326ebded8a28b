//! Says how much of the sampled time is in code that has no names, and how to get them.

use std::{cmp::Reverse, collections::BTreeMap};

use crosscut_trace::{Function, FunctionKind, Notice, Sample, StackId, Trace};
use foldhash::HashMap;
use itertools::Itertools;

use crate::{
    module::GENERATED,
    notices,
    symbolizer::{function_at, outwards},
};

/// A smaller share is not worth a warning, and fewer samples say too little about a share.
const LEAST_PERCENT: u64 = 5;
const LEAST_SAMPLES: u64 = 20;
/// What the JVM calls all the methods that it has not compiled.
const JAVA_INTERPRETER: &str = "Interpreter";

pub(crate) fn notices(trace: &Trace, samples: &[Sample]) -> impl Iterator<Item = Notice> + use<> {
    let mut weights = HashMap::<StackId, u64>::default();
    for sample in samples {
        if let Some(stack) = sample.stack {
            *weights.entry(stack).or_default() += u64::from(sample.weight);
        }
    }
    let total: u64 = weights.values().sum();
    let percent = |weight: u64| 100 * weight / total.max(1);
    let is_notable = |weight: u64| weight >= LEAST_SAMPLES && percent(weight) >= LEAST_PERCENT;

    let mut by_module = BTreeMap::<&str, u64>::new();
    let mut in_generated = 0;
    let mut beneath_generated = 0;
    for (&stack, &weight) in &weights {
        let leaf = function_at(trace, stack);
        if lacks_symbol(leaf) {
            *by_module.entry(&leaf.module).or_default() += weight;
        }
        let functions = outwards(trace, Some(stack)).map(|stack| function_at(trace, stack));
        let generated = functions.filter(|function| function.module == GENERATED);
        match generated.map(lacks_generated_name).position(|is_unnamed| is_unnamed) {
            Some(0) => in_generated += weight,
            Some(_) => beneath_generated += weight,
            None => {}
        }
    }

    let notable = by_module.into_iter().filter(|&(_, weight)| is_notable(weight));
    let largest_first = notable.sorted_by_key(|&(_, weight)| Reverse(weight));
    let modules = Vec::from_iter(largest_first.map(|(module, weight)| (module, percent(weight))));
    let of_modules = (!modules.is_empty()).then(|| notices::modules_without_symbols(&modules));
    let of_generated = is_notable(in_generated + beneath_generated).then(|| {
        notices::generated_code_unnamed(percent(in_generated), percent(beneath_generated))
    });
    of_modules.into_iter().chain(of_generated)
}

/// A driver's symbols are seldom to be had, and would not help.
fn lacks_symbol(function: &Function) -> bool {
    let is_address =
        function.name.strip_prefix(&function.module).is_some_and(|it| it.starts_with("+0x"));
    is_address && matches!(function.kind, FunctionKind::Program | FunctionKind::System)
}

fn lacks_generated_name(function: &Function) -> bool {
    [GENERATED, JAVA_INTERPRETER].contains(&function.name.as_str())
}
