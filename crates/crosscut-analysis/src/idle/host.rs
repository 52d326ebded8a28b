//! What the processes that feed a device were doing at each moment.

use std::borrow::Cow;

use crosscut_trace::{Class, Function, Id, Sample, StackId};

use super::Cause;
use crate::{
    intervals::{Collector, Intervals},
    study::Study,
    tally::{Sums, add, scale},
};

/// The causes that are known to the nanosecond. A blocking enqueue is a wait.
const CALLS: [Cause; 3] = [Cause::Build, Cause::Wait, Cause::Enqueue];

#[derive(Clone)]
pub(super) struct Host {
    pub(super) alive: Intervals,
    pub(super) calls: [(Cause, Intervals); 3],
    /// In order of time.
    samples: Vec<Sample>,
}

/// The part of some time in which at least one thread was on a CPU, estimated from samples.
#[derive(Clone, Debug, Default)]
pub(crate) struct Running {
    pub(crate) code_ns: u64,
    pub(crate) mpi_ns: u64,
    pub(crate) driver_ns: u64,
    /// `code_ns` by function.
    pub(crate) functions: Sums<Id<Function>>,
    /// Its samples, by the stack that ends in the program's own code.
    pub(crate) stacks: Sums<StackId>,
}

impl Running {
    pub(crate) fn total_ns(&self) -> u64 {
        self.code_ns + self.mpi_ns + self.driver_ns
    }
}

impl Host {
    pub(super) fn of_each_process(study: &Study) -> Vec<Self> {
        let trace = study.trace;
        let mut calls = vec![<[Collector; 3]>::default(); trace.processes.len()];
        for call in trace.events.calls.iter() {
            let site = &trace.sites[call.site];
            let [builds, waits, _] = &mut calls[study.process_index(site.thread)];
            let is_build = trace.operations[site.operation].class == Class::Build;
            if is_build { builds } else { waits }.push((call.start_ns, call.end_ns));
        }
        for command in trace.events.commands.iter() {
            let [.., enqueues] = &mut calls[study.process_index(trace.sites[command.site].thread)];
            enqueues.push((command.enqueue_ns, command.return_ns));
        }
        let mut hosts: Vec<_> = (trace.processes.rows().iter().zip(calls))
            .map(|(process, mut calls)| Self {
                alive: Intervals::between(process.start_ns, process.end_ns.unwrap_or(u64::MAX)),
                calls: [0, 1, 2].map(|i| (CALLS[i], std::mem::take(&mut calls[i]).finish())),
                samples: Vec::new(),
            })
            .collect();
        if !trace.queues.is_empty() {
            for sample in study.host_samples() {
                hosts[study.process_index(sample.thread)].samples.push(sample);
            }
        }
        hosts.iter_mut().for_each(|host| host.samples.sort_by_key(|sample| sample.time_ns));
        hosts
    }

    pub(super) fn together<'a>(hosts: impl Iterator<Item = &'a Self>) -> Cow<'a, Self> {
        let hosts: Vec<_> = hosts.collect();
        if let [only] = hosts[..] {
            return Cow::Borrowed(only);
        }
        let mut samples: Vec<_> = hosts.iter().flat_map(|host| &host.samples).copied().collect();
        samples.sort_by_key(|sample| sample.time_ns);
        let calls = |i: usize| Intervals::union(hosts.iter().map(|host| &host.calls[i].1));
        Cow::Owned(Self {
            alive: Intervals::union(hosts.iter().map(|host| &host.alive)),
            calls: [0, 1, 2].map(|i| (CALLS[i], calls(i))),
            samples,
        })
    }

    /// How `times` was spent on a CPU; `None` unless samples measure time.
    pub(super) fn running(&self, study: &Study, times: &Intervals) -> Option<Running> {
        let period_ns = study.period_ns()?;
        let (mut inside, mut previous_ns) = (times.cursor(), 0);
        let (mut running_ns, mut all, mut code, mut mpi) = (0, 0, 0, 0);
        let (mut functions, mut stacks) = (Sums::default(), Sums::default());
        for sample in &self.samples {
            let since_ns = sample.time_ns - std::mem::replace(&mut previous_ns, sample.time_ns);
            if !inside.contains(sample.time_ns) {
                continue;
            }
            // Threads that run side by side stand for the same time.
            let weight = u64::from(sample.weight);
            add(&mut running_ns, since_ns.min(weight.saturating_mul(period_ns)));
            add(&mut all, weight);
            let blame = study.blames.of(sample.stack);
            if blame.in_mpi {
                add(&mut mpi, weight);
            } else if !blame.is_overhead() {
                add(&mut code, weight);
                study.function_of(sample).inspect(|&function| functions.add(function, weight));
                blame.own.inspect(|&stack| stacks.add(stack, weight));
            }
        }
        let running_ns = running_ns.min(times.total_ns());
        let time_of = |weight| scale(running_ns, weight, all);
        Some(Running {
            code_ns: time_of(code),
            mpi_ns: time_of(mpi),
            driver_ns: running_ns - time_of(code) - time_of(mpi),
            functions: functions.ranked().into_iter().map(|(f, w)| (f, time_of(w))).collect(),
            stacks,
        })
    }
}
