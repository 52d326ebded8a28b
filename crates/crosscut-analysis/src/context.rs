//! What several parts of a report need, worked out once.

use crosscut_trace::{
    Device, Function, Id, Label, Operation, Outcome, Sample, Site, Thread, Trace,
};

use crate::{
    Window,
    blame::Blames,
    intervals::{Collector, Intervals},
    ranks::RankIndex,
    tally::{Work, add, add_measured, first_alike},
};

/// The commands of one site, or of several.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub(crate) work: Work,
    pub(crate) failed: u64,
    pub(crate) untimed: u64,
    pub(crate) enqueue_ns: u64,
    pub(crate) queued_ns: Option<u64>,
    pub(crate) submitted_ns: Option<u64>,
    /// The bytes of the timed commands that gave their size, and the device time of those.
    pub(crate) bytes: Option<u64>,
    pub(crate) bytes_ns: u64,
}

impl Totals {
    pub(crate) fn merge(&mut self, other: &Self) {
        self.work += other.work;
        self.failed += other.failed;
        self.untimed += other.untimed;
        add(&mut self.enqueue_ns, other.enqueue_ns);
        add_measured(&mut self.queued_ns, other.queued_ns);
        add_measured(&mut self.submitted_ns, other.submitted_ns);
        add_measured(&mut self.bytes, other.bytes);
        add(&mut self.bytes_ns, other.bytes_ns);
    }
}

pub(crate) struct Study<'a> {
    pub(crate) trace: &'a Trace,
    pub(crate) window: &'a Window,
    pub(crate) blames: Blames<'a>,
    pub(crate) ranks: RankIndex,
    /// When each device was running a command.
    pub(crate) busy: Vec<Intervals>,
    totals: Vec<Totals>,
    driver_threads: Vec<bool>,
    first_function: Vec<usize>,
    first_label: Vec<usize>,
    first_operation: Vec<usize>,
}

impl<'a> Study<'a> {
    pub(crate) fn new(trace: &'a Trace, window: &'a Window) -> Self {
        let blames = Blames::new(trace);
        let (totals, busy) = total_commands(trace, window);
        Self {
            trace,
            window,
            driver_threads: blames.driver_threads(),
            blames,
            ranks: RankIndex::new(trace),
            busy,
            totals,
            first_function: first_alike(trace.functions.rows(), |f| (&f.name, &f.module)),
            first_label: first_alike(trace.labels.rows(), |label| (&label.name, &label.domain)),
            first_operation: first_alike(trace.operations.rows(), |op| (&op.kind, &op.kernel)),
        }
    }

    /// The one that stands for all functions of this name and module.
    pub(crate) fn function(&self, id: Id<Function>) -> Id<Function> {
        Id::at(self.first_function[id.index()])
    }

    /// The one that stands for all labels of this name and domain.
    pub(crate) fn label(&self, id: Id<Label>) -> Id<Label> {
        Id::at(self.first_label[id.index()])
    }

    /// The one that stands for all operations like this site's.
    pub(crate) fn operation(&self, site: &Site) -> Id<Operation> {
        Id::at(self.first_operation[site.operation.index()])
    }

    /// Every site that enqueued a command.
    pub(crate) fn sites(&self) -> impl Iterator<Item = (&'a Site, &Totals)> {
        self.trace.sites.rows().iter().zip(&self.totals).filter(|(_, all)| all.work.count > 0)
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
        self.trace.events.samples.iter().filter(|s| !self.driver_threads[s.thread.index()])
    }

    /// The function that answers for a sample: the program's own, or else the one that was running.
    pub(crate) fn function_of(&self, sample: &Sample) -> Option<Id<Function>> {
        let leaf = || sample.stack.map(|stack| self.trace.stacks.frame(stack));
        self.blames.frame(sample.stack).or_else(leaf).map(|frame| self.function(frame.function))
    }

    pub(crate) fn process_index(&self, thread: Id<Thread>) -> usize {
        self.trace.threads[thread].process.index()
    }
}

pub(crate) fn device_of(trace: &Trace, site: &Site) -> Option<Id<Device>> {
    site.queue.map(|queue| trace.queues[queue].device)
}

fn total_commands(trace: &Trace, window: &Window) -> (Vec<Totals>, Vec<Intervals>) {
    let mut totals = vec![Totals::default(); trace.sites.len()];
    let mut busy = vec![Collector::default(); trace.devices.len()];
    for command in trace.events.commands.iter() {
        let site = &mut totals[command.site.index()];
        site.work.count += 1;
        add(&mut site.enqueue_ns, command.return_ns.saturating_sub(command.enqueue_ns));
        let at = match command.outcome {
            Outcome::Timed(stages) => stages,
            Outcome::Failed => {
                site.failed += 1;
                continue;
            }
            _ => {
                site.untimed += 1;
                continue;
            }
        };
        let ran_ns = at.end_ns.saturating_sub(at.start_ns);
        // Welford's update of the sum of squared deviations.
        let earlier = (site.work.count - site.failed - site.untimed - 1) as f64;
        if let Some(earlier_ns) = site.work.device_ns {
            let deviation = ran_ns as f64 - earlier_ns as f64 / earlier;
            site.work.variance += deviation * deviation * earlier / (earlier + 1.0);
        }
        add_measured(&mut site.work.device_ns, Some(ran_ns));
        let queued = at.queued_ns.zip(at.submit_ns).map(|(from, to)| to.saturating_sub(from));
        add_measured(&mut site.queued_ns, queued);
        let submitted = at.submit_ns.map(|submit| at.start_ns.saturating_sub(submit));
        add_measured(&mut site.submitted_ns, submitted);
        if let Some(bytes) = command.detail.and_then(|detail| trace.details[detail].bytes) {
            add_measured(&mut site.bytes, Some(bytes));
            add(&mut site.bytes_ns, ran_ns);
        }
        if let Some(device) = device_of(trace, &trace.sites[command.site]) {
            busy[device.index()].push((at.start_ns, at.end_ns));
        }
    }
    for &(device, interval) in &window.already_running {
        busy[device.index()].push(interval);
    }
    (totals, busy.into_iter().map(|busy| window.clip(busy.finish())).collect())
}
