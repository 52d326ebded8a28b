//! What a command costs, on a driver that does nothing.

use anyhow::{Result, ensure};
use crosscut_trace::{Class, Outcome, Trace};

use crate::{
    lab::{Lab, Run},
    table::Row,
};

pub(crate) const NO_STACKS: &[&str] = &["--no-samples", "--no-enqueue-stacks"];
pub(crate) const STACKS: &[&str] = &["--no-samples"];

/// The assignment that makes the scripted driver the only one.
pub(crate) fn scripted_driver() -> String {
    let (variable, folder) = crosscut_testkit::driver::environment();
    format!("{variable}={}", folder.display())
}

/// `programs/launches.c` on the scripted driver.
pub(crate) struct Launches<'a> {
    lab: &'a Lab,
    start: [String; 2],
}

impl<'a> Launches<'a> {
    pub(crate) fn new(lab: &'a Lab) -> Result<Self> {
        Ok(Self { lab, start: [scripted_driver(), lab.compile("launches", &["-lOpenCL"])?] })
    }

    /// The driver's variable, the program and its count.
    pub(crate) fn words(&self, count: u64) -> [String; 3] {
        [self.start[0].clone(), self.start[1].clone(), count.to_string()]
    }

    pub(crate) fn bare(&self, count: u64, modes: &[&str]) -> Result<Run> {
        self.lab.run(&[&self.words(count).each_ref().map(String::as_str), modes].concat())
    }

    /// Fails unless every kernel is in the trace, with its times.
    pub(crate) fn recorded(
        &self,
        options: &[&str],
        count: u64,
        modes: &[&str],
    ) -> Result<(Run, Trace)> {
        let (run, trace) = self.lab.record(
            options,
            &[&self.words(count).each_ref().map(String::as_str), modes].concat(),
        )?;
        let (timed, launched) = (timed_kernels(&trace), run.number("kernels")?);
        ensure!(timed == launched, "{launched} kernels were launched but {timed} were timed");
        Ok((run, trace))
    }
}

pub(crate) fn timed_kernels(trace: &Trace) -> f64 {
    let timed =
        trace.events.commands.iter().filter(|command| matches!(command.outcome, Outcome::Timed(_)));
    timed
        .filter(|command| {
            trace.operations[trace.sites[command.site].operation].class == Class::Kernel
        })
        .count() as f64
}

pub(crate) fn measure(lab: &Lab) -> Result<Vec<Row>> {
    let (launches, count) = (Launches::new(lab)?, lab.size(1_000_000));
    let by_hand =
        |modes: &[&str]| launches.bare(count, &[&["by-hand"], modes].concat())?.number("ns");
    let recorded = |options, modes| launches.recorded(options, count, modes)?.0.number("ns");
    let [floor, plain, deep, two_floor, two, two_deep, elsewhere, here_floor, here] = lab.race(
        7,
        [
            &|| by_hand(&[]),
            &|| recorded(NO_STACKS, &[]),
            &|| recorded(STACKS, &["deep"]),
            &|| by_hand(&["threads=2"]),
            &|| recorded(NO_STACKS, &["threads=2"]),
            &|| recorded(STACKS, &["threads=2", "deep"]),
            &|| recorded(NO_STACKS, &["pending-elsewhere"]),
            &|| by_hand(&["pending-here"]),
            &|| recorded(NO_STACKS, &["pending-here"]),
        ],
    )?;

    Ok(vec![
        Row::ratio("command / timed by hand", &plain, &floor).at_most(2.2),
        Row::ratio("command with a 20-frame stack / timed by hand", &deep, &floor).at_most(5.0),
        Row::ratio("command, 2 threads / 1", &two, &plain).at_most(1.3),
        Row::ratio("command with a stack, 2 threads / 1", &two_deep, &deep).at_most(1.3),
        Row::ratio("timed by hand, 2 threads / 1", &two_floor, &floor),
        Row::ratio("command, 10,000 pending on another queue / few", &elsewhere, &plain)
            .at_most(1.3),
        // The driver itself is several times slower with a backlog, so the floor has one too.
        Row::ratio("command, 10,000 pending on its queue / the same by hand", &here, &here_floor)
            .at_most(3.0),
    ])
}
