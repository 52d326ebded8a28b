//! What reading Python's stacks costs, and how true they are.

use anyhow::{Result, ensure};
use crosscut_testkit::tool;
use crosscut_trace::{StackId, Trace};

use crate::{
    commands::scripted_driver,
    lab::{Lab, source},
    table::{Row, Series},
};

/// Those of `programs/interpreted.py`.
const FUNCTIONS: [&str; 3] = ["calling", "iterating", "encoding"];

pub(crate) fn measure(lab: &Lab) -> Result<Vec<Row>> {
    let python = tool("python/bin/python").display().to_string();
    let mut rows = samples(lab, &python)?;
    for (name, modes) in [
        ("with the lock", &[][..]),
        ("without the lock", &["unlocked"]),
        ("without the lock, on another thread", &["unlocked", "on-thread"]),
    ] {
        let name = format!("a launch from Python, {name}: its whole stack");
        rows.push(Row::new(name, &stack_cost(lab, &python, modes)?, "ns").at_most(2000.0));
    }
    Ok(rows)
}

fn passes_through(trace: &Trace, stack: Option<StackId>, function: &str) -> bool {
    trace.stacks.frames(stack).any(|frame| trace.functions[frame.function].name == function)
}

fn samples(lab: &Lab, python: &str) -> Result<Vec<Row>> {
    let rounds = lab.size(500).to_string();
    let words = [python, &source("interpreted.py"), &rounds];
    let bare = || Ok([lab.run(&words)?.number("ns")?, 0.0]);
    let recorded = || {
        let (run, trace) = lab.record(&[], &words)?;
        let sampled = FUNCTIONS.map(|function| {
            let samples = trace.events.samples.iter();
            samples.filter(|sample| passes_through(&trace, sample.stack, function)).count() as f64
        });
        let truth: Vec<f64> =
            FUNCTIONS.iter().map(|name| run.number(name)).collect::<Result<_>>()?;
        let errors =
            percents(&sampled).zip(percents(&truth)).map(|(ours, truth)| (ours - truth).abs());
        Ok([run.number("ns")?, errors.fold(0.0, f64::max)])
    };
    let [[bare, _], [recorded, error]] = lab.rounds(11, [&bare, &recorded])?.map(Series::columns);
    Ok(vec![
        Row::ratio("Python, sampled at 1 kHz / bare", &recorded, &bare).at_most(1.03),
        Row::new("Python: worst error in a function's share", &error, "points").at_most(5.0),
    ])
}

fn percents(amounts: &[f64]) -> impl Iterator<Item = f64> {
    let total: f64 = amounts.iter().sum();
    amounts.iter().map(move |amount| 100.0 * amount / total)
}

/// What a launch takes with its native and Python frames, over one without a stack.
fn stack_cost(lab: &Lab, python: &str, modes: &[&str]) -> Result<Series> {
    let start =
        [scripted_driver(), python.into(), source("launches.py"), lab.size(300_000).to_string()];
    let words = [&start.each_ref().map(String::as_str), modes].concat();
    let with_stacks = || {
        let (run, trace) = lab.record(&["--no-samples"], &words)?;
        let mut stacks =
            trace.events.commands.iter().map(|command| trace.sites[command.site].stack);
        let has_frames = |stack| passes_through(&trace, stack, "launch");
        ensure!(stacks.all(has_frames), "a launch lacks Python's frames");
        run.number("ns")
    };
    let without = || lab.record(&["--no-samples", "--no-enqueue-stacks"], &words)?.0.number("ns");
    let [with_stacks, without] = lab.race(7, [&with_stacks, &without])?;
    Ok(with_stacks.with(&without, |with_stacks, without| with_stacks - without))
}
