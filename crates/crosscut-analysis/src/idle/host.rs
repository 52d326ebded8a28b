//! What the processes that feed a device were doing at each moment.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
};

use crosscut_trace::{Call, Class, Command, Id, Process, Sample, Site, Trace};

use crate::{
    context::Context,
    intervals::{Collector, Intervals},
};

/// One `T` for each kind of call that explains idle time.
#[derive(Clone, Default)]
pub(super) struct ByCall<T> {
    pub(super) builds: T,
    /// A blocking enqueue is one of these too.
    pub(super) waits: T,
    pub(super) enqueues: T,
    /// Allocations and the like, which only imports have.
    pub(super) others: T,
}

/// Collects, for each process, when any of its threads was inside the device API.
pub(crate) struct HostCalls(Vec<ByCall<Collector>>);

impl HostCalls {
    pub(crate) fn new(trace: &Trace) -> Self {
        Self(vec![ByCall::default(); trace.processes.len()])
    }

    pub(crate) fn add_call(&mut self, trace: &Trace, call: &Call) {
        let site = &trace.sites[call.site];
        let process = self.of(trace, site);
        let alike = match trace.operations[site.operation].class {
            Class::Build => &mut process.builds,
            Class::Launch => &mut process.enqueues,
            Class::Wait => &mut process.waits,
            _ => &mut process.others,
        };
        alike.push((call.start_ns, call.end_ns));
    }

    #[inline]
    pub(crate) fn add_command(&mut self, trace: &Trace, command: &Command) {
        if command.own_enqueue_ns().is_some() {
            let process = self.of(trace, &trace.sites[command.site]);
            process.enqueues.push((command.enqueue_ns, command.return_ns));
        }
    }

    #[inline]
    fn of(&mut self, trace: &Trace, site: &Site) -> &mut ByCall<Collector> {
        &mut self.0[trace.threads[site.thread].process.index()]
    }
}

/// What one process did.
pub(super) struct ProcessActivity {
    calls: ByCall<Intervals>,
    /// Those of the program's threads, in order of time.
    samples: Vec<Sample>,
}

impl ProcessActivity {
    pub(super) fn of_each(context: &Context, HostCalls(calls): HostCalls) -> Vec<Self> {
        let finish = |ByCall { builds, waits, enqueues, others }: ByCall<Collector>| Self {
            calls: ByCall {
                builds: builds.finish(),
                waits: waits.finish(),
                enqueues: enqueues.finish(),
                others: others.finish(),
            },
            samples: Vec::new(),
        };
        let mut processes: Vec<_> = calls.into_iter().map(finish).collect();
        for sample in context.host_samples() {
            processes[context.process_index(sample.thread)].samples.push(sample);
        }
        for process in &mut processes {
            process.samples.sort_by_key(|sample| sample.time_ns);
        }
        processes
    }
}

/// The *host* of one device: the processes that have a queue on it, taken together.
pub(super) struct Host<'a> {
    /// When the device ran commands that the report leaves out.
    pub(super) other_work: Cow<'a, Intervals>,
    /// When none of them was alive.
    pub(super) absent: Intervals,
    pub(super) calls: ByCall<Cow<'a, Intervals>>,
    /// In order of time.
    pub(super) samples: Cow<'a, [Sample]>,
}

impl<'a> Host<'a> {
    /// A process that has no queue at all may be compiling or preparing data for those of its rank.
    /// So its calls and samples count too, though its being alive does not.
    pub(super) fn of_each_device(
        context: &Context<'a>,
        activity: &'a [ProcessActivity],
    ) -> Vec<Self> {
        let trace = context.trace;
        let mut queue_owners = vec![BTreeSet::<Id<Process>>::new(); trace.devices.len()];
        let mut has_queue = vec![false; trace.processes.len()];
        for queue in trace.queues.rows() {
            queue_owners[queue.device.index()].insert(queue.process);
            has_queue[queue.process.index()] = true;
        }
        let mut queueless_by_rank = BTreeMap::<Option<u32>, Vec<Id<Process>>>::new();
        for (id, process) in trace.processes.iter().filter(|(id, _)| !has_queue[id.index()]) {
            queueless_by_rank.entry(process.rank).or_default().push(id);
        }

        let host_of = |(device, owners): (usize, BTreeSet<Id<Process>>)| {
            let rank = owners.first().map(|&owner| trace.processes[owner].rank);
            let queueless = rank.and_then(|rank| queueless_by_rank.get(&rank));
            let members = owners.iter().chain(queueless.into_iter().flatten());
            let members: Vec<_> = members.map(|id| &activity[id.index()]).collect();
            let lifetimes: Vec<_> =
                owners.iter().map(|&id| lifetime(&trace.processes[id])).collect();
            let other_work = Intervals::union(context.window.other_work.get(device));
            Self::new(&members, Intervals::union(&lifetimes).complement(), other_work)
        };
        queue_owners.into_iter().enumerate().map(host_of).collect()
    }

    fn new(
        members: &[&'a ProcessActivity],
        absent: Intervals,
        other_work: Cow<'a, Intervals>,
    ) -> Self {
        let calls = ByCall {
            builds: Intervals::union(members.iter().map(|it| &it.calls.builds)),
            waits: Intervals::union(members.iter().map(|it| &it.calls.waits)),
            enqueues: Intervals::union(members.iter().map(|it| &it.calls.enqueues)),
            others: Intervals::union(members.iter().map(|it| &it.calls.others)),
        };
        if let [only] = members {
            return Self { other_work, absent, calls, samples: Cow::Borrowed(&only.samples) };
        }
        let mut samples: Vec<_> = members.iter().flat_map(|it| &it.samples).copied().collect();
        samples.sort_by_key(|sample| sample.time_ns);
        Self { other_work, absent, calls, samples: Cow::Owned(samples) }
    }
}

fn lifetime(process: &Process) -> Intervals {
    Intervals::between(process.start_ns, process.end_ns.unwrap_or(u64::MAX))
}
