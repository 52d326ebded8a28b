//! What several parts of a report need, worked out once.

use crosscut_trace::{Function, Id, Label, Location, Sample, Series, Site, StackId, Thread, Trace};

use crate::{
    IdlePools, blame::Blames, canonical::Canonical, first_launches::StartUp, handoffs::Handoffs,
    intervals::Intervals, rank_index::RankIndex, states::StateTotals, tally::Sums,
    thread_calls::ThreadCalls, totals::Totals, window::Window,
};

pub(crate) struct Context<'a> {
    /// Only its run and tables. Its events may not be in memory.
    pub(crate) trace: &'a Trace,
    pub(crate) window: &'a Window,
    pub(crate) canonical: Canonical,
    pub(crate) blames: Blames<'a>,
    pub(crate) ranks: RankIndex,
    /// Each thread's. Samples are few beside commands, and are needed many times, so they are kept.
    pub(crate) samples: Vec<Series<Sample>>,
    pub(crate) states: StateTotals,
    pub(crate) calls: ThreadCalls,
    pub(crate) handoffs: Handoffs,
    pub(crate) pools: IdlePools,
    /// For each thread, whether a driver started it.
    pub(crate) driver_threads: Vec<bool>,
    /// For each site, its commands.
    pub(crate) site_totals: Vec<Totals>,
    /// For each device, when it was running a command.
    pub(crate) busy: Vec<Intervals>,
    /// One for each device.
    pub(crate) start_ups: Vec<StartUp>,
}

impl<'a> Context<'a> {
    /// Every site that enqueued a command.
    pub(crate) fn sites(&self) -> impl Iterator<Item = (&'a Site, &Totals)> {
        let sites = self.trace.sites.rows().iter().zip(&self.site_totals);
        sites.filter(|(_, totals)| totals.work.count > 0)
    }

    /// Of the sites that are `wanted`, the one whose commands have most device time, with that time.
    pub(crate) fn costliest_site(
        &self,
        wanted: impl Fn(&Site) -> bool,
    ) -> Option<(Id<Site>, Option<u64>)> {
        let sites = self.trace.sites.iter().zip(&self.site_totals);
        let sites = sites.filter(|((_, site), totals)| totals.work.count > 0 && wanted(site));
        sites.map(|((id, _), totals)| (id, totals.work.device_ns)).max_by_key(|&(_, ns)| ns)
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

    pub(crate) fn all_samples(&self) -> impl Iterator<Item = Sample> {
        self.samples.iter().flat_map(Series::iter)
    }

    pub(crate) fn samples_of(&self, thread: Id<Thread>) -> impl Iterator<Item = Sample> {
        self.samples[thread.index()].iter()
    }

    /// The samples of the program's threads, without those of the driver's.
    pub(crate) fn host_samples(&self) -> impl Iterator<Item = Sample> {
        self.all_samples().filter(|sample| !self.driver_threads[sample.thread.index()])
    }

    /// The function that answers for a stack: the program's own, or else the one that was running.
    pub(crate) fn function_of(&self, stack: Option<StackId>) -> Option<Id<Function>> {
        let leaf = || stack.map(|stack| self.trace.stacks.frame(stack));
        let frame = self.blames.frame(stack).or_else(leaf)?;
        Some(self.canonical.function(frame.function))
    }

    /// What tells one place from another: the program's innermost line or, without one, the span.
    pub(crate) fn line_or_span(
        &self,
        stack: Option<StackId>,
        scope: Option<StackId>,
    ) -> (Option<Location>, Option<Id<Label>>) {
        let line = self.blames.frame(stack).copied();
        (line, scope.filter(|_| line.is_none()).map(|scope| self.innermost_label(scope)))
    }

    pub(crate) fn innermost_label(&self, scope: StackId) -> Id<Label> {
        self.canonical.label(*self.trace.scopes.frame(scope))
    }

    pub(crate) fn by_innermost_label(&self, scopes: &Sums<StackId>) -> Sums<Id<Label>> {
        scopes.iter().map(|(scope, ns)| (self.innermost_label(scope), ns)).collect()
    }

    /// The part of the window in which a device was in its steady state.
    pub(crate) fn steady_times(&self, device: usize) -> Intervals {
        let (start_ns, end_ns) = self.start_ups[device].steady;
        self.window.clip(Intervals::between(start_ns, end_ns))
    }
}
