//! Stacks with their weights, which is all that a flame graph needs.

use std::collections::BTreeMap;

use crosscut_analysis::{
    IdlePools,
    units::{count, time},
};
use crosscut_trace::{Activity, Command, Outcome, Sample, Source, StackId, ThreadState, Trace};

use crate::{stacks::Stacks, timeline::timed_layers};

/// What a stack is weighted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Weight {
    /// CPU samples.
    Cpu,
    /// Device time, under the stack and the spans that enqueued it.
    Device,
    /// The time that threads were blocked, under the stack and in the call where they were. Pools of
    /// threads that waited for work are left out.
    Blocked,
}

/// A trace has nothing to weight stacks by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the trace has no {}; `crosscut report` says why", match .0 {
    Weight::Cpu => "CPU samples",
    Weight::Device => "device times",
    Weight::Blocked => "blocked stacks",
})]
pub struct NotMeasured(Weight);

/// Why the stacks of a [`Source`] could not be weighed. `E` is its own error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError<E> {
    /// It has nothing of that weight.
    #[error(transparent)]
    NotMeasured(NotMeasured),
    /// Its events could not be read.
    #[error(transparent)]
    Read(E),
}

/// What falls to one stack.
#[derive(Clone, Copy, Default)]
pub(crate) struct Amount {
    /// Samples, commands or waits.
    pub(crate) count: u64,
    /// Samples or nanoseconds.
    pub(crate) weight: u64,
}

/// The stacks of a trace, each with its weight.
pub struct Profile<'a> {
    pub(crate) trace: &'a Trace,
    pub(crate) weight: Weight,
    pub(crate) stacks: Stacks<'a>,
    pub(crate) amounts: BTreeMap<StackId, Amount>,
    /// The blocked time of idle pools, which is in no amount.
    idle_pools_ns: u64,
}

impl<'a> Profile<'a> {
    /// Weighs the stacks of `trace`.
    ///
    /// # Errors
    ///
    /// If it has nothing of that weight.
    pub fn new(trace: &'a Trace, weight: Weight) -> Result<Self, NotMeasured> {
        Self::read(trace, weight).map_err(|ProfileError::NotMeasured(error)| error)
    }

    /// The same for a trace whose events may still be in their file.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new), and if the events cannot be read.
    pub fn read<S: Source>(source: &'a S, weight: Weight) -> Result<Self, ProfileError<S::Error>> {
        let trace = source.tables();
        let mut profile = Self {
            trace,
            weight,
            stacks: Stacks::new(trace),
            amounts: BTreeMap::new(),
            idle_pools_ns: 0,
        };
        let added = match weight {
            Weight::Cpu => profile.add_samples(source),
            Weight::Device => profile.add_device_time(source),
            Weight::Blocked => profile.add_blocked_time(source),
        };
        added.map_err(ProfileError::Read)?;
        let is_measured = match weight {
            Weight::Cpu => trace.run.sampling.is_some() || !profile.amounts.is_empty(),
            Weight::Device => !profile.amounts.is_empty(),
            Weight::Blocked => trace.run.capabilities().blocked_stacks,
        };
        if is_measured { Ok(profile) } else { Err(ProfileError::NotMeasured(NotMeasured(weight))) }
    }

    /// What the reader must be told, if anything was left out.
    pub fn remark(&self) -> Option<String> {
        let pools = time(self.idle_pools_ns);
        (self.idle_pools_ns > 0)
            .then(|| format!("{pools} in which idle pools waited for work is left out"))
    }

    /// What the weights measure, such as `CPU time`.
    pub(crate) fn measure(&self) -> &str {
        match (self.weight, &self.trace.run.sampling) {
            (Weight::Device, _) => "device time",
            (Weight::Blocked, _) => "blocked time",
            (Weight::Cpu, Some(sampling)) if sampling.period_ns.is_some() => "CPU time",
            (Weight::Cpu, Some(sampling)) => &sampling.event,
            (Weight::Cpu, None) => "samples",
        }
    }

    /// The time of one unit of weight; `None` if the weight is a count.
    pub(crate) fn unit_ns(&self) -> Option<u64> {
        match self.weight {
            Weight::Cpu => self.trace.run.sampling.as_ref()?.period_ns,
            Weight::Device | Weight::Blocked => Some(1),
        }
    }

    /// A weight as a time, or else as a count.
    pub(crate) fn format(&self, weight: u64) -> String {
        self.unit_ns().map_or_else(|| count(weight), |ns| time(weight.saturating_mul(ns)))
    }

    fn add(&mut self, stack: StackId, count: u64, weight: u64) {
        let amount = self.amounts.entry(stack).or_default();
        amount.count = amount.count.saturating_add(count);
        amount.weight = amount.weight.saturating_add(weight);
    }

    fn add_samples<S: Source>(&mut self, source: &S) -> Result<(), S::Error> {
        source.for_each(|sample: Sample| {
            let stack = self.stacks.of_sample(sample.stack);
            self.add(stack, sample.weight.into(), sample.weight.into());
        })
    }

    fn add_blocked_time<S: Source>(&mut self, source: &S) -> Result<(), S::Error> {
        let pools = IdlePools::read(source)?;
        source.for_each(|state: ThreadState| {
            if state.activity != Activity::Blocked {
                return;
            }
            let length_ns = state.end_ns.saturating_sub(state.start_ns);
            if pools.contains(&state) {
                self.idle_pools_ns = self.idle_pools_ns.saturating_add(length_ns);
            } else {
                let stack = self.stacks.of_sample(state.stack);
                self.add(stack, 1, length_ns);
            }
        })
    }

    fn add_device_time<S: Source>(&mut self, source: &S) -> Result<(), S::Error> {
        for (id, layer, total_ns) in timed_layers(self.trace) {
            let stack = self.stacks.of_layer(id);
            self.add(stack, layer.iterations.unwrap_or(1), total_ns);
        }
        // Beside layers, the commands are whole inferences, and so the same time again.
        if !self.amounts.is_empty() {
            return Ok(());
        }
        source.for_each(|command: Command| {
            if let Outcome::Timed(at) = command.outcome {
                let stack = self.stacks.of_site(command.site);
                self.add(stack, 1, at.end_ns.saturating_sub(at.start_ns));
            }
        })
    }
}
