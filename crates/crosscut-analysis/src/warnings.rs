//! Gives the cause of everything that a report lacks.

use crosscut_trace::Notice;
use itertools::Itertools;
use serde::Serialize;

use crate::{Report, context::Context, notices, tally::sum};

/// Something that was not measured or should be doubted. It serialises as its text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct Warning {
    /// What, and why.
    pub text: String,
    /// Whether it only explains a `None` that a person would expect, or can read about nearby.
    #[serde(skip)]
    pub is_routine: bool,
}

/// The notices of a trace's own that cast no doubt on its figures.
const ROUTINE_CODES: [&str; 3] =
    ["events-not-imported", "no-enqueue-stacks", "thread-states-polled"];

/// Gives `report` its notices, and a warning for each.
pub(crate) fn add_notices(context: &Context, report: &mut Report) {
    let stated = context.trace.run.notices().into_iter().chain(doubts(report));
    // A benchmark's totals lack nearly everything, which one notice says best.
    let routine = if report.capabilities.per_iteration {
        vec![notices::no_host_data()]
    } else {
        absences(context, report)
    };
    let stated = stated.map(|notice| {
        let is_routine = ROUTINE_CODES.contains(&notice.code.as_str());
        (notice, is_routine)
    });
    for (notice, is_routine) in stated.chain(routine.into_iter().map(|notice| (notice, true))) {
        report.warnings.push(Warning { text: notice.message.clone(), is_routine });
        report.notices.push(notice);
    }
}

fn doubts(report: &Report) -> Option<Notice> {
    let mut partial = report.spans.iter().filter(|span| span.partly_counted);
    let first = &partial.next()?.name;
    Some(notices::partly_counted_spans(first, partial.count()))
}

/// The cause of each `None` in the report.
fn absences(context: &Context, report: &Report) -> Vec<Notice> {
    let Report { commands, spans, .. } = report;
    let mut causes = Vec::new();
    if context.trace.devices.is_empty() {
        causes.push(notices::no_device());
    }
    if !report.capabilities.host_calls {
        causes.push(notices::no_host_calls());
    }
    if report.sampling.is_none() {
        causes.push(notices::not_sampled());
    }
    if report.threads.iter().all(|thread| thread.running_ns.is_none()) {
        causes.push(notices::no_thread_states());
    } else if !report.capabilities.blocked_stacks {
        causes.push(notices::no_blocked_stacks());
    }
    if report.exit.is_none() {
        causes.push(notices::no_exit_status());
    }
    // An importer may have said so already, with the cure for its format.
    let is_said = context.trace.run.notices().iter().any(|it| it.code == "no-enqueue-stacks");
    if !is_said && !commands.is_empty() && context.sites().all(|(site, _)| site.stack.is_none()) {
        causes.push(notices::no_enqueue_stacks());
    }
    if let count @ 1.. = sum(commands.iter().map(|row| row.untimed + row.failed)) {
        causes.push(notices::commands_left_out(count));
    }
    if commands.iter().any(|row| row.device_ns.is_some() && row.queued_ns.is_none()) {
        causes.push(notices::no_early_stages());
    }
    if commands.iter().any(|row| row.measured_enqueue_ns.is_none()) {
        causes.push(notices::no_own_enqueue());
    }
    if spans.iter().any(|span| span.distribution.median_ns.is_none()) {
        causes.push(notices::asynchronous_spans());
    }
    if spans.iter().any(|span| span.counters.values().any(Option::is_none)) {
        causes.push(notices::spans_lack_counter());
    }
    for device in report.devices.iter().filter(|device| device.clock_error_ns.is_none()) {
        causes.push(match device.busy_ns {
            Some(1..) => notices::clock_error_unknown(&device.name),
            _ => notices::clock_not_aligned(&device.name, device.commands > 0),
        });
    }
    for counter in report.counters.iter().filter(|counter| counter.total.is_none()) {
        causes.push(notices::counter_unavailable(&counter.name, counter.unavailable.as_deref()));
    }
    // Each rank of a job has a device of its own, and they often have one name.
    causes.into_iter().unique().collect()
}
