//! What a thread, or a set of threads, used of the CPU and of devices.

use serde::Serialize;

use crate::{
    context::Context,
    tally::{Work, add},
};

/// The CPU samples and the commands of a thread or a process.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// Its samples, weighted as in [`FunctionRow`](crate::FunctionRow).
    pub samples: Option<u64>,
    /// How many commands it enqueued.
    pub commands: Option<u64>,
    /// Their device time.
    pub device_ns: Option<u64>,
}

/// The sums behind a [`Usage`], which do not yet tell nothing from not measured.
#[derive(Clone, Copy, Default)]
pub(crate) struct UsageSums {
    samples: u64,
    work: Work,
}

impl UsageSums {
    /// One for each thread.
    pub(crate) fn of_threads(context: &Context) -> Vec<Self> {
        let mut threads = vec![Self::default(); context.trace.threads.len()];
        for sample in context.all_samples() {
            add(&mut threads[sample.thread.index()].samples, sample.weight.into());
        }
        for (site, totals) in context.sites() {
            threads[site.thread.index()].work += totals.work;
        }
        threads
    }

    pub(crate) fn merge(&mut self, other: Self) {
        add(&mut self.samples, other.samples);
        self.work += other.work;
    }

    pub(crate) fn is_empty(self) -> bool {
        self.samples == 0 && self.work.count == 0
    }

    /// `timing_worked` is what the context says of that.
    pub(crate) fn finish(self, context: &Context, timing_worked: bool) -> Usage {
        let was_sampled = context.trace.run.sampling.is_some() || self.samples > 0;
        Usage {
            samples: was_sampled.then_some(self.samples),
            commands: (timing_worked || self.work.count > 0).then_some(self.work.count),
            device_ns: self.work.device_ns(timing_worked),
        }
    }
}
