//! Gives the cause of everything that a report lacks.

use crosscut_trace::Origin;
use serde::Serialize;

use crate::{Report, study::Study, tally::sum, units::counted};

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

pub(crate) fn warnings(study: &Study, report: &Report) -> Vec<Warning> {
    let notable = study.trace.run.warnings.iter().cloned().chain(doubts(report));
    let routine = if report.origin == Origin::Imported {
        vec![
            "an imported profile has no samples, exit status or host time in layers, and only \
             the times that its files held"
                .into(),
        ]
    } else {
        absences(study, report)
    };
    let notable = notable.map(|text| Warning { text, is_routine: false });
    notable.chain(routine.into_iter().map(|text| Warning { text, is_routine: true })).collect()
}

fn doubts(report: &Report) -> Option<String> {
    let mut partial = report.spans.iter().filter(|span| span.partly_counted);
    let first = &partial.next()?.name;
    let others = match partial.count() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    Some(format!(
        "the counters of span \"{first}\"{others} leave out instances that were unfinished, cut \
         by the time range or not counted"
    ))
}

fn absences(study: &Study, report: &Report) -> Vec<String> {
    let mut causes = Vec::new();
    let mut note = |applies: bool, cause: &str| causes.extend(applies.then(|| cause.to_owned()));
    let untimed = sum(report.commands.iter().map(|row| row.untimed + row.failed));
    let has_stacks = study.sites().any(|(site, _)| site.stack.is_some());
    let lacks_stage = |row: &crate::CommandRow| row.device_ns.is_some() && row.queued_ns.is_none();
    let unread = |span: &crate::SpanRow| span.counters.values().any(Option::is_none);

    note(report.devices.is_empty(), "no device was traced, so there are no device times");
    note(report.sampling.is_none(), "CPU stacks were not sampled, so there are no sample counts");
    note(report.exit.is_none(), "the program was not seen to end, so there is no exit status");
    note(
        !report.commands.is_empty() && !has_stacks,
        "enqueue stacks were not kept, so functions have no device time",
    );
    note(
        untimed > 0,
        &format!(
            "device times leave out {} that failed, did not finish or gave impossible times",
            counted(untimed, "command")
        ),
    );
    note(
        report.commands.iter().any(lacks_stage),
        "the driver gave no QUEUED or SUBMIT time for some commands",
    );
    note(
        report.spans.iter().any(|span| span.distribution.median_ns.is_none()),
        "an asynchronous span runs in pieces, so it has no percentiles",
    );
    note(report.spans.iter().any(unread), "some spans could not read a counter on their thread");
    for device in report.devices.iter().filter(|device| device.clock_error_ns.is_none()) {
        let reason = if device.commands == 0 { "ran no command" } else { "had no usable clock" };
        note(true, &format!("device \"{}\" {reason}, so its clock was not aligned", device.name));
    }
    for counter in report.counters.iter().filter(|counter| counter.total.is_none()) {
        let reason = counter.unavailable.as_deref().unwrap_or("it was never read");
        note(true, &format!("{} was not counted: {reason}", counter.name));
    }
    causes
}
