//! Writes a process's calls, and the commands that they launched.

use crosscut_names::blocks_its_caller;
use crosscut_trace::{
    Builder, Call, Class, Command, Id, Launch, Operation, Outcome, Process, Ready, Site, Stages,
    Thread,
};

use crate::{
    ApiCall, DeviceCommand, Interval,
    backward::Context,
    clock::Clock,
    commands::{self, Pending},
    places::{HostProcess, Queues},
};

/// What is odd about the commands that have been written.
#[derive(Debug, Default)]
pub(crate) struct Oddities {
    pub(crate) without_launch: u64,
    /// Those that seem to start before their launch, and by how much at most.
    pub(crate) early: u64,
    pub(crate) earliest_by_ns: u64,
}

/// Writes the calls of one process.
pub(crate) struct CallWriter<'a> {
    process: Id<Process>,
    clock: Clock,
    pending: Pending<'a>,
    /// Whether the process ever made one stream wait for another.
    links_streams: bool,
    queues: &'a mut Queues,
    oddities: &'a mut Oddities,
}

/// Where and when commands were enqueued.
#[derive(Clone, Copy)]
struct Enqueue {
    thread: Id<Thread>,
    context: Context,
    time: Interval,
    launch: Launch,
}

impl<'a> CallWriter<'a> {
    pub(crate) fn new(
        process: &HostProcess,
        commands: &'a mut [DeviceCommand],
        clock: Clock,
        queues: &'a mut Queues,
        oddities: &'a mut Oddities,
    ) -> Self {
        let mut calls = process.threads.iter().flat_map(|thread| &thread.events.calls);
        Self {
            process: process.id,
            clock,
            pending: Pending::new(process, commands),
            links_streams: calls.any(|call| call.name.links_streams),
            queues,
            oddities,
        }
    }

    /// Writes `call`, which `thread` made in `context`, and its commands.
    pub(crate) fn write(
        &mut self,
        builder: &mut Builder,
        thread: Id<Thread>,
        context: Context,
        call: &ApiCall,
    ) {
        let commands = self.pending.take_launched_by(call);
        let site = site_of(thread, operation_of(builder, call, commands), context);
        let Interval { start_ns, end_ns } = call.time;
        let mut row = Call::new(builder.add(site), self.clock.at(start_ns), self.clock.at(end_ns));
        let id = builder.reserve_ids(1);
        row.id = Some(id);
        builder.push(row);

        let launch = if commands.len() == 1 { Launch::Own } else { Launch::Shared(id) };
        for command in commands {
            self.write_command(
                builder,
                Enqueue { thread, context, time: call.time, launch },
                command,
            );
        }
    }

    /// Writes the commands without a launch that have started by `now_ns`. They must go in order
    /// among the commands of `thread`, which stands for their process.
    pub(crate) fn write_without_launch(
        &mut self,
        builder: &mut Builder,
        thread: Id<Thread>,
        now_ns: i64,
    ) {
        while let Some(command) = self.pending.take_without_launch(now_ns) {
            self.oddities.without_launch += 1;
            let time = Interval::moment(commands::start_ns(command));
            let enqueue =
                Enqueue { thread, context: Context::default(), time, launch: Launch::Unknown };
            self.write_command(builder, enqueue, command);
        }
    }

    fn write_command(&mut self, builder: &mut Builder, enqueue: Enqueue, command: &DeviceCommand) {
        let clock = self.clock;
        let mut site = site_of(enqueue.thread, command.operation, enqueue.context);
        site.queue = Some(self.queues.of(builder, self.process, command));
        let outcome = command.time.map_or(Outcome::Untimed, |time| {
            Outcome::Timed(Stages::new(clock.at(time.start_ns), clock.at(time.end_ns)))
        });
        let (enqueue_ns, return_ns) = (enqueue.time.start_ns, enqueue.time.end_ns);
        let mut row =
            Command::new(builder.add(site), clock.at(enqueue_ns), clock.at(return_ns), outcome);
        row.detail = command.detail;
        row.id = Some(builder.reserve_ids(1));
        row.launch = enqueue.launch;
        // The files do not say what a stream or a graph's node waited for.
        if self.links_streams || enqueue.launch != Launch::Own {
            row.ready = Ready::Unknown;
        }
        builder.push(row);

        if let Some(time) = command.time.filter(|time| time.start_ns < enqueue_ns) {
            let early_by_ns = enqueue_ns.abs_diff(time.start_ns);
            self.oddities.early += 1;
            self.oddities.earliest_by_ns = self.oddities.earliest_by_ns.max(early_by_ns);
        }
    }
}

fn site_of(thread: Id<Thread>, operation: Id<Operation>, context: Context) -> Site {
    let mut site = Site::new(thread, operation);
    site.stack = context.stack;
    site.scope = context.scope;
    site
}

/// A call's commands can show it to be more than its name says.
fn operation_of(
    builder: &mut Builder,
    call: &ApiCall,
    commands: &[DeviceCommand],
) -> Id<Operation> {
    let named = &builder[call.name.operation];
    let class = match commands {
        [only] if blocks_its_caller(&builder[only.operation]) => Class::Wait,
        [_, ..] if named.class == Class::Other => Class::Launch,
        _ => return call.name.operation,
    };
    builder.add(Operation::new(named.kind.clone(), class))
}
