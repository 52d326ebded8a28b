//! The tables of what the run and its threads waited for.

use crosscut_analysis::{BlockedRow, PathKind, PathPart, Place, Reason, Report, names};
use foldhash::HashMap;
use itertools::Itertools;

use super::{Cell, Table};
use crate::origin::Origin;

/// Such as `solver.c:41`, or else the span.
fn line_or_span(place: &Place) -> Option<String> {
    let line = place.file.as_ref().map(|file| names::file_line(file, place.line));
    line.or_else(|| place.span.as_ref().map(|span| format!("span {span}")))
}

/// Such as `step, solver.c:41`.
pub(super) fn short_place(place: &Place) -> String {
    place
        .function
        .iter()
        .map(|name| names::short(name).into())
        .chain(line_or_span(place))
        .join(", ")
}

/// With `brief`, only the parts that take a hundredth of the path.
pub(super) fn critical_path(report: &Report, brief: bool) -> Table<'_> {
    let total_ns = report.critical_path.as_ref().map(|path| path.total_ns);
    let parts = report.critical_path.iter().flat_map(|path| &path.parts);
    let parts = parts.filter(|part| !brief || Some(part.time_ns.saturating_mul(100)) >= total_ns);
    let label = |part: &&PathPart| {
        let is_function = part.place.function.as_ref() == Some(&part.name);
        let place = match part.kind {
            PathKind::Command => None,
            _ if is_function => line_or_span(&part.place),
            _ => Some(short_place(&part.place)).filter(|place| !place.is_empty()),
        };
        (part.name.clone(), [part.doing.clone()].into_iter().chain(place).join("; "))
    };
    let functions: HashMap<_, _> =
        report.functions.iter().rev().map(|row| ((&row.name, &row.file), row)).collect();
    let origin = |part: &&PathPart| match part.kind {
        PathKind::Command => Some(Origin::DEVICE),
        _ => functions.get(&(&part.name, &part.place.file)).map(|row| Origin::of_function(row)),
    };
    Table::of("Critical path", parts, label)
        .linked(origin)
        .of_kernels()
        .column("time", |part| Cell::time(part.time_ns))
        .column("share", |part| Cell::share(Some(part.time_ns), total_ns))
        .column("max gain", |part| Cell::time(part.gain_ns))
        .build()
}

/// With `brief`, only waits for something other than the device that take a tenth of the run.
pub(super) fn blocked(report: &Report, brief: bool) -> Table<'_> {
    let (pools, own): (Vec<_>, Vec<_>) = report.blocked.iter().partition(|row| row.idle_pool);
    let is_notable = |row: &BlockedRow| {
        row.reason != Reason::Device && Some(row.time_ns.saturating_mul(10)) >= report.duration_ns
    };
    let own = own.into_iter().filter(|row| !brief || is_notable(row));
    let mut rows: Vec<_> =
        own.map(|row| ((row.describe(), short_place(&row.place)), row.time_ns)).collect();
    if let Some(pools_ns) =
        pools.iter().map(|row| row.time_ns).reduce(u64::saturating_add).filter(|_| !brief)
    {
        rows.push((("idle pools, waiting for work".into(), String::new()), pools_ns));
    }
    Table::of("Where threads were blocked", rows, |(label, _)| label.clone())
        .column("blocked", |&(_, time_ns)| Cell::time(time_ns))
        .build()
}
