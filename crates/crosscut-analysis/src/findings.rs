//! Names the problems worth mending. Each module holds one rule.

mod host_bound;
mod rank_imbalance;
mod repeated_build;
mod sync_after_launch;
mod tiny_kernels;
mod transfer_bound;

use std::{cmp::Reverse, fmt};

use crosscut_trace::{Site, StackId};
use serde::Serialize;

pub(crate) use self::{
    repeated_build::RepeatedBuilds,
    sync_after_launch::{RoundTripFinder, RoundTrips, WaitsByThread},
    tiny_kernels::TinyKernels,
};
use crate::{Report, context::Context, intervals::Intervals, names, tally::sum};

/// The most that is charged to one launch. A longer delay is the driver compiling, as PoCL does at
/// a first launch, or a thread that lost its CPU.
const LONGEST_LAUNCH_NS: u64 = 1_000_000;

/// The most characters of a kernel's name that a message gives.
const KERNEL_WIDTH: usize = 80;

/// A problem, with its cost and its cure.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Which problem it is, such as `sync-after-every-launch`.
    pub id: &'static str,
    /// What was measured and where.
    pub message: String,
    /// The time that it took; in a merged trace, the mean over the ranks. Findings can overlap.
    pub cost_ns: u64,
    /// What usually mends it.
    pub cure: &'static str,
    /// Where most of it comes from.
    #[serde(flatten)]
    pub place: Place,
}

/// A place in the program, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The innermost function of the program's own.
    pub function: Option<String>,
    /// Its source file.
    pub file: Option<String>,
    /// The line.
    pub line: Option<u32>,
    /// The function that called it, with its line if that is known.
    pub caller: Option<String>,
    /// The innermost span.
    pub span: Option<String>,
}

impl Place {
    fn new(context: &Context, stack: Option<StackId>, scope: Option<StackId>) -> Self {
        let trace = context.trace;
        let frame = context.blames.frame(stack);
        let function = frame.map(|frame| &trace.functions[frame.function]);
        Self {
            function: function.map(|function| function.name.clone()),
            file: function.and_then(|function| function.file.clone()),
            line: frame.and_then(|frame| frame.line),
            caller: None,
            span: scope.map(|scope| trace.labels[*trace.scopes.frame(scope)].name.clone()),
        }
    }

    fn of(context: &Context, site: &Site) -> Self {
        // Programs wrap the device API, so the innermost function is often the same everywhere.
        let caller = Self::new(context, context.blames.caller(site.stack), None).code();
        Self { caller, ..Self::new(context, site.stack, site.scope) }
    }

    /// Such as `step (solver.c:41)`.
    fn code(&self) -> Option<String> {
        let function = names::short(self.function.as_ref()?);
        Some(match &self.file {
            Some(file) => format!("{function} ({})", names::file_line(file, self.line)),
            None => function.into(),
        })
    }
}

/// Prints the end of a sentence, such as ` in step (solver.c:41)`, or nothing.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(code) = self.code() {
            write!(f, " in {code}")?;
        }
        if let Some(caller) = &self.caller {
            write!(f, " from {caller}")?;
        }
        self.span.as_ref().map_or(Ok(()), |span| write!(f, " under span \"{span}\""))
    }
}

/// What the rules gathered as calls and commands went by.
pub(crate) struct Patterns {
    pub(crate) repeated_builds: RepeatedBuilds,
    pub(crate) tiny_kernels: TinyKernels,
    pub(crate) round_trips: Vec<RoundTrips>,
}

pub(crate) fn findings(context: &Context, patterns: &Patterns, report: &Report) -> Vec<Finding> {
    let mut findings = Vec::from_iter(transfer_bound::find(context));
    if report.capabilities.host_calls {
        findings.extend(sync_after_launch::find(context, &patterns.round_trips));
        findings.extend(tiny_kernels::find(context, &patterns.tiny_kernels));
        findings.extend(repeated_build::find(context, &patterns.repeated_builds));
        findings.extend(host_bound::find(context, report));
    }
    for finding in &mut findings {
        finding.cost_ns /= ranks(context, report);
    }
    findings.extend(rank_imbalance::find(context, report));
    findings.sort_by_key(|finding| Reverse(finding.cost_ns));
    findings
}

fn ranks(context: &Context, report: &Report) -> u64 {
    if report.ranks.is_some() { context.ranks.numbers.len() as u64 } else { 1 }
}

/// Whether a cost is worth anyone's attention: a millisecond, and `percent` of `whole_ns`.
fn matters(cost_ns: u64, percent: u64, whole_ns: u64) -> bool {
    cost_ns >= 1_000_000 && cost_ns >= whole_ns / 100 * percent
}

/// The time from each device's first command to its last, summed. Start-up would dilute a cost that
/// grows with the length of the job.
fn working_ns(context: &Context) -> u64 {
    sum(context.busy.iter().map(|busy| working_time(context, busy).total_ns()))
}

/// The part of the window from one device's first command to its last.
fn working_time(context: &Context, busy: &Intervals) -> Intervals {
    let (first_ns, last_ns) = busy.extent();
    context.window.clip(Intervals::between(first_ns, last_ns))
}
