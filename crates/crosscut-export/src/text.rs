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
    let mut page = Page::default();
    page.fact("Program", &page::cut(&printable(&overview::title(report)), 88));
    for (heading, fact) in overview::facts(report) {
        page.fact(heading, &fact);
    }
    // The lines on ranks already sum their devices up.
    if !(brief && report.ranks.is_some()) {
        write_devices(&mut page, report, brief);
    }
    write_findings(&mut page, report, brief);
    for table in tables(report, brief) {
        page.table(&table, if brief { 5 } else { 25 }, !brief);
    }
    let cautions = overview::cautions(report);
    let notes = if brief { Vec::new() } else { overview::notes(report) };
    let notes = notes.into_iter().map(|note| format!("note: {note}"));
    page.closing(cautions.iter().map(|text| format!("warning: {text}")).chain(notes));
    page.finish()
}

fn write_findings(page: &mut Page, report: &Report, brief: bool) {
    if !report.findings.is_empty() {
        page.blank();
    } else if report.device_ns > Some(0) && report.capabilities.host_calls {
        page.fact("Findings", "none");
    }
    for (index, finding) in report.findings.iter().enumerate() {
        let heading = format!("{:>9}  {}", time(finding.cost_ns), finding.id);
        if brief && index >= 3 {
            page.line(&format!("{heading}{}", finding.place));
        } else {
            page.line(&heading);
            page.paragraph(&finding.message);
            page.paragraph(&format!("Cure: {}", finding.cure));
        }
    }
}

fn write_devices(page: &mut Page, report: &Report, brief: bool) {
    let limit = if brief { 2 } else { 16 };
    let busiest = report.devices.iter().sorted_by_key(|device| std::cmp::Reverse(device.busy_ns));
    for device in busiest.take(limit) {
        page.fact("Device", &overview::device_name(report, device));
        page.fact("", &overview::device_use(report, device));
        if let Some(idle) = overview::idle_to_explain(report, device) {
            page.fact("", &format!("idle {}, while the host was", time(idle.total_ns)));
            let shown =
                idle.parts.iter().filter(|part| !brief || part.time_ns >= idle.total_ns / 20);
            for part in shown {
                page.fact(
                    "",
                    &format!(
                        "{:>9}  {}",
                        time(part.time_ns),
                        overview::idle_cause(report, idle, part)
                    ),
                );
            }
        }
    }
    if let Some(more) = report.devices.len().checked_sub(limit).filter(|&more| more > 0) {
        page.fact("", &format!("and {more} more; `crosscut report --json` has them all"));
    }
}
