//! A comparison of two runs, for a terminal.
//!
//! It leads with what a user can act on: findings, idle causes, calls and their own functions. Samples
//! in libraries come last, and only for a program that has no named function of its own.

use crosscut_analysis::{
    Change, Diff, Status,
    units::{count, time},
};

use super::page::Page;
use crate::tables::{Cell, Table};

/// A function with fewer samples than this comes and goes by chance.
const FEW_SAMPLES: u64 = 10;
/// A host time is shown if it moved by one part in this many of the longer run.
const NOTABLE_PARTS: u64 = 100;

const FINDINGS: &str = "Findings by cost";
const COMMANDS: &str = "Commands by device time";
const SPANS_BY_DEVICE: &str = "Spans by device time";
const COUNTERS: &str = "Counters";

/// Makes the cell for a value of the row that has this name.
type Format = fn(&str, Option<u64>) -> Cell;

const AS_TIME: Format = |_, ns| Cell::time(ns);

/// One list of changes.
struct Section<'a> {
    title: &'static str,
    changes: &'a [Change],
    format: Format,
    /// A change by less than this is not shown.
    least: u64,
    most_rows: usize,
}

/// What is new, gone, slower and faster, and the verdict if there was a threshold.
pub fn diff(diff: &Diff) -> String {
    let totals =
        [&diff.duration, &diff.device].into_iter().filter(|c| c.before.or(c.after).is_some());
    let title = if diff.per_iteration { "Totals for one iteration" } else { "Totals" };
    let mut page = Page::default();
    if let Some(part) = &diff.narrowed {
        page.fact("Only", part);
    }
    page.table(&table(title, totals, AS_TIME), usize::MAX, true);

    let mut unchanged = Vec::new();
    for Section { title, changes, format, least, most_rows } in sections(diff) {
        let has_moved = |change: &&Change| {
            let by = change.before.unwrap_or(0).abs_diff(change.after.unwrap_or(0));
            change.status == Status::Unmeasured || (change.status != Status::Same && by >= least)
        };
        let mut moved = table(title, changes.iter().filter(has_moved), format);
        moved.names_kernels = title == COMMANDS;
        if !moved.rows.is_empty() {
            page.table(&moved, most_rows, true);
        } else if !changes.is_empty() {
            unchanged.push(format!("{title}: no change beyond noise"));
        }
    }
    page.closing(unchanged);
    page.closing(diff.warnings.iter().map(|text| format!("warning: {text}")));
    page.closing(verdict(diff));
    page.finish().trim_start_matches('\n').into()
}

fn sections(diff: &Diff) -> Vec<Section<'_>> {
    let notable_ns = diff.duration.before.max(diff.duration.after).unwrap_or(0) / NOTABLE_PARTS;
    let times =
        |title, changes, least| Section { title, changes, format: AS_TIME, least, most_rows: 15 };
    let samples = Section {
        format: |_, samples| Cell::count(samples),
        ..times("Functions by self samples", &diff.functions[..], FEW_SAMPLES)
    };
    let mut sections = vec![
        times(FINDINGS, &diff.findings, 0),
        times("Idle, while the host was", &diff.idle, notable_ns),
        times("Builds, waits and other calls", &diff.calls, notable_ns),
        times("Your functions, with all that they call", &diff.own_functions, notable_ns),
        times(COMMANDS, &diff.commands, 0),
        times(if diff.per_iteration { "Layers" } else { SPANS_BY_DEVICE }, &diff.spans_device, 0),
        times("Spans by host time", &diff.spans, 0),
        Section {
            format: |name, value| Cell::counter(name, value),
            ..times(COUNTERS, &diff.counters, 0)
        },
    ];
    sections.extend(diff.own_functions.is_empty().then_some(Section { most_rows: 5, ..samples }));
    sections
}

fn table<'a>(title: &str, changes: impl Iterator<Item = &'a Change>, format: Format) -> Table<'a> {
    let counted = if title == SPANS_BY_DEVICE { "commands" } else { "count" };
    let label = |change: &&Change| {
        let note = match change.before_count.zip(change.after_count) {
            Some((before, after)) if before != after => {
                format!("{counted} {} to {}", count(before), count(after))
            }
            _ if change.within_noise && change.status != Status::Same => "may be noise".into(),
            _ => String::new(),
        };
        (change.name.clone(), note)
    };
    let is_amount = [COUNTERS, FINDINGS].contains(&title);
    let status = |change: &&Change| match change.status {
        Status::New => "new",
        Status::Gone => "gone",
        Status::Slower if is_amount => "more",
        Status::Faster if title == COUNTERS => "fewer",
        Status::Faster if is_amount => "less",
        Status::Slower => "slower",
        Status::Faster => "faster",
        Status::Same => "same",
        _ => "unmeasured",
    };
    let percent = |change: &&Change| {
        Cell(change.percent, change.percent.map_or("-".into(), |p| format!("{p:+.1}%")))
    };
    // A list in which everything is new, or gone, still shows both sides.
    let side = |change: &Change, value| Cell(Some(0.0), format(&change.name, value).1);
    Table::of(title, changes, label)
        .column("before", |change| side(change, change.before))
        .column("after", |change| side(change, change.after))
        .column("change", percent)
        .column("", |change| Cell(Some(0.0), status(change).into()))
        .build()
}

fn verdict(diff: &Diff) -> Vec<String> {
    let went = |change: &Change| {
        let [before, after] = [change.before, change.after].map(|ns| time(ns.unwrap_or(0)));
        format!("from {before} to {after}")
    };
    let regression = |change: &Change| {
        let is_wall = std::ptr::eq(change, &diff.duration);
        let threshold = if is_wall { diff.fail_wall_above } else { diff.fail_above }.unwrap_or(0.0);
        format!("regression: {} went {}, over the {threshold}% allowed", change.name, went(change))
    };
    let mut lines: Vec<_> = diff.regressions().map(regression).collect();

    let growth = diff.duration.percent.filter(|_| diff.fail_wall_above.is_none());
    let unjudged = growth.filter(|&percent| diff.fail_above.is_some_and(|most| percent > most));
    if !diff.failed {
        let subjects = if unjudged.is_some() { "no device time or span" } else { "nothing" };
        let others =
            diff.fail_above.map(|most| format!("{subjects} that matters is over {most}% slower"));
        let wall = diff.fail_wall_above.map(|most| format!("wall time is not over {most}% longer"));
        let checks =
            others.into_iter().chain(wall).reduce(|one, other| format!("{one}, and {other}"));
        lines.extend(checks.map(|checks| format!("passed: {checks}")));
    }
    lines.extend(unjudged.map(|percent| {
        let lead = if diff.failed { "also" } else { "but" };
        format!(
            "{lead} wall time grew {percent:.0}%, {}; --fail-wall-above judges that",
            went(&diff.duration)
        )
    }));
    lines
}
