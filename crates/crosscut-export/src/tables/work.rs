//! The tables of commands, calls, spans, layers and ranks.

use crosscut_analysis::{
    CallRow, CommandClass, CommandRow, Distribution, Idle, LayerGroup, Layers, Report, Share,
    SpanRow, Spread, names, units,
};
use itertools::Itertools;

use super::{Cell, Table, table::Builder, waiting::short_place};
use crate::{devices, origin::Origin};

fn percentiles<'a, T>(
    table: Builder<'a, T>,
    brief: bool,
    of: impl Fn(&T) -> Distribution,
) -> Builder<'a, T> {
    (table.column("median", |row| Cell::time(of(row).median_ns)).stop_if(brief))
        .column("min", |row| Cell::time(of(row).min_ns))
        .column("p99", |row| Cell::time(of(row).p99_ns))
        .column("max", |row| Cell::time(of(row).max_ns))
}

fn tallies<const N: usize>(counts: [(u64, &str); N]) -> String {
    let counts = counts.into_iter().filter(|&(number, _)| number > 0);
    counts.map(|(number, what)| format!("{} {what}", units::count(number))).join(", ")
}

fn plain(name: &str) -> (String, String) {
    (name.into(), String::new())
}

pub(super) fn commands(report: &Report, brief: bool) -> Table<'_> {
    let all_ns = report.commands.iter().filter_map(|row| row.device_ns).reduce(u64::saturating_add);
    let label = |row: &&CommandRow| {
        let class = (row.class == CommandClass::Communication).then(|| "communication".into());
        let problems = tallies([(row.failed, "failed"), (row.untimed, "untimed")]);
        (
            row.name.clone(),
            class.into_iter().chain([problems]).filter(|it| !it.is_empty()).join(", "),
        )
    };
    let table = Table::of("Commands", &report.commands, label)
        .linked(|_| Some(Origin::DEVICE))
        .of_kernels()
        .column("device", |row| Cell::time(row.device_ns))
        .column("share", |row| Cell::share(row.device_ns, all_ns))
        .column("count", |row| Cell::count(row.count))
        .column("max gain", |row| Cell::time(row.gain_ns));
    percentiles(table, brief, |row| row.distribution).build()
}

pub(super) fn launch_sizes(report: &Report) -> Table<'_> {
    let all_ns = report.commands.iter().filter_map(|row| row.device_ns).reduce(u64::saturating_add);
    let rows =
        report.commands.iter().flat_map(|row| row.sizes.iter().map(|size| (&row.name, size)));
    let rows = rows.sorted_by_key(|(_, size)| std::cmp::Reverse(size.device_ns));
    Table::of("Commands by launch size", rows, |&(name, size)| (name.clone(), size.size.clone()))
        .of_kernels()
        .column("device", |(_, size)| Cell::time(size.device_ns))
        .column("share", |(_, size)| Cell::share(Some(size.device_ns), all_ns))
        .column("count", |(_, size)| Cell::count(size.count))
        .column("mean", |(_, size)| Cell::time(size.device_ns.checked_div(size.count)))
        .build()
}

pub(super) fn stages(report: &Report) -> Table<'_> {
    let mean = |row: &CommandRow, ns: Option<u64>| {
        Cell::time(ns.and_then(|ns| ns.checked_div(row.count - row.failed - row.untimed)))
    };
    let speed = |row: &&CommandRow| match row.bytes.zip(row.device_ns) {
        Some((bytes, ns)) => {
            Cell(Some(bytes as f64 / ns.max(1) as f64), units::bandwidth(bytes, ns))
        }
        None => Cell::count(None),
    };
    Table::of("Stages of the mean command", &report.commands, |row| plain(&row.name))
        .of_kernels()
        .column("enqueue", |row| {
            Cell::time(row.measured_enqueue_ns.and_then(|ns| ns.checked_div(row.count)))
        })
        .column("queued", |row| mean(row, row.queued_ns))
        .column("submitted", |row| mean(row, row.submitted_ns))
        .column("running", |row| mean(row, row.device_ns))
        .column("bytes", |row| {
            Cell::bytes(
                row.bytes.and_then(|all| all.checked_div(row.count - row.failed - row.untimed)),
            )
        })
        .column("speed", speed)
        .build()
}

pub(super) fn calls(report: &Report) -> Table<'_> {
    let label = |row: &&CallRow| (row.name.clone(), short_place(&row.place));
    let table = Table::of("Calls of the device API", &report.calls, label)
        .column("host", |row| Cell::time(row.total_ns))
        .column("count", |row| Cell::count(row.count))
        .column("bytes", |row| Cell::bytes(row.bytes));
    percentiles(table, false, |row| row.distribution).build()
}

pub(super) fn spans(report: &Report, brief: bool) -> Table<'_> {
    let mut table = Table::of("Spans", &report.spans, |row| {
        let notes =
            [row.domain.clone().unwrap_or_default(), tallies([(row.unfinished, "unfinished")])];
        (row.name.clone(), notes.iter().filter(|note| !note.is_empty()).join(", "))
    })
    .linked(|_| Some(Origin::SPAN))
    .column("host", |row| Cell::time(row.total_ns))
    .column("self", |row| Cell::time(row.self_ns))
    .column("count", |row| Cell::count(row.count))
    .column("device", |row| Cell::time(row.device_ns))
    .column("share", |row| Cell::share(row.device_ns, report.device_ns));
    for name in report.spans.iter().flat_map(|row| row.counters.keys()).unique() {
        table = table
            .column(name, |row| Cell::counter(name, row.counters.get(name).copied().flatten()));
    }
    percentiles(table.stop_if(brief), brief, |row| row.distribution).build()
}

pub(super) fn layers<'a>(report: &'a Report, layers: &Layers) -> [Table<'a>; 3] {
    let mean = |ns: Option<u64>| {
        Cell::time(ns.zip(layers.iterations).and_then(|(ns, n)| ns.checked_div(n)))
    };
    let label =
        |row: &&SpanRow| (row.name.clone(), row.layer_type.iter().chain(&row.precision).join(", "));
    let each = Table::of("Layers", &report.spans, label)
        .column("average", |row| mean(row.device_ns))
        .column("share", |row| Cell::share(row.device_ns, layers.device_ns))
        .column("median", |row| Cell::time(row.distribution.median_ns))
        .column("total", |row| Cell::time(row.device_ns));
    let grouped = |title, groups: &[LayerGroup]| {
        Table::of(title, groups, |group| plain(group.name.as_deref().unwrap_or("(not known)")))
            .column("average", |group| mean(group.device_ns))
            .column("share", |group| Cell::share(group.device_ns, layers.device_ns))
            .column("layers", |group| Cell::count(group.count))
            .build()
    };
    [
        each.build(),
        grouped("Layer types", &layers.by_type),
        grouped("Precisions", &layers.by_precision),
    ]
}

/// Two splits of the same time, so each has a table.
pub(super) fn idle(report: &Report) -> [Table<'_>; 2] {
    [
        idle_by(report, "Your innermost function while the device idled", |idle| &idle.functions),
        idle_by(report, "The innermost span while the device idled", |idle| &idle.spans),
    ]
}

fn idle_by<'a>(report: &'a Report, title: &str, shares: fn(&Idle) -> &Vec<Share>) -> Table<'a> {
    let mut rows = Vec::new();
    for device in report.devices.iter().filter(|device| device.commands > 0) {
        let Some(idle) = &device.idle else { continue };
        let whose = (report.devices.len() > 1).then(|| devices::device_name(report, device));
        for share in shares(idle) {
            let place = share.file.as_ref().map(|file| names::file_line(file, share.first_line));
            let note = place.iter().chain(&whose).join(", ");
            rows.push((share, note, idle.total_ns));
        }
    }
    rows.sort_by_key(|(share, ..)| std::cmp::Reverse(share.time_ns));
    Table::of(title, rows, |(share, note, _)| (share.name.clone(), note.clone()))
        .column("idle", |(share, ..)| Cell::time(share.time_ns))
        .column("share", |&(share, _, idle_ns)| Cell::share(Some(share.time_ns), Some(idle_ns)))
        .build()
}

pub(super) fn across_ranks(report: &Report) -> Table<'_> {
    const COUNTER: &str = "counter";
    let commands = report.commands.iter().map(|row| (&row.name, "command", row.across_ranks));
    let spans = report.spans.iter().map(|row| (&row.name, "span", row.across_ranks));
    let counters = report.counters.iter().map(|row| (&row.name, COUNTER, row.across_ranks));
    let rows = commands.chain(spans).chain(counters);
    let rows = rows.filter_map(|(name, kind, spread)| Some((name, kind, spread?)));
    let unevenness = |spread: &Spread| spread.max - spread.mean;
    let rows = rows.sorted_by_key(|(_, kind, spread)| {
        (*kind != COUNTER, std::cmp::Reverse(unevenness(spread)))
    });
    let amount = |field: fn(&Spread) -> u64| {
        move |(name, kind, spread): &(&String, &str, Spread)| match *kind {
            COUNTER => Cell::counter(name, field(spread)),
            _ => Cell::time(field(spread)),
        }
    };
    Table::of("Across ranks", rows, |&(name, kind, _)| (name.clone(), kind.into()))
        .of_kernels()
        .column("min", amount(|spread| spread.min))
        .column("mean", amount(|spread| spread.mean))
        .column("max", amount(|spread| spread.max))
        .column("on rank", |(.., spread)| Cell::count(u64::from(spread.max_rank)))
        .build()
}

pub(super) fn ranks(report: &Report) -> Table<'_> {
    let each = report.ranks.iter().flat_map(|ranks| &ranks.each);
    Table::of("Ranks", each, |row| (format!("rank {}", row.rank), row.host.clone()))
        .column("lifetime", |row| Cell::time(row.duration_ns))
        .column("device", |row| Cell::time(row.busy_ns))
        .column("CPU", |row| Cell::time(row.cpu_ns))
        .column("in MPI", |row| Cell::time(row.mpi_ns))
        .build()
}
