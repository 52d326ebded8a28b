//! The tables of functions.

use std::cmp::Reverse;

use crosscut_analysis::{FunctionRow, Report, names};
use itertools::Itertools;

use super::{Cell, Table};

/// `line` is the one that has most of what the table is about.
fn label(row: &FunctionRow, line: Option<u32>) -> (String, String) {
    let place = row.file.as_ref().map(|file| names::file_line(file, line));
    let module = (!row.name.starts_with(&format!("{}+", row.module))).then(|| row.module.clone());
    (row.name.clone(), place.or(module).unwrap_or_default())
}

fn by_samples<'a>(
    report: &Report,
    title: &str,
    rows: impl Iterator<Item = &'a FunctionRow>,
) -> Table {
    let all = report.sampling.as_ref().map(|sampling| sampling.samples);
    let period_ns = report.sampling.as_ref().and_then(|sampling| sampling.period_ns);
    let amount = |samples: Option<u64>| match period_ns {
        Some(period_ns) => Cell::time(samples.map(|samples| samples.saturating_mul(period_ns))),
        None => Cell::count(samples),
    };
    let measure =
        report.sample_event.as_deref().filter(|_| period_ns.is_none()).unwrap_or("CPU time");
    Table::of(&format!("{title} by {measure}"), rows, |row| label(row, row.line))
        .column("self", |row| amount(row.self_samples))
        .column("share", |row| Cell::share(row.self_samples, all))
        .column("total", |row| amount(row.total_samples))
        .column("share", |row| Cell::share(row.total_samples, all))
        .build()
}

pub(super) fn by_self_samples(report: &Report) -> Table {
    by_samples(
        report,
        "Functions",
        report.functions.iter().filter(|row| row.self_samples > Some(0)),
    )
}

pub(super) fn by_total_samples(report: &Report) -> Table {
    let callers =
        report.functions.iter().filter(|row| row.is_own && row.total_samples > row.self_samples);
    by_samples(report, "Callers", callers.sorted_by_key(|row| Reverse(row.total_samples)))
}

pub(super) fn by_device_time(report: &Report, brief: bool) -> Table {
    let rows = (report.functions.iter())
        .filter(|row| row.is_own && row.device_ns > Some(0) && !(brief && row.only_delegates))
        .sorted_by_key(|row| (Reverse(row.device_ns), row.only_delegates));
    Table::of("Functions by device time", rows, |row| label(row, row.device_line))
        .column("device", |row| Cell::time(row.device_ns))
        .column("share", |row| Cell::share(row.device_ns, report.device_ns))
        .build()
}

pub(super) fn by_blocked_time(report: &Report) -> Table {
    let rows = report.functions.iter().filter(|row| row.is_own && row.held_up_ns > Some(0));
    let rows = rows.sorted_by_key(|row| Reverse(row.held_up_ns));
    Table::of("Functions by blocked time, without idle pools", rows, |row| {
        label(row, row.held_up_line)
    })
    .column("blocked", |row| Cell::time(row.held_up_ns))
    .build()
}

/// PyTorch's profiler puts a frame on the stack for each module that is called.
pub(super) fn modules_by_device_time(report: &Report) -> Table {
    let rows = report.functions.iter().filter(|row| row.device_ns > Some(0));
    let modules =
        rows.filter_map(|row| Some((row.name.strip_prefix("nn.Module: ")?, row.device_ns)));
    let modules = modules.sorted_by_key(|&(_, device_ns)| Reverse(device_ns));
    Table::of("Modules by device time", modules, |&(class, _)| (class.into(), String::new()))
        .column("device", |&(_, device_ns)| Cell::time(device_ns))
        .column("share", |&(_, device_ns)| Cell::share(device_ns, report.device_ns))
        .build()
}
