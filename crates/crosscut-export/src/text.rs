//! Reports for a terminal. Names from a trace cannot move the cursor or start a line.

mod callers;
mod diff;
mod page;
mod tree;

use crosscut_analysis::{Idle, Report, units::time};
use itertools::Itertools;

use self::page::Page;
pub use self::{callers::NameError, diff::diff, page::printable};
use crate::{Profile, call_tree::CallTree, clip, devices, overview, tables::tables};

/// How many rows of each table, or branches of a tree, are usually shown.
pub const USUAL_ROWS: usize = 25;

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
    top(report, USUAL_ROWS)
}

/// Every table, with this many of its costliest rows.
pub fn top(report: &Report, rows: usize) -> String {
    render(report, false, rows)
}

/// The heaviest `branches` of the call tree. `report` must be on the trace that `profile` is of.
pub fn tree(report: &Report, profile: &Profile, branches: usize) -> String {
    let mut page = opening(report);
    let tree = CallTree::top_down(profile);
    let title = format!("Call tree by {}", profile.measure());
    let whole = tree.node(tree.root).weight;
    page.table(&tree::table(&title, profile, &tree, whole, branches), usize::MAX, true);
    close_trees(page, report, std::slice::from_ref(profile))
}

/// Who calls the function, span or command `name`, and who calls those: one tree for each profile
/// that has it. `name` may be the end of a name, or a part that only one has.
///
/// # Errors
///
/// If no name fits, or several do.
pub fn callers(
    report: &Report,
    profiles: &[Profile],
    name: &str,
    branches: usize,
) -> Result<String, NameError> {
    let trees: Vec<_> = profiles.iter().map(CallTree::top_down).collect();
    let name = callers::resolve(&trees, name)?;
    let mut page = opening(report);
    for (profile, top_down) in profiles.iter().zip(&trees) {
        let title = format!("Callers by {}, innermost first", profile.measure());
        let whole = top_down.node(top_down.root).weight;
        for callee in callers::namesakes(top_down, name) {
            let tree = CallTree::callers_of(profile, callee);
            page.table(&tree::table(&title, profile, &tree, whole, branches), usize::MAX, true);
        }
    }
    Ok(close_trees(page, report, profiles))
}

fn opening(report: &Report) -> Page {
    let mut page = Page::default();
    page.fact("Program", &clip::cut(&printable(&overview::title(report)), 88));
    for (heading, fact) in overview::facts(report) {
        page.fact(heading, &fact);
    }
    page
}

fn close_trees(mut page: Page, report: &Report, profiles: &[Profile]) -> String {
    const PRUNED: &str = "system frames that only pass their time on are left out, and so are light branches; --top shows more";
    let cautions = overview::cautions(report).into_iter().map(|text| format!("warning: {text}"));
    let notes = profiles.iter().filter_map(Profile::remark).chain([PRUNED.into()]);
    page.closing(cautions.chain(notes.map(|note| format!("note: {note}"))));
    page.finish()
}

fn render(report: &Report, brief: bool, rows: usize) -> String {
    let mut page = opening(report);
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
        let text = if brief { clip::cut_end(text, 78) } else { text.into() };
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
