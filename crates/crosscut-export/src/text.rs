//! Reports for a terminal. Names from a trace cannot move the cursor or start a line.

mod diff;
mod page;

use crosscut_analysis::{Report, units::time};
use itertools::Itertools;

use self::page::Page;
pub use self::{diff::diff, page::printable};
use crate::{overview, tables::tables};

/// What matters most, on one screen.
pub fn summary(report: &Report) -> String {
    render(report, true)
}

/// Every table, with its 25 costliest rows.
pub fn report(report: &Report) -> String {
    render(report, false)
}

fn render(report: &Report, brief: bool) -> String {
    let (rows, devices) = if brief { (5, 2) } else { (25, 16) };
    let mut page = Page::default();
    page.fact("Program", &page::cut(&printable(&overview::title(report)), 88));
    for (heading, fact) in overview::facts(report) {
        page.fact(heading, &fact);
    }
    // The lines on ranks already sum their devices up.
    if !(brief && report.ranks.is_some()) {
        write_devices(&mut page, report, devices);
    }
    if !report.findings.is_empty() {
        page.blank();
    }
    for finding in &report.findings {
        page.line(&format!("{:>9}  {}", time(finding.cost_ns), finding.id));
        page.paragraph(&finding.message);
        page.paragraph(&format!("Cure: {}", finding.cure));
    }
    for table in tables(report, brief) {
        page.table(&table, rows, !brief);
    }
    let cautions = overview::cautions(report);
    let notes = report.warnings.iter().filter(|warning| warning.is_routine && !brief);
    let notes = notes
        .filter(|note| !cautions.iter().any(|caution| caution.ends_with(last_clause(&note.text))));
    let notes: Vec<_> = notes.map(|note| format!("note: {}", note.text)).collect();
    page.closing(cautions.iter().map(|text| format!("warning: {text}")).chain(notes));
    page.finish()
}

/// The cause that a note gives, by which it is known to repeat a warning.
fn last_clause(text: &str) -> &str {
    text.split_once(": ").map_or(text, |(_, cause)| cause)
}

fn write_devices(page: &mut Page, report: &Report, limit: usize) {
    let busiest = report.devices.iter().sorted_by_key(|device| std::cmp::Reverse(device.busy_ns));
    for device in busiest.take(limit) {
        page.fact("Device", &overview::device_name(report, device));
        page.fact("", &overview::device_use(report, device));
        if let Some(idle) =
            device.idle.as_ref().filter(|idle| idle.total_ns > 0 && device.commands > 0)
        {
            let parts = idle.parts.iter().filter(|part| part.time_ns >= idle.total_ns / 100);
            let parts =
                parts.map(|part| format!("{} {}", time(part.time_ns), part.cause.describe()));
            page.paragraph(&format!(
                "idle {}, the host being: {}",
                time(idle.total_ns),
                parts.format("; ")
            ));
        }
    }
    if let Some(more) = report.devices.len().checked_sub(limit).filter(|&more| more > 0) {
        page.fact("", &format!("and {more} more; `crosscut report --json` has them all"));
    }
}
