//! What several parts of a report need, worked out once.

use crosscut_trace::{Function, Id, Sample, Series, Site, StackId, Thread, Trace};

use crate::{
    blame::Blames, canonical::Canonical, intervals::Intervals, rank_index::RankIndex,
    totals::Totals, window::Window,
};

pub(crate) struct Context<'a> {
    /// Only its run and tables. Its events may not be in memory.
    pub(crate) trace: &'a Trace,
    pub(crate) window: &'a Window,
    pub(crate) canonical: Canonical,
    pub(crate) blames: Blames<'a>,
    pub(crate) ranks: RankIndex,
    /// Samples are few beside commands, and are needed many times, so they are kept.
    pub(crate) samples: Series<Sample>,
    /// For each thread, whether a driver started it.
    pub(crate) driver_threads: Vec<bool>,
    /// For each site, its commands.
    pub(crate) site_totals: Vec<Totals>,
    /// For each device, when it was running a command.
    pub(crate) busy: Vec<Intervals>,
}

impl<'a> Context<'a> {
    /// Every site that enqueued a command.
    pub(crate) fn sites(&self) -> impl Iterator<Item = (&'a Site, &Totals)> {
        let sites = self.trace.sites.rows().iter().zip(&self.site_totals);
        sites.filter(|(_, totals)| totals.work.count > 0)
    }

    /// Whether a command, had there been one, would have been timed.
    pub(crate) fn timing_worked(&self) -> bool {
        self.sites().any(|(_, totals)| totals.work.device_ns.is_some())
            || self.trace.devices.rows().iter().any(|device| device.clock_error_ns.is_some())
    }

    /// The CPU time of one unit of a sample's weight, if samples measure time.
    pub(crate) fn period_ns(&self) -> Option<u64> {
        self.trace.run.sampling.as_ref()?.period_ns
    }

    /// The samples of the program's threads, without those of the driver's.
    pub(crate) fn host_samples(&self) -> impl Iterator<Item = Sample> {
        self.samples.iter().filter(|sample| !self.driver_threads[sample.thread.index()])
    }

    /// The function that answers for a stack: the program's own, or else the one that was running.
    pub(crate) fn function_of(&self, stack: Option<StackId>) -> Option<Id<Function>> {
        let leaf = || stack.map(|stack| self.trace.stacks.frame(stack));
        let frame = self.blames.frame(stack).or_else(leaf)?;
        Some(self.canonical.function(frame.function))
    }

    pub(crate) fn process_index(&self, thread: Id<Thread>) -> usize {
        self.trace.threads[thread].process.index()
    }
}
