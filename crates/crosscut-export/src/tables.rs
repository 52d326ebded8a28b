//! A report as tables, which the text and the page both lay out.

mod code;
mod system;
mod table;
mod waiting;
mod work;

use crosscut_analysis::Report;

pub(crate) use self::table::{Cell, Row, Table};

/// The tables that have rows. `brief` leaves out what a one-screen summary has no room for.
pub(crate) fn tables(report: &Report, brief: bool) -> Vec<Table<'_>> {
    let mut tables = vec![waiting::critical_path(report, brief), work::commands(report, brief)];
    if !brief {
        tables.extend([work::launch_sizes(report), work::stages(report), work::calls(report)]);
    }
    match &report.layers {
        Some(layers) => tables.extend(work::layers(report, layers)),
        None => tables.push(work::spans(report, brief)),
    }
    tables.push(code::modules_by_device_time(report));
    tables.extend([code::by_device_time(report, brief), code::by_self_samples(report)]);
    if !brief {
        tables.extend([code::by_total_samples(report), code::libraries(report)]);
    }
    // Beside a device, a summary has its idle causes instead.
    tables.extend((!brief || report.commands.is_empty()).then(|| waiting::blocked(report, brief)));
    if !brief {
        tables.push(code::by_blocked_time(report));
        tables.extend([system::threads(report), system::processes(report), system::queues(report)]);
        tables.extend(work::idle(report));
        tables.extend([work::across_ranks(report), work::ranks(report)]);
    }
    tables.retain(|table| !table.rows.is_empty() && !table.headings.is_empty());
    tables
}
