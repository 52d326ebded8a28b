//! Reports for a terminal. Names from a trace cannot move the cursor or start a line.

mod diff;
mod page;

use crosscut_analysis::{Idle, Report, units::time};
use itertools::Itertools;

use self::page::Page;
pub use self::{diff::diff, page::printable};
use crate::{devices, overview, tables::tables};

const SCREEN_LINES: usize = 40;
/// How many rows a summary's tables have: the first of these with which it fits the screen.
const SUMMARY_ROWS: [usize; 4] = [5, 4, 3, 2];
/// How many they have if it does not fit anyway.
const OVERFLOWING_ROWS: usize = 3;

/// What matters most, on one screen.
pub fn summary(report: &Report) -> String {
    let mut attempts = SUMMARY_ROWS.into_iter().map(|rows| render(report, true, rows));
    let fitting = attempts.find(|text| text.lines().count() <= SCREEN_LINES);
    fitting.unwrap_or_else(|| render(report, true, OVERFLOWING_ROWS))
}

/// Every table, with its 25 costliest rows.
pub fn report(report: &Report) -> String {
    render(report, false, 25)
}

fn render(report: &Report, brief: bool, rows: usize) -> String {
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
        page.table(&table, rows, !brief);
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
    } else if let Some(lead) = devices::no_findings(report) {
        page.blank();
        page.paragraph(&lead);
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
        page.fact("Device", &devices::device_name(report, device));
        page.fact("", &devices::device_use(report, device));
        if let Some(steady) = devices::steady_state(report, device) {
            page.fact("", &steady);
        }
        if let Some(idle) = devices::idle_to_explain(report, device) {
            write_idle(page, report, idle, brief);
        }
    }
    if let Some(more) = report.devices.len().checked_sub(limit).filter(|&more| more > 0) {
        page.fact("", &format!("and {more} more; `crosscut report --json` has them all"));
    }
}

/// With `brief`, the causes that are under a twentieth share one line.
fn write_idle(page: &mut Page, report: &Report, idle: &Idle, brief: bool) {
    page.fact("", &format!("idle {}, while the host was", time(idle.total_ns)));
    let mut write = |time_ns, text: &str| {
        let text = if brief { page::cut_end(text, 78) } else { text.into() };
        page.fact("", &format!("{:>9}  {text}", time(time_ns)));
    };
    let lines = devices::idle_lines(report, idle);
    let shown =
        lines.iter().take_while(|line| !brief || line.time_ns >= idle.total_ns / 20).count();
    let shown = if shown + 1 == lines.len() { lines.len() } else { shown };
    lines[..shown].iter().for_each(|line| write(line.time_ns, &line.text));
    if let Some(rest_ns) =
        lines[shown..].iter().map(|line| line.time_ns).reduce(u64::saturating_add)
    {
        write(rest_ns, &format!("doing {} other things", lines.len() - shown));
    }
}
