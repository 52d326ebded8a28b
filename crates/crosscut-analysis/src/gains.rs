//! Works out what depends on replaying a run: findings' costs, gains and the what-if prediction.
//!
//! All of their scenarios are replayed together, since a large trace's graph is built again for it.

use crosscut_trace::Source;

use crate::{
    Report, Speedups, WhatIf,
    context::Context,
    findings::{self, Suspicion},
    path::{Density, Dependencies, Subject},
    what_if,
};

/// How many of the costliest commands, and of the critical path's parts, get a gain.
const TOP_FEW: usize = 5;

/// Fills in the critical path, the gains, the findings and the prediction.
pub(crate) fn add<S: Source>(
    source: &S,
    context: &Context,
    density: Density,
    suspicions: Vec<Suspicion>,
    speedups: &Speedups,
    report: &mut Report,
) -> Result<(), S::Error> {
    let Some(duration_ns) = report.duration_ns.filter(|_| report.capabilities.host_calls) else {
        report.findings = findings::confirm(context, suspicions, None, report);
        return Ok(());
    };
    let dependencies = Dependencies::new(source, context, density)?;
    let mut path = dependencies.critical_path()?;

    let timed = report.commands.iter().filter(|row| row.device_ns.is_some());
    let mut subjects: Vec<_> =
        timed.take(TOP_FEW).map(|row| Subject::Command(row.operation)).collect();
    for subject in path.parts.iter().take(TOP_FEW).filter_map(|part| part.subject) {
        if !subjects.contains(&subject) {
            subjects.push(subject);
        }
    }
    let removals = subjects.iter().map(|&subject| what_if::without(source, context, subject));
    let removals: Vec<_> = removals.collect::<Result<_, _>>()?;
    let asked = what_if::asked(source, context, speedups)?;
    let speedups = speedups.list();

    let fixes = suspicions.iter().map(|suspicion| &suspicion.fix);
    let scenarios = fixes.chain(&removals).chain(Some(&asked).filter(|_| !speedups.is_empty()));
    let savings = dependencies.replay(&Vec::from_iter(scenarios))?;
    let (of_fixes, rest) = savings.split_at(suspicions.len());
    let (of_removals, of_asked) = rest.split_at(removals.len());

    let gain_ns = |subject: Subject| {
        let saving = of_removals[subjects.iter().position(|&known| known == subject)?];
        Some(u64::try_from(saving.wall_ns).unwrap_or(0).min(duration_ns))
    };
    for row in &mut report.commands {
        row.gain_ns = gain_ns(Subject::Command(row.operation));
    }
    for part in &mut path.parts {
        // Samples make both figures estimates, but nothing can save more than its time on the path.
        part.gain_ns = part.subject.and_then(gain_ns).map(|ns| ns.min(part.time_ns));
    }
    report.critical_path = Some(path);
    report.what_if = of_asked.first().map(|saving| WhatIf {
        duration_ns: duration_ns.saturating_add_signed(saving.wall_ns.saturating_neg()),
        speedups,
    });
    report.findings = findings::confirm(context, suspicions, Some(of_fixes), report);
    Ok(())
}
