//! Writes the commands of a launch, and those that have none.

use crosscut_journal::cuda::{Activity, CudaStream, DeviceWork, HostMemory, LaunchKind};
use crosscut_names::blocks_its_caller;
use crosscut_trace::{
    Class, Command, Dependency, EventId, Id, Launch, Operation, Outcome, Queue, Ready, Site,
};

use super::{HostCall, ProcessWriter, Records};
use crate::{
    cuda::{
        Output,
        journalled::{CudaCall, Delivered},
        operations::{self, Described},
        order::{Awaited, Frontier, StreamKey},
        times::{self, Ran},
    },
    dependencies::ready_after,
    notices::WhyUntimed,
};

/// A command that is about to be written.
struct NewCommand {
    described: Described,
    queue: Id<Queue>,
    times: Result<Ran, WhyUntimed>,
}

impl ProcessWriter<'_, '_> {
    /// Writes a launch's commands. If the call also waits for them, it becomes a wait, and the
    /// result has them.
    pub(super) fn launch(
        &mut self,
        call: &CudaCall,
        launch: &mut HostCall,
        stream: CudaStream,
        kind: LaunchKind,
        records: Records<'_>,
    ) -> Frontier {
        let key = StreamKey::of(stream, call.thread);
        let delivered = records.commands.iter().map(|it| self.delivered(it, call.start_ns));
        let mut commands = Vec::from_iter(delivered);
        match commands.first() {
            Some(first) => self.queues.learn(stream.context, key, first.queue, self.out.builder),
            None if records.is_repeat || self.order.is_captured(key) => return Frontier::default(),
            None => commands.push(self.undelivered(call, launch, stream, kind)),
        }
        if let Some(is_truncated) = launch.raw.is_truncated {
            self.out.enqueue_stacks.add(1, is_truncated);
        }

        let before = key.map_or_else(Frontier::unknown, |key| self.order.frontier(key).clone());
        let is_alone = commands.len() == 1;
        let mut work = Frontier::default();
        for new in &commands {
            let mut command = self.command(new, launch.site, launch.start_ns, launch.end_ns);
            let id = self.out.builder.reserve_ids(1);
            command.id = Some(id);
            let is_first_of_queue = work.commands.iter().all(|it| it.queue != new.queue);
            if is_first_of_queue {
                command.ready = self.write_wait_list(id, launch.start_ns, new.queue, &before);
            }
            if !is_alone {
                // CUPTI does not tell of the edges inside a graph.
                command.ready = Ready::Unknown;
                command.launch = Launch::Shared(launch.id);
            }
            work.add(Awaited { id, queue: new.queue, end_ns: end_of(&command) });
            self.out.events.entry(call.thread).or_default().commands.push(command);
        }

        let is_awaited = is_alone && self.waits_for_copy(launch, &commands[0], records, &work);
        let awaited = if is_awaited { work.clone() } else { Frontier::default() };
        if is_awaited {
            let name = self.out.builder[launch.site.operation].kind.clone();
            launch.site.operation = self.out.builder.add(Operation::new(name, Class::Wait));
        }
        self.order.advance(stream.context, key, work);
        awaited
    }

    /// Whether a launch returned only when its one command was over. A copy of pageable memory can,
    /// even in a call named `Async`. A plain copy that stays on the device does not.
    fn waits_for_copy(
        &self,
        launch: &HostCall,
        command: &NewCommand,
        records: Records<'_>,
        work: &Frontier,
    ) -> bool {
        let builder = &self.out.builder;
        let is_pageable = |record: &Delivered<Activity>| {
            matches!(
                record.record.work,
                DeviceWork::Copy { host_memory: Some(HostMemory::Pageable), .. }
            )
        };
        let may_wait = builder[launch.site.operation].class == Class::Wait
            || records.commands.iter().any(is_pageable);
        let has_ended = |it: &Awaited| it.end_ns.is_some_and(|end_ns| end_ns <= launch.end_ns);
        blocks_its_caller(&builder[command.described.operation])
            || may_wait && work.commands.iter().all(has_ended)
    }

    fn delivered(&mut self, command: &Delivered<Activity>, earliest_ns: u64) -> NewCommand {
        let Output { builder, details, operations, .. } = self.out;
        let labels = &self.around.streams.shared.labels;
        NewCommand {
            described: operations.describe(command.record.work, labels, details, builder),
            queue: self.queues.of(&command.record, builder),
            times: times::check(command, earliest_ns, self.around.window),
        }
    }

    /// What stands for the commands of a launch that has no record.
    fn undelivered(
        &mut self,
        call: &CudaCall,
        launch: &HostCall,
        stream: CudaStream,
        kind: LaunchKind,
    ) -> NewCommand {
        let Output { builder, devices, .. } = self.out;
        let key = StreamKey::of(stream, call.thread);
        let unnamed = || builder.add(operations::undelivered_operation(kind));
        let operation = launch.raw.kernel.unwrap_or_else(unnamed);
        NewCommand {
            described: Described { operation, detail: None },
            queue: self.queues.of_undelivered(stream.context, key, self.cuda, devices, builder),
            times: Err(self.cuda.why_undelivered(call.start_ns)),
        }
    }

    fn command(
        &mut self,
        new: &NewCommand,
        mut site: Site,
        enqueue_ns: u64,
        return_ns: u64,
    ) -> Command {
        let Output { builder, times, .. } = self.out;
        site.operation = new.described.operation;
        site.queue = Some(new.queue);
        let outcome = times.outcome(new.times, builder[new.queue].device, self.around.window);
        let mut command = Command::new(builder.add(site), enqueue_ns, return_ns, outcome);
        command.detail = new.described.detail;
        command
    }

    /// Writes what a command waited for, besides its own queue, and gives when that was over.
    fn write_wait_list(
        &mut self,
        waiter: EventId,
        time_ns: u64,
        queue: Id<Queue>,
        before: &Frontier,
    ) -> Ready {
        let mut ready = Ready::AtOnce;
        for awaited in before.commands.iter().filter(|awaited| awaited.queue != queue) {
            self.out.builder.push(Dependency::new(waiter, time_ns, Some(awaited.id)));
            ready = ready_after(ready, awaited.end_ns);
        }
        if before.has_unknown {
            self.out.builder.push(Dependency::new(waiter, time_ns, None));
            ready = Ready::Unknown;
        }
        ready
    }

    /// A command without a launch, with the time that stands for its enqueue.
    pub(super) fn with_time<'c>(
        &self,
        command: &'c Delivered<Activity>,
    ) -> (u64, &'c Delivered<Activity>) {
        let times = times::check(command, self.earliest_ns(command), self.around.window);
        (times.map_or(command.arrival_ns, |ran| ran.start_ns), command)
    }

    fn earliest_ns(&self, without_launch: &Delivered<Activity>) -> u64 {
        self.cuda.beginning_before(without_launch.arrival_ns).unwrap_or(0)
    }

    pub(super) fn write_without_launch(
        &mut self,
        (time_ns, delivered): (u64, &Delivered<Activity>),
    ) {
        let window = self.around.window;
        let Some(thread) = self.cuda.first_thread.filter(|_| window.contains(time_ns)) else {
            return;
        };
        let new = self.delivered(delivered, self.earliest_ns(delivered));
        let site = Site::new(thread, new.described.operation);
        let mut command = self.command(&new, site, window.clip(time_ns), window.clip(time_ns));
        command.id = Some(self.out.builder.reserve_ids(1));
        command.launch = Launch::Unknown;
        command.ready = Ready::Unknown;
        self.out.events.entry(thread).or_default().commands.push(command);
        self.out.without_launch += 1;
    }
}

fn end_of(command: &Command) -> Option<u64> {
    match command.outcome {
        Outcome::Timed(stages) => Some(stages.end_ns),
        _ => None,
    }
}
