//! Estimates from samples how threads spent their time on a CPU.
//!
//! A sample stands for one period of CPU time, but for no more than the time since the sample before
//! it. Their sum is the time on a CPU, which is then shared out by their weights. Where the kernel
//! was sampled too, the threads' states give that sum exactly.

use crosscut_trace::Sample;

use super::{ByCode, HostTime};
use crate::{
    context::Context,
    tally::{add, scale},
};

/// The part of some time that samples explain.
#[derive(Clone, Debug, Default)]
pub(crate) struct Running {
    /// In the program's code and its libraries.
    pub(crate) code_ns: u64,
    pub(crate) mpi_ns: u64,
    /// In the driver's code or the profiler's.
    pub(crate) driver_ns: u64,
    /// `code_ns` by where it was spent.
    pub(crate) code: ByCode,
}

impl Running {
    pub(crate) fn total_ns(&self) -> u64 {
        self.code_ns + self.mpi_ns + self.driver_ns
    }
}

/// The samples that fall in some time. All but `running_ns` are weights.
#[derive(Default)]
pub(super) struct SampleWeights {
    running_ns: u64,
    all: u64,
    code: u64,
    mpi: u64,
    by_code: ByCode,
}

impl SampleWeights {
    /// `since_ns` is the time since the previous sample.
    pub(super) fn add(&mut self, context: &Context, sample: &Sample, since_ns: u64) {
        let weight = u64::from(sample.weight);
        let cpu_ns = weight.saturating_mul(context.period_ns().unwrap_or(0));
        add(&mut self.running_ns, cpu_ns.min(since_ns));
        add(&mut self.all, weight);

        let blame = context.blames.of(sample.stack);
        if blame.in_mpi {
            add(&mut self.mpi, weight);
        } else if !blame.is_overhead() {
            add(&mut self.code, weight);
            self.by_code.add(context, sample.stack, weight);
        }
    }

    /// `None` unless samples measure time. `time` has what the threads' states say.
    pub(super) fn finish(self, context: &Context, time: &HostTime) -> Option<Running> {
        context.period_ns()?;
        let includes_kernel = context.trace.run.sampling.as_ref()?.includes_kernel;
        let least_ns = if includes_kernel && self.all > 0 { time.on_cpu_ns } else { 0 };
        let most_ns = time.own_ns - time.blocked.total() - time.preempted_ns;
        let running_ns = self.running_ns.max(least_ns).min(most_ns);
        let time_of = |weight| scale(running_ns, weight, self.all);
        let functions = self.by_code.functions.iter();
        Some(Running {
            code_ns: time_of(self.code),
            mpi_ns: time_of(self.mpi),
            driver_ns: running_ns - time_of(self.code) - time_of(self.mpi),
            code: ByCode {
                functions: functions
                    .map(|(function, weight)| (function, time_of(weight)))
                    .collect(),
                stacks: self.by_code.stacks,
            },
        })
    }
}
