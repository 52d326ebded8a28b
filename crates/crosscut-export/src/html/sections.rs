//! The parts of the page that need no script.

use crosscut_analysis::{
    DeviceRow, Report,
    units::{count, percent, time},
};
use crosscut_trace::Activity;
use itertools::Itertools;
use maud::{Markup, html};

use super::colour::{Colour, KEY};
use crate::{devices, overview};

/// Past this many devices, the table of ranks says it better.
const DEVICE_LIMIT: usize = 8;

/// What stays in view: the links, which the script adds, and the key to the colours.
pub(super) fn top_bar() -> Markup {
    html! {
        div #top-bar {
            nav aria-label="Sections" { a.brand href="#" { "Crosscut" } }
            ul.legend.key aria-label="Key to the colours" {
                @for (colour, meaning) in KEY { li { i class=(colour.class()) {} (meaning) } }
            }
        }
    }
}

pub(super) fn header(report: &Report) -> Markup {
    let commands: u64 = report.commands.iter().map(|row| row.count).sum();
    let busiest_ns = report.devices.iter().filter_map(|device| device.busy_ns).max();
    let busy = busiest_ns.zip(report.duration_ns).map(|(busy, all)| percent(busy, all.max(busy)));
    let figures = [
        ("Wall time", report.duration_ns.map(time)),
        (if report.devices.len() > 1 { "Busiest device" } else { "Device busy" }, busy),
        ("Device time", report.device_ns.map(time)),
        ("CPU time", report.sampling.as_ref().and_then(|sampling| sampling.cpu_ns).map(time)),
        ("Commands", (commands > 0).then(|| count(commands))),
        ("Layers", report.layers.as_ref().map(|layers| count(layers.count))),
    ];
    html! {
        header {
            h1 { (overview::title(report)) }
            dl.figures {
                @for (name, value) in figures {
                    @if let Some(value) = value { div { dt { (name) } dd { (value) } } }
                }
            }
            p.facts { @for (heading, fact) in overview::facts(report) { span { b { (heading) } " " (fact) } } }
            @for caution in overview::cautions(report) { p.caution { (caution) } }
        }
    }
}

pub(super) fn findings(report: &Report) -> Markup {
    html! {
        @if !report.commands.is_empty() || !report.findings.is_empty() {
            section #findings data-link="Findings" {
                h2 { "Findings" }
                @if report.findings.is_empty() {
                    p.quiet { (devices::no_findings(report).as_deref().unwrap_or("None of the usual problems was found.")) }
                }
                @for finding in &report.findings {
                    article.finding {
                        p.cost {
                            (time(finding.cost_ns))
                            @if let Some(all_ns) = report.duration_ns {
                                small { (percent(finding.cost_ns, all_ns)) " of the run" }
                            }
                        }
                        div {
                            h3 { (finding.id) }
                            p { (finding.message) }
                            p.quiet { (finding.cure) }
                            button hidden { "Show on the timeline" }
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn devices(report: &Report) -> Markup {
    let busiest = report.devices.iter().sorted_by_key(|device| std::cmp::Reverse(device.busy_ns));
    html! {
        @for device in busiest.take(DEVICE_LIMIT) {
            section.usage data-link="Devices" {
                h2 { (devices::device_name(report, device)) small { (devices::device_use(report, device)) } }
                (idle_split(report, device))
                @if let Some(steady) = devices::steady_state(report, device) { p.quiet { "Steady state: " (steady) "." } }
            }
        }
        @if report.devices.len() > DEVICE_LIMIT {
            p.quiet { "These are the busiest of " (report.devices.len()) " devices." }
        }
    }
}

fn idle_split(report: &Report, device: &DeviceRow) -> Markup {
    let (Some(busy_ns), Some(idle)) = (device.busy_ns, &device.idle) else { return html! {} };
    let idle_parts = devices::idle_lines(report, idle).into_iter().map(|line| {
        let colour = match line.activity {
            Some(Activity::Blocked) => Colour::Waiting,
            Some(Activity::Preempted) => Colour::Preempted,
            _ => Colour::of_cause(line.cause),
        };
        (colour.class(), line.time_ns, format!("idle, host {}", line.text))
    });
    let busy = (Colour::Kernel.class(), busy_ns, "busy".into());
    let parts: Vec<_> = [busy].into_iter().chain(idle_parts).collect();
    html! {
        div.split {
            @for (colour, ns, what) in &parts { i class=(colour) style={ "flex:" (ns) } title=(what) {} }
        }
        ul.legend { @for (colour, ns, what) in &parts { li { i class=(colour) {} b { (time(*ns)) } " " (what) } } }
    }
}

pub(super) fn notes(report: &Report) -> Markup {
    html! {
        footer {
            @for warning in report.warnings.iter().filter(|warning| warning.is_routine) {
                p { "Note: " (warning.text) "." }
            }
            p { "Made by Crosscut " (env!("CARGO_PKG_VERSION")) " at the verbosity " (report.verbosity) "." }
        }
    }
}
