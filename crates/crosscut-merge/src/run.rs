//! The facts about the job as a whole.

use crosscut_trace::{Exit, Origin, ProfilingVerbosity, Run};
use indexmap::IndexMap;

use crate::{Alignment, MergeError, alignment, input::Input, ranks, sampling};

/// `warnings` are those found so far.
pub(crate) fn combine(inputs: &[Input], mut warnings: Vec<String>) -> Result<Run, MergeError> {
    let first = inputs.first().ok_or(MergeError::NoInput)?;
    let runs = || inputs.iter().map(|input| &input.run);
    let mut run = Run::default();
    run.origin = Origin::Merged;
    run.ranks = ranks::launched(inputs);

    run.start_unix_ns = alignment::origin(inputs, &mut warnings)?;
    let end_ns = |input| alignment::delay_ns(input, run.start_unix_ns) + input.run.duration_ns;
    run.duration_ns = inputs.iter().map(end_ns).max().unwrap_or(0);
    run.wall_clock_error_ns =
        runs().try_fold(0, |most, run| Some(run.wall_clock_error_ns?.max(most)));
    let alignment = Alignment::of(inputs);
    warnings.extend((alignment != Alignment::OneHost).then(|| alignment.to_string()));

    run.verbosity = least_verbosity(inputs, &mut warnings);
    run.command = first.run.command.clone();
    if run.verbosity == ProfilingVerbosity::None {
        run.command.truncate(1);
    }
    run.exit = exit(inputs, &mut warnings);
    run.sampling = sampling::common(inputs, &mut warnings);
    for input in inputs {
        let (lost, own) = (&mut run.lost, input.run.lost);
        let left_out =
            if sampling::adds_up(input, run.sampling.as_ref()) { 0 } else { input.samples };
        lost.samples = lost.samples.saturating_add(own.samples).saturating_add(left_out);
        lost.commands = lost.commands.saturating_add(own.commands);
        lost.spans = lost.spans.saturating_add(own.spans);
    }
    warnings.extend(own_warnings(inputs));
    run.warnings = warnings;
    Ok(run)
}

fn least_verbosity(inputs: &[Input], warnings: &mut Vec<String>) -> ProfilingVerbosity {
    let levels = || inputs.iter().map(|input| input.run.verbosity);
    let least = levels().fold(ProfilingVerbosity::Detailed, ProfilingVerbosity::clamp_to);
    if levels().any(|level| level != least) {
        let ranks = ranks::list_of(inputs.iter().filter(|input| input.run.verbosity == least));
        warnings.extend(ranks.map(|ranks| {
            format!("{ranks} recorded only at verbosity {least}, so the rest are lowered to that")
        }));
    }
    least
}

/// That of the lowest rank that failed. Success needs every rank's.
fn exit(inputs: &[Input], warnings: &mut Vec<String>) -> Option<Exit> {
    let mut by_exit = IndexMap::<_, Vec<&Input>>::new();
    for input in inputs {
        let how = match input.run.exit {
            Some(Exit::Code(0)) => continue,
            Some(Exit::Code(code)) => format!("exited with status {code}"),
            Some(Exit::Signal(signal)) => format!("died of signal {signal}"),
            None => "did not record an exit".into(),
        };
        by_exit.entry(how).or_default().push(input);
    }
    let exit = match by_exit.values().find_map(|inputs| inputs[0].run.exit) {
        None if by_exit.is_empty() => Some(Exit::Code(0)),
        failure => failure,
    };
    for (how, inputs) in by_exit {
        warnings.extend(ranks::list_of(inputs).map(|ranks| format!("{ranks} {how}")));
    }
    exit
}

/// Each of the ranks' own warnings once. Those that differ only in their numbers count as one.
fn own_warnings(inputs: &[Input]) -> impl Iterator<Item = String> {
    let mut alike = IndexMap::<_, Vec<(&Input, &String)>>::new();
    for input in inputs {
        // One rank's warnings about its devices 0 and 1 stay apart.
        let mut seen = IndexMap::<_, usize>::new();
        for warning in &input.run.warnings {
            let words = warning.replace(|c: char| c.is_ascii_digit(), "");
            let nth = *seen.entry(words.clone()).and_modify(|nth| *nth += 1).or_default();
            alike.entry((words, nth)).or_default().push((input, warning));
        }
    }
    alike.into_values().filter_map(|group| {
        let (first, text) = group[0];
        let ranks = ranks::list_of(group.iter().map(|&(input, _)| input))?;
        Some(if group.iter().any(|&(_, other)| other != text) {
            format!("{ranks} (the numbers vary; these are rank {}'s): {text}", first.rank)
        } else if group.len() < inputs.len() {
            format!("{ranks}: {text}")
        } else {
            text.clone()
        })
    })
}
