//! Stacks with their weights, which is all that a flame graph needs.

use std::collections::BTreeMap;

use crosscut_trace::{Outcome, StackId, Trace};

use crate::{stacks::Stacks, timeline::timed_layers};

/// What a stack is weighted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Weight {
    /// CPU samples.
    Cpu,
    /// Device time, under the stack and the spans that enqueued it.
    Device,
}

/// A trace has nothing to weight stacks by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the trace has no {}; `crosscut report` says why", match .0 {
    Weight::Cpu => "CPU samples",
    Weight::Device => "device times",
})]
pub struct NotMeasured(Weight);

/// What falls to one stack.
#[derive(Clone, Copy, Default)]
pub(crate) struct Amount {
    /// Samples or commands.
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
}

impl<'a> Profile<'a> {
    /// Weighs the stacks of `trace`.
    pub fn new(trace: &'a Trace, weight: Weight) -> Result<Self, NotMeasured> {
        let mut profile =
            Self { trace, weight, stacks: Stacks::new(trace), amounts: BTreeMap::new() };
        match weight {
            Weight::Cpu => profile.add_samples(),
            Weight::Device => profile.add_device_time(),
        }
        let sampled = weight == Weight::Cpu && trace.run.sampling.is_some();
        if profile.amounts.is_empty() && !sampled { Err(NotMeasured(weight)) } else { Ok(profile) }
    }

    fn add(&mut self, stack: StackId, count: u64, weight: u64) {
        let amount = self.amounts.entry(stack).or_default();
        amount.count = amount.count.saturating_add(count);
        amount.weight = amount.weight.saturating_add(weight);
    }

    fn add_samples(&mut self) {
        for sample in self.trace.events.samples.iter() {
            let stack = self.stacks.of_sample(sample.stack);
            self.add(stack, sample.weight.into(), sample.weight.into());
        }
    }

    fn add_device_time(&mut self) {
        for (id, layer, total_ns) in timed_layers(self.trace) {
            let stack = self.stacks.of_layer(id);
            self.add(stack, layer.iterations.unwrap_or(1), total_ns);
        }
        // Beside layers, the commands are whole inferences, and so the same time again.
        if !self.amounts.is_empty() {
            return;
        }
        for command in self.trace.events.commands.iter() {
            if let Outcome::Timed(at) = command.outcome {
                let stack = self.stacks.of_site(command.site);
                self.add(stack, 1, at.end_ns.saturating_sub(at.start_ns));
            }
        }
    }
}
