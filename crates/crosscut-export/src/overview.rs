//! The sentences that open a report, in text and on the page.

use crosscut_analysis::{
    CommandClass, CounterRow, Layers, Ratio, Report, Speedup, SpeedupKind, Spread,
    units::{self, count, counted, percent, time},
};
use crosscut_trace::{Lost, Notice};
use itertools::Itertools;

/// The program with its arguments, or what stands for it.
pub(crate) fn title(report: &Report) -> String {
    match (report.command.join(" "), report.processes.first()) {
        (command, _) if !command.is_empty() => command,
        _ if report.capabilities.per_iteration => "imported profile".into(),
        (_, process) => process.map_or("trace", |process| &process.name).into(),
    }
}

/// Headings with their facts, apart from those of devices.
pub(crate) fn facts(report: &Report) -> Vec<(&'static str, String)> {
    let mut facts = Vec::new();
    facts.extend(report.narrowed.clone().map(|part| ("Only", part)));
    facts.extend(report.duration_ns.map(|ns| ("Wall", time(ns) + &ending(report))));
    facts.extend(what_if(report).map(|text| ("What if", text)));
    if report.capabilities.host_calls || report.sampling.is_some() {
        facts.push(("CPU", sampling(report)));
    }
    facts.extend(report.layers.as_ref().map(|layers| ("Network", network(layers))));
    if report.capabilities.per_iteration {
        facts.extend(per_iteration(report).map(|text| ("Times", text)));
    }
    facts.extend(classes(report).map(|text| ("Commands", text)));
    if let Some(ranks) = &report.ranks {
        let spreads = [
            ("lifetime", ranks.duration_ns),
            ("device busy", ranks.busy_ns),
            ("CPU outside MPI", ranks.cpu_ns),
            ("CPU in MPI", ranks.mpi_ns),
        ];
        let line = |(name, spread): (_, Option<Spread>)| {
            let Spread { min, mean, max, max_rank, .. } = spread.filter(|spread| spread.max > 0)?;
            let [min, mean, max] = [min, mean, max].map(time);
            Some(("Ranks", format!("{name}: min {min}, mean {mean}, max {max} (rank {max_rank})")))
        };
        facts.extend(spreads.into_iter().filter_map(line));
    }
    let counted = report.counters.iter().filter_map(counter).join(", ");
    let ratios = report.ratios.iter().map(ratio).join(", ");
    facts.extend(
        [counted, ratios]
            .into_iter()
            .filter(|text| !text.is_empty())
            .map(|text| ("Counters", text)),
    );
    facts
}

fn ending(report: &Report) -> String {
    let exit = match report.exit.map(|exit| (exit.code, exit.signal)) {
        Some((Some(code), _)) => format!(", exit status {code}"),
        Some((_, Some(signal))) => format!(", killed by signal {signal}"),
        _ => String::new(),
    };
    match (&report.ranks, report.processes.len()) {
        (Some(ranks), _) => format!("{exit}, {} ranks", ranks.each.len()),
        (_, 0 | 1) => exit,
        (_, processes) => format!("{exit}, {processes} processes"),
    }
}

fn what_if(report: &Report) -> Option<String> {
    let (prediction, was_ns) = report.what_if.as_ref().zip(report.duration_ns)?;
    let change = |Speedup { name, kind, factor, .. }: &Speedup| {
        let kind = match kind {
            SpeedupKind::Command => "command",
            SpeedupKind::Span => "span",
            SpeedupKind::Function => "function",
            _ => "call",
        };
        match factor.is_finite() {
            true => format!("{kind} {name} were {factor} times as fast"),
            false => format!("{kind} {name} took no time"),
        }
    };
    let difference_ns = prediction.duration_ns.abs_diff(was_ns);
    let direction = if prediction.duration_ns > was_ns { "more" } else { "less" };
    Some(format!(
        "{}: {}, which is {} ({}) {direction}",
        prediction.speedups.iter().map(change).join(" and "),
        time(prediction.duration_ns),
        time(difference_ns),
        percent(difference_ns, was_ns),
    ))
}

fn sampling(report: &Report) -> String {
    let (Some(sampling), Some(event)) = (&report.sampling, &report.sample_event) else {
        return "not sampled".into();
    };
    let amount = match sampling.cpu_ns {
        Some(cpu_ns) => format!("{} sampled on {event}", time(cpu_ns)),
        None => format!("{} {event} sampled", count(sampling.samples)),
    };
    let rate = sampling.rate_hz.map_or_else(String::new, |hz| format!(" at {} Hz", count(hz)));
    let reach = if sampling.includes_kernel { "" } else { ", user space only" };
    format!("{amount} by {}{rate}{reach}", sampling.sampler)
}

/// Says which of a benchmark's figures are for one iteration, and which for all of them.
fn per_iteration(report: &Report) -> impl Iterator<Item = String> {
    let has_layer_times = report.layers.as_ref().is_some_and(|it| it.device_ns.is_some());
    let lines = [
        (
            has_layer_times,
            "a layer's average and median are for one iteration; its total is for all",
        ),
        (
            !report.commands.is_empty(),
            "a command's median, min, p99, max and stages are for one iteration; the rest are for all",
        ),
    ];
    lines.into_iter().filter(|&(applies, _)| applies).map(|(_, line)| line.into())
}

/// A device that waits for its peers looks busy, so where there is communication it is set apart.
fn classes(report: &Report) -> Option<String> {
    let time_of = |class| {
        let alike = report.commands.iter().filter(|row| row.class == class);
        alike.filter_map(|row| row.device_ns).reduce(u64::saturating_add)
    };
    time_of(CommandClass::Communication)?;
    let classes = [
        (CommandClass::Kernel, "computing"),
        (CommandClass::Communication, "communicating"),
        (CommandClass::Transfer, "copying and filling"),
    ];
    let part = |(class, doing)| Some(format!("{} {doing}", time(time_of(class)?)));
    Some(classes.into_iter().filter_map(part).join(", "))
}

fn network(layers: &Layers) -> String {
    let mut text = counted(layers.count, "layer");
    let Some(total_ns) = layers.device_ns else { return text + ", with no times" };
    if let Some(iterations) = layers.iterations.filter(|&iterations| iterations > 0) {
        text += &format!(
            ", {} of {} each",
            counted(iterations, "iteration"),
            time(total_ns / iterations)
        );
    }
    if let Some(reformat_ns) = layers.reformat_ns {
        text += &format!(", {} in reformats", percent(reformat_ns, total_ns));
    }
    text
}

fn counter(row: &CounterRow) -> Option<String> {
    Some(format!(
        "{}{} {}",
        if row.estimated { "about " } else { "" },
        units::counter(&row.name, row.total?),
        row.name
    ))
}

fn ratio(&Ratio { name, value, .. }: &Ratio) -> String {
    if name.ends_with("rate") {
        format!("{:.2}% {name}", 100.0 * value)
    } else {
        format!("{value:.2} {name}")
    }
}

pub(crate) fn lost(lost: Lost) -> Option<String> {
    let kinds = [(lost.samples, "sample"), (lost.commands, "command"), (lost.spans, "span")];
    let kinds = kinds.into_iter().filter(|&(number, _)| number > 0);
    let text = kinds.map(|(number, kind)| counted(number, kind)).join(", ");
    (!text.is_empty()).then(|| format!("lost {text}"))
}

/// What a reader must not miss: losses, counters that failed, and the notable warnings.
pub(crate) fn cautions(report: &Report) -> Vec<String> {
    let notable = || notices(report, false);
    let mut cautions = Vec::from_iter(lost(report.lost));
    cautions.extend(notable().map(Notice::to_string));
    let failed: u64 = report.commands.iter().map(|row| row.failed).sum();
    let untimed: u64 = report.commands.iter().map(|row| row.untimed).sum();
    for (number, what) in [(failed, "failed"), (untimed, "untimed")] {
        cautions.extend(
            (number > 0).then(|| format!("{what} commands, in no device time: {}", count(number))),
        );
    }
    let uncounted =
        report.counters.iter().filter_map(|row| Some((row.unavailable.as_ref()?, &row.name)));
    for (cause, rows) in &uncounted.sorted().chunk_by(|&(cause, _)| cause) {
        if notable().all(|notice| notice.cause.as_ref() != Some(cause)) {
            cautions
                .push(format!("{} not counted: {cause}", rows.map(|(_, name)| name).join(", ")));
        }
    }
    cautions
}

/// The routine notices, less those that the [`cautions`] have covered.
pub(crate) fn notes(report: &Report) -> Vec<&Notice> {
    let is_covered = |it: &&Notice| it.code == "counter-unavailable" && it.cause.is_some();
    notices(report, true).filter(|notice| !is_covered(notice)).collect()
}

fn notices(report: &Report, is_routine: bool) -> impl Iterator<Item = &Notice> {
    let all = report.warnings.iter().zip(&report.notices);
    all.filter(move |(warning, _)| warning.is_routine == is_routine).map(|(_, notice)| notice)
}
