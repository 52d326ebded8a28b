//! Adds commands up by site, by operation and by device.

use crosscut_trace::{Command, Device, Id, Outcome, Site, Stages, Trace};

use crate::{
    canonical::Canonical,
    durations::Durations,
    intervals::{Collector, Intervals},
    tally::{Work, add, add_measured},
    window::Window,
};

/// The commands of one site, or of several.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub(crate) work: Work,
    pub(crate) failed: u64,
    pub(crate) untimed: u64,
    /// The host's time in the enqueue calls of those that had their own.
    pub(crate) enqueue_ns: Option<u64>,
    pub(crate) queued_ns: Option<u64>,
    pub(crate) submitted_ns: Option<u64>,
    /// The bytes of the timed commands that gave their size.
    pub(crate) bytes: Option<u64>,
    /// The device time of those commands.
    pub(crate) bytes_ns: u64,
}

impl Totals {
    pub(crate) fn merge(&mut self, other: &Self) {
        self.work += other.work;
        self.failed += other.failed;
        self.untimed += other.untimed;
        add_measured(&mut self.enqueue_ns, other.enqueue_ns);
        add_measured(&mut self.queued_ns, other.queued_ns);
        add_measured(&mut self.submitted_ns, other.submitted_ns);
        add_measured(&mut self.bytes, other.bytes);
        add(&mut self.bytes_ns, other.bytes_ns);
    }

    /// Adds the times of a command that has been counted already.
    #[inline]
    fn add_times(&mut self, stages: Stages, bytes: Option<u64>) {
        let ran_ns = stages.end_ns.saturating_sub(stages.start_ns);
        if let Some(earlier_ns) = self.work.device_ns {
            // Welford's update of the sum of squared deviations.
            let earlier = (self.work.count - self.failed - self.untimed - 1) as f64;
            let deviation = ran_ns as f64 - earlier_ns as f64 / earlier;
            self.work.variance += deviation * deviation * earlier / (earlier + 1.0);
        }
        add_measured(&mut self.work.device_ns, Some(ran_ns));
        if let Some(submit_ns) = stages.submit_ns {
            let queued_ns = stages.queued_ns.map(|queued_ns| submit_ns.saturating_sub(queued_ns));
            add_measured(&mut self.queued_ns, queued_ns);
            add_measured(&mut self.submitted_ns, Some(stages.start_ns.saturating_sub(submit_ns)));
        }
        if bytes.is_some() {
            add_measured(&mut self.bytes, bytes);
            add(&mut self.bytes_ns, ran_ns);
        }
    }
}

pub(crate) fn device_of(trace: &Trace, site: &Site) -> Option<Id<Device>> {
    site.queue.map(|queue| trace.queues[queue].device)
}

/// The sums of the commands so far.
pub(crate) struct CommandTotals {
    pub(crate) by_site: Vec<Totals>,
    /// The device times of each canonical operation.
    pub(crate) durations: Vec<Durations>,
    busy: Vec<Collector>,
}

impl CommandTotals {
    pub(crate) fn new(trace: &Trace) -> Self {
        Self {
            by_site: vec![Totals::default(); trace.sites.len()],
            durations: vec![Durations::default(); trace.operations.len()],
            busy: vec![Collector::default(); trace.devices.len()],
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, trace: &Trace, canonical: &Canonical, command: &Command) {
        let site = &trace.sites[command.site];
        let totals = &mut self.by_site[command.site.index()];
        totals.work.count += 1;
        add_measured(&mut totals.enqueue_ns, command.own_enqueue_ns());
        match command.outcome {
            Outcome::Timed(stages) => {
                totals.add_times(stages, command.detail.and_then(|id| trace.details[id].bytes));
                let ran_ns = stages.end_ns.saturating_sub(stages.start_ns);
                self.durations[canonical.operation(site).index()].push(ran_ns);
                if let Some(device) = device_of(trace, site) {
                    self.busy[device.index()].push((stages.start_ns, stages.end_ns));
                }
            }
            Outcome::Failed => totals.failed += 1,
            _ => totals.untimed += 1,
        }
    }

    /// When each device was running a command. Call this once, after the last command.
    pub(crate) fn take_busy(&mut self, window: &Window) -> Vec<Intervals> {
        for &(device, interval) in &window.already_running {
            self.busy[device.index()].push(interval);
        }
        self.busy.drain(..).map(|busy| window.clip(busy.finish())).collect()
    }
}
