//! How right a recording is.

use anyhow::{Context, Result, bail};
use crosscut_trace::{FunctionKind, Outcome, StackId, Trace};

use crate::{
    commands::scripted_driver,
    lab::Lab,
    table::{Row, Series},
};

/// The shares of samples and of commands whose stacks do not reach their thread's start.
pub(crate) fn truncated_percent(trace: &Trace) -> [f64; 2] {
    let percent = |stacks: Vec<Option<StackId>>| {
        let root = |stack: &&Option<StackId>| {
            trace.stacks.frames(**stack).last().map(|root| trace.functions[root.function].kind)
        };
        let short = stacks
            .iter()
            .filter(|stack| root(stack).is_none_or(|kind| kind == FunctionKind::Truncated));
        100.0 * short.count() as f64 / stacks.len() as f64
    };
    [
        percent(trace.events.samples.iter().map(|sample| sample.stack).collect()),
        percent(
            trace.events.commands.iter().map(|command| trace.sites[command.site].stack).collect(),
        ),
    ]
}

/// The fit's worst error over two seconds, against a scripted clock that is far off and drifts.
pub(crate) fn clock(lab: &Lab) -> Result<Vec<Row>> {
    const OFFSET_NS: i128 = 331_000_000;
    const DRIFT_PPM: i128 = 200;
    let settings = [
        scripted_driver(),
        format!("SCRIPTED_OFFSET_NS={OFFSET_NS}"),
        format!("SCRIPTED_DRIFT_PPM={DRIFT_PPM}"),
    ];
    let program = [lab.compile("starts", &["-lOpenCL"])?, lab.size(2000).to_string()];
    let words: Vec<&str> = settings.iter().chain(&program).map(String::as_str).collect();
    let errors = || {
        let (run, trace) = lab.record(&[], &words)?;
        // The trace counts from a moment that is not known here, but each enqueue call narrows it down.
        let (mut earliest, mut latest, mut origins) = (i128::MIN, i128::MAX, Vec::new());
        for (command, line) in trace.events.commands.iter().zip(run.stdout.lines()) {
            let Outcome::Timed(stages) = command.outcome else { bail!("a command is untimed") };
            let true_ns = (line.parse::<i128>()? - OFFSET_NS) * 1_000_000 / (1_000_000 + DRIFT_PPM);
            earliest = earliest.max(true_ns - i128::from(command.return_ns));
            latest = latest.min(true_ns - i128::from(command.enqueue_ns));
            origins.push(true_ns - i128::from(stages.start_ns));
        }
        let real = origins.iter().map(|origin| origin.abs_diff(earliest.midpoint(latest))).max();
        let stated = trace.devices.rows().first().and_then(|device| device.clock_error_ns);
        real.zip(stated)
            .map(|(real, stated)| [real as f64, stated as f64])
            .context("nothing was timed")
    };
    let [[real, stated]] = lab.rounds(5, [&errors])?.map(Series::columns);
    Ok(vec![
        Row::new("clock fit: worst real error", &real, "ns"),
        Row::new("clock fit: stated error", &stated, "ns"),
    ])
}
