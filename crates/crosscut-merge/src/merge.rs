//! Plans a merge from a first look at every trace, then streams it.

use std::{
    collections::HashSet,
    io::Write,
    path::{Path, PathBuf},
};

use crosscut_trace::{Builder, Run, Writer, replace_file};

use crate::{Alignment, MergeError, clocks, input::Input, ranks, run, sampling};

/// Traces that have been checked and can be written as one.
#[derive(Debug)]
pub struct Merge {
    /// Without copies, and in order of rank.
    inputs: Vec<Input>,
    /// Where every given path leads.
    given: HashSet<PathBuf>,
    run: Run,
}

impl Merge {
    /// Reads each trace once. Their order matters only to those that have no rank.
    pub fn plan(paths: impl IntoIterator<Item: Into<PathBuf>>) -> Result<Self, MergeError> {
        let surveyed = paths.into_iter().map(|path| Input::survey(path.into()));
        let surveyed = surveyed.collect::<Result<Vec<_>, _>>()?;
        let given = surveyed.iter().filter_map(|input| input.path.canonicalize().ok()).collect();
        let mut notices = Vec::new();
        let inputs = ranks::settle(surveyed, &mut notices);
        Ok(Self { run: run::combine(&inputs, notices)?, inputs, given })
    }

    /// What the merged trace will say of the job, its notices included.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// How many different ranks it has.
    pub fn ranks(&self) -> usize {
        self.inputs.chunk_by(|a, b| a.rank == b.rank).count()
    }

    /// How far the order of events on different ranks can be trusted.
    pub fn alignment(&self) -> Alignment {
        Alignment::of(&self.inputs)
    }

    /// Reads each trace again, and writes the merged one to `out`.
    pub fn write(&self, out: impl Write) -> Result<(), MergeError> {
        let mut writer = Writer::new(out)?;
        let mut builder = Builder::default();
        let common = self.run.sampling.as_ref();
        for input in &self.inputs {
            let mut trace = input.load()?;
            trace.lower_verbosity(self.run.verbosity).expect("the merge has the least verbosity");
            if !sampling::adds_up(input, common) {
                trace.events.samples = Default::default();
            }
            sampling::reweigh(&mut trace, common);
            for process in trace.processes.rows_mut() {
                process.rank = Some(input.rank);
            }
            // A name does not tell whether two ranks shared a device, so each keeps its own.
            builder.append(trace, clocks::delay_ns(input, self.run.start_unix_ns));
            writer.events(&builder.take_events())?;
        }
        let mut merged = builder.finish();
        merged.run = self.run.clone();
        Ok(writer.finish(&merged)?)
    }

    /// Writes the merged trace to `path` through [`replace_file`], unless that would displace an
    /// input or any other rank's trace.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), MergeError> {
        let path = path.as_ref();
        if let Some(real) = path.canonicalize().ok().filter(|real| real.is_file()) {
            let mut old = real.clone().into_os_string();
            old.push(".old");
            if self.given.contains(Path::new(&old)) {
                return Err(MergeError::WouldReplace(old.into()));
            }
            // A shell turns `-o run.*.crosscut` into rank 0 as the output and the rest as inputs.
            if self.given.contains(&real) || Input::survey(real).is_ok_and(|found| found.has_rank())
            {
                return Err(MergeError::WouldReplace(path.into()));
            }
        }
        replace_file(path, |out| self.write(out))
    }
}
