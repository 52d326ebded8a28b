//! A comparison of two runs, for a terminal.

use crosscut_analysis::{
    Change, Diff, Status,
    units::{count, time},
};

use super::page::Page;
use crate::tables::{Cell, Table};

/// A function with fewer samples than this comes and goes by chance.
const FEW_SAMPLES: u64 = 10;

const COMMANDS: &str = "Commands by device time";
const SPANS_BY_DEVICE: &str = "Spans by device time";

/// What is new, gone, slower and faster, and the verdict if there was a threshold.
pub fn diff(diff: &Diff) -> String {
    let (duration, number): (Format, Format) = (Cell::time, Cell::count);
    let totals =
        [&diff.duration, &diff.device].into_iter().filter(|c| c.before.or(c.after).is_some());
    let (totals_title, spans_title) = match diff.per_iteration {
        true => ("Totals for one iteration", "Layers"),
        false => ("Totals", SPANS_BY_DEVICE),
    };
    let mut page = Page::default();
    page.table(&table(totals_title, totals, duration), usize::MAX, true);
    for (title, changes, format, floor) in [
        (COMMANDS, &diff.commands, duration, 0),
        (spans_title, &diff.spans_device, duration, 0),
        ("Spans by host time", &diff.spans, duration, 0),
        ("Functions by self samples", &diff.functions, number, FEW_SAMPLES),
        ("Counters", &diff.counters, number, 0),
    ] {
        let moved = |change: &&Change| {
            change.status != Status::Same
                && change.before.max(change.after).is_none_or(|most| most >= floor)
        };
        let mut moved = table(title, changes.iter().filter(moved), format);
        moved.names_kernels = title == COMMANDS;
        if !moved.rows.is_empty() {
            page.table(&moved, 15, true);
        } else if !changes.is_empty() {
            page.closing([format!("{title}: no change beyond noise")]);
        }
    }
    page.closing(diff.warnings.iter().map(|text| format!("warning: {text}")));
    page.closing(verdict(diff));
    page.finish().trim_start_matches('\n').into()
}

type Format = fn(Option<u64>) -> Cell;

fn table<'a>(title: &str, changes: impl Iterator<Item = &'a Change>, format: Format) -> Table {
    let counted = if title == SPANS_BY_DEVICE { "commands" } else { "count" };
    let label = |change: &&Change| {
        let note = match change.before_count.zip(change.after_count) {
            Some((before, after)) if before != after => {
                format!("{counted} {} to {}", count(before), count(after))
            }
            _ => String::new(),
        };
        (change.name.clone(), note)
    };
    let status = |change: &&Change| match change.status {
        Status::New => "new",
        Status::Gone => "gone",
        Status::Slower if title == "Counters" => "more",
        Status::Faster if title == "Counters" => "fewer",
        Status::Slower => "slower",
        Status::Faster => "faster",
        Status::Same => "same",
        _ => "unmeasured",
    };
    let percent = |change: &&Change| {
        Cell(change.percent, change.percent.map_or("-".into(), |p| format!("{p:+.1}%")))
    };
    Table::of(title, changes, label)
        .column("before", |change| format(change.before))
        .column("after", |change| format(change.after))
        .column("change", percent)
        .column("", |change| Cell(Some(0.0), status(change).into()))
        .build()
}

fn verdict(diff: &Diff) -> Vec<String> {
    let Some(threshold) = diff.fail_above else { return Vec::new() };
    if !diff.failed {
        return vec![format!("passed: nothing that matters is over {threshold}% slower")];
    }
    let line = |change: &Change| {
        let [before, after] = [change.before, change.after].map(|ns| time(ns.unwrap_or(0)));
        format!(
            "regression: {} went from {before} to {after}, over the {threshold}% allowed",
            change.name
        )
    };
    diff.regressions().map(line).collect()
}
