//! The facts about the job as a whole.

use crosscut_trace::{Exit, Notice, Origin, ProfilingVerbosity, Run};
use indexmap::IndexMap;

use crate::{Alignment, MergeError, clocks, input::Input, notices, ranks, sampling};

/// `found` has the notices so far.
pub(crate) fn combine(inputs: &[Input], mut found: Vec<Notice>) -> Result<Run, MergeError> {
    let first = inputs.first().ok_or(MergeError::NoInput)?;
    let runs = || inputs.iter().map(|input| &input.run);
    let mut run = Run::default();
    run.origin = Origin::Merged;
    run.ranks = ranks::launched(inputs);
    let mut capabilities = first.run.capabilities();
    capabilities.host_calls = runs().all(|run| run.capabilities().host_calls);
    capabilities.wall_time = runs().all(|run| run.capabilities().wall_time);
    capabilities.blocked_stacks = runs().all(|run| run.capabilities().blocked_stacks);
    run.set_capabilities(capabilities);

    run.start_unix_ns = clocks::origin(inputs, &mut found)?;
    let end_ns = |input| clocks::delay_ns(input, run.start_unix_ns) + input.run.duration_ns;
    run.duration_ns = inputs.iter().map(end_ns).max().unwrap_or(0);
    run.wall_clock_error_ns =
        runs().try_fold(0, |most, run| Some(run.wall_clock_error_ns?.max(most)));
    found.extend(notices::alignment(Alignment::of(inputs)));

    run.verbosity = least_verbosity(inputs, &mut found);
    run.command = first.run.command.clone();
    if run.verbosity == ProfilingVerbosity::None {
        run.command.truncate(1);
    }
    run.exit = exit(inputs, &mut found);
    run.sampling = sampling::common(inputs, &mut found);
    for input in inputs {
        let (lost, own) = (&mut run.lost, input.run.lost);
        let left_out =
            if sampling::adds_up(input, run.sampling.as_ref()) { 0 } else { input.samples };
        lost.samples = lost.samples.saturating_add(own.samples).saturating_add(left_out);
        lost.commands = lost.commands.saturating_add(own.commands);
        lost.spans = lost.spans.saturating_add(own.spans);
    }
    for notice in found.into_iter().chain(own_notices(inputs)) {
        run.add_notice(notice);
    }
    Ok(run)
}

fn least_verbosity(inputs: &[Input], found: &mut Vec<Notice>) -> ProfilingVerbosity {
    let levels = || inputs.iter().map(|input| input.run.verbosity);
    let least = levels().fold(ProfilingVerbosity::Detailed, ProfilingVerbosity::clamp_to);
    if levels().any(|level| level != least) {
        let ranks = ranks::list_of(inputs.iter().filter(|input| input.run.verbosity == least));
        found.extend(ranks.map(|ranks| notices::least_verbose(&ranks, least)));
    }
    least
}

/// That of the lowest rank that failed. Success needs every rank's.
fn exit(inputs: &[Input], found: &mut Vec<Notice>) -> Option<Exit> {
    // Other tools do not record how a program ends, which is no fault of a rank's.
    if inputs.iter().all(|input| input.run.origin == Origin::Imported) {
        return None;
    }
    let mut failures: Vec<(Option<Exit>, Vec<&Input>)> = Vec::new();
    for input in inputs.iter().filter(|input| input.run.exit != Some(Exit::Code(0))) {
        match failures.iter_mut().find(|(exit, _)| *exit == input.run.exit) {
            Some((_, alike)) => alike.push(input),
            None => failures.push((input.run.exit, vec![input])),
        }
    }
    if failures.is_empty() {
        return Some(Exit::Code(0));
    }
    for (exit, alike) in &failures {
        let ranks = ranks::list_of(alike.iter().copied());
        found.extend(ranks.map(|ranks| notices::failed(&ranks, *exit)));
    }
    failures.into_iter().find_map(|(exit, _)| exit)
}

/// What two notices share if they differ only in their figures.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Likeness {
    Coded {
        code: String,
        subject: Option<String>,
        cause: Option<String>,
    },
    /// A format 1 trace has only messages, so their words are compared without their digits.
    Uncoded(String),
}

impl Likeness {
    fn of(notice: &Notice) -> Self {
        let Notice { code, subject, cause, .. } = notice.clone();
        if notice.is_coded() {
            Self::Coded { code, subject, cause }
        } else {
            Self::Uncoded(notice.message.replace(|c: char| c.is_ascii_digit(), ""))
        }
    }
}

/// Each of the ranks' own notices once. Those that differ only in their figures count as one.
fn own_notices(inputs: &[Input]) -> impl Iterator<Item = Notice> {
    let mut alike = IndexMap::<_, Vec<(&Input, Notice)>>::new();
    for input in inputs {
        // Two like notices of one rank stay apart.
        let mut seen = IndexMap::<_, usize>::new();
        for notice in input.run.notices() {
            let likeness = Likeness::of(&notice);
            let nth = *seen.entry(likeness.clone()).and_modify(|nth| *nth += 1).or_default();
            alike.entry((likeness, nth)).or_default().push((input, notice));
        }
    }
    alike.into_values().filter_map(|group| {
        let (first, notice) = group[0].clone();
        let ranks = ranks::list_of(group.iter().map(|&(input, _)| input))?;
        Some(if group.iter().any(|(_, other)| *other != notice) {
            notices::with_varying_figures(&ranks, first.rank, notice)
        } else if group.len() < inputs.len() {
            notices::of_some(&ranks, notice)
        } else {
            notice
        })
    })
}
