//! The tables of functions and their libraries.

use std::cmp::Reverse;

use crosscut_analysis::{FunctionRow, Report, names};
use itertools::Itertools;

use super::{Cell, Table};
use crate::origin::Origin;

/// `line` is the one that has most of what the table is about.
fn label(row: &FunctionRow, line: Option<u32>) -> (String, String) {
    let place = row.file.as_ref().map(|file| names::file_line(file, line));
    let module = (!row.name.starts_with(&format!("{}+", row.module))).then(|| row.module.clone());
    (row.name.clone(), place.or(module).unwrap_or_default())
}

/// What the samples measure.
fn measure(report: &Report) -> &str {
    let is_time = report.sampling.as_ref().is_some_and(|sampling| sampling.period_ns.is_some());
    report.sample_event.as_deref().filter(|_| !is_time).unwrap_or("CPU time")
}

fn share_of_samples(report: &Report, samples: Option<u64>) -> Cell {
    Cell::share(samples, report.sampling.as_ref().map(|sampling| sampling.samples))
}

fn by_samples<'a>(
    report: &Report,
    title: &str,
    rows: impl Iterator<Item = &'a FunctionRow>,
) -> Table<'a> {
    Table::of(title, rows, |row| label(row, row.line))
        .linked(|row| Some(Origin::of_function(row)))
        .column("self", |row| Cell::samples(report, row.self_samples))
        .column("share", |row| share_of_samples(report, row.self_samples))
        .column("total", |row| Cell::samples(report, row.total_samples))
        .column("share", |row| share_of_samples(report, row.total_samples))
        .build()
}

pub(super) fn by_self_samples(report: &Report) -> Table<'_> {
    let rows = report.functions.iter().filter(|row| row.self_samples > Some(0));
    by_samples(report, &format!("Functions by {}", measure(report)), rows)
}

pub(super) fn by_total_samples(report: &Report) -> Table<'_> {
    let rows = report.functions.iter().filter(|row| row.is_own && row.total_samples > Some(0));
    let rows = rows.sorted_by_key(|row| Reverse(row.total_samples));
    by_samples(report, &format!("Your functions by inclusive {}", measure(report)), rows)
}

pub(super) fn libraries(report: &Report) -> Table<'_> {
    Table::of("Libraries", &report.libraries, |row| (row.name.clone(), String::new()))
        .column("self", |row| Cell::samples(report, row.self_samples))
        .column("share", |row| share_of_samples(report, row.self_samples))
        .column("total", |row| Cell::samples(report, row.total_samples))
        .column("device", |row| Cell::time(row.device_ns))
        .build()
}

pub(super) fn by_device_time(report: &Report, brief: bool) -> Table<'_> {
    let rows = (report.functions.iter())
        .filter(|row| row.is_own && row.device_ns > Some(0) && !(brief && row.only_delegates))
        .sorted_by_key(|row| (Reverse(row.device_ns), row.only_delegates));
    Table::of("Functions by device time", rows, |row| label(row, row.device_line))
        .linked(|row| Some(Origin::of_function(row)))
        .column("device", |row| Cell::time(row.device_ns))
        .column("share", |row| Cell::share(row.device_ns, report.device_ns))
        .build()
}

pub(super) fn by_blocked_time(report: &Report) -> Table<'_> {
    let rows = report.functions.iter().filter(|row| row.is_own && row.held_up_ns > Some(0));
    let rows = rows.sorted_by_key(|row| Reverse(row.held_up_ns));
    Table::of("Functions by blocked time, without idle pools", rows, |row| {
        label(row, row.held_up_line)
    })
    .linked(|row| Some(Origin::of_function(row)))
    .column("blocked", |row| Cell::time(row.held_up_ns))
    .build()
}

/// PyTorch's profiler puts a frame on the stack for each module that is called.
pub(super) fn modules_by_device_time(report: &Report) -> Table<'_> {
    let rows = report.functions.iter().filter(|row| row.device_ns > Some(0));
    let modules =
        rows.filter_map(|row| Some((row.name.strip_prefix("nn.Module: ")?, row.device_ns)));
    let modules = modules.sorted_by_key(|&(_, device_ns)| Reverse(device_ns));
    Table::of("Modules by device time", modules, |&(class, _)| (class.into(), String::new()))
        .column("device", |&(_, device_ns)| Cell::time(device_ns))
        .column("share", |&(_, device_ns)| Cell::share(device_ns, report.device_ns))
        .build()
}
