//! Finds what the names in a what-if question stand for.

use crosscut_trace::{Class, FunctionKind, StackTable, Trace};
use serde::Serialize;

use crate::{filter::nearest, names, ownership::is_own};

/// Something that is taken to be faster.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Speedup {
    /// Its name, as it was given.
    pub name: String,
    /// What has that name.
    pub kind: SpeedupKind,
    /// How many times as fast it is. Below 1 it is slower. In JSON, infinity is `null`.
    pub factor: f64,
}

/// What can be taken to be faster. Where several have one name, the first here is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SpeedupKind {
    /// A command's time on the device.
    Command,
    /// A span, with all that is enqueued in it.
    Span,
    /// A function, with all that it calls and enqueues.
    Function,
    /// A call of the device API.
    Call,
}

/// A what-if question about one trace, for [`Report::predict`](crate::Report::predict).
#[derive(Clone, Debug, Default)]
pub struct Speedups {
    pub(super) each: Vec<(Speedup, Target)>,
}

/// For each operation, scope or stack, whether it is meant.
#[derive(Clone, Debug)]
pub(super) enum Target {
    Commands(Vec<bool>),
    Scopes(Vec<bool>),
    Stacks(Vec<bool>),
    Calls(Vec<bool>),
}

/// Why a what-if question does not fit a trace.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum WhatIfError {
    #[error("no command, span, function or call is named {name:?}; the trace has {known}")]
    NoSuchName { name: String, known: String },
    #[error("{name:?} cannot be {factor} times as fast; give a number from 0.001 up, or inf")]
    BadFactor { name: String, factor: f64 },
    #[error("the trace lacks the host's launches and waits, so there is nothing to replay")]
    NoHostCalls,
}

const LEAST_FACTOR: f64 = 0.001;

impl Speedups {
    /// Takes each name to be so many times as fast. A name can lack its parameters and namespaces.
    ///
    /// # Errors
    ///
    /// If `trace` has no such name or cannot be replayed, or a factor is below 0.001.
    pub fn new<'a>(
        trace: &Trace,
        asked: impl IntoIterator<Item = (&'a str, f64)>,
    ) -> Result<Self, WhatIfError> {
        let resolve = |(name, factor): (&str, f64)| {
            if !trace.run.capabilities().host_calls {
                return Err(WhatIfError::NoHostCalls);
            }
            if !(LEAST_FACTOR..=f64::INFINITY).contains(&factor) {
                return Err(WhatIfError::BadFactor { name: name.into(), factor });
            }
            let exact = find(trace, |known| known == name);
            let found = exact.or_else(|| find(trace, |known| is_short_for(name, known)));
            let (kind, target) = found.ok_or_else(|| no_such_name(trace, name))?;
            Ok((Speedup { name: name.into(), kind, factor }, target))
        };
        Ok(Self { each: asked.into_iter().map(resolve).collect::<Result<_, _>>()? })
    }

    pub(crate) fn list(&self) -> Vec<Speedup> {
        self.each.iter().map(|(speedup, _)| speedup.clone()).collect()
    }
}

fn find(trace: &Trace, matches: impl Fn(&str) -> bool) -> Option<(SpeedupKind, Target)> {
    let mut is_command = vec![false; trace.operations.len()];
    for site in trace.sites.rows().iter().filter(|site| site.queue.is_some()) {
        let class = trace.operations[site.operation].class;
        is_command[site.operation.index()] = !matches!(class, Class::Wait | Class::Launch);
    }
    let operations = |commands: bool| {
        let rows = trace.operations.rows().iter().zip(&is_command);
        rows.map(|(operation, &is_command)| is_command == commands && matches(operation.name()))
            .collect()
    };
    let labels: Vec<_> = trace.labels.rows().iter().map(|label| matches(&label.name)).collect();
    // A kernel's code on a CPU device, and the frame for a call, are better known as those.
    let functions = trace.functions.rows().iter().map(|function| {
        !matches!(function.kind, FunctionKind::Kernel | FunctionKind::Driver)
            && matches(&function.name)
    });
    let functions: Vec<_> = functions.collect();

    let candidates = [
        (SpeedupKind::Command, Target::Commands(operations(true))),
        (SpeedupKind::Span, Target::Scopes(beneath(&trace.scopes, |label| labels[label.index()]))),
        (
            SpeedupKind::Function,
            Target::Stacks(beneath(&trace.stacks, |at| functions[at.function.index()])),
        ),
        (SpeedupKind::Call, Target::Calls(operations(false))),
    ];
    candidates.into_iter().find(|(_, target)| {
        let (Target::Commands(meant)
        | Target::Scopes(meant)
        | Target::Stacks(meant)
        | Target::Calls(meant)) = target;
        meant.contains(&true)
    })
}

/// For each stack, whether any of its frames is `named`.
fn beneath<F>(tree: &StackTable<F>, named: impl Fn(&F) -> bool) -> Vec<bool> {
    let mut is_beneath: Vec<bool> = Vec::with_capacity(tree.len());
    for (_, parent, frame) in tree.iter() {
        is_beneath.push(named(frame) || parent.is_some_and(|parent| is_beneath[parent.index()]));
    }
    is_beneath
}

/// Whether `asked` is `known` without its parameters, its template arguments or its namespaces.
fn is_short_for(asked: &str, known: &str) -> bool {
    let bare = names::without_signature(known);
    let plain = bare.split('<').next().unwrap_or(bare);
    [bare, plain].into_iter().any(|known| {
        known
            .strip_suffix(asked)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with("::") || rest.ends_with('.'))
    })
}

fn no_such_name(trace: &Trace, name: &str) -> WhatIfError {
    let kernels =
        trace.operations.rows().iter().filter_map(|operation| operation.kernel.as_deref());
    let spans = trace.labels.rows().iter().map(|label| label.name.as_str());
    let own = trace.functions.rows().iter().filter(|function| is_own(function));
    let others = trace.operations.rows().iter().map(|operation| operation.name());
    let known =
        kernels.chain(spans).chain(own.map(|function| function.name.as_str())).chain(others);
    WhatIfError::NoSuchName { name: name.into(), known: nearest(known, name) }
}
