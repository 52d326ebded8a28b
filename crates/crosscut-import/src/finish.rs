//! Makes a trace from a timeline, one process at a time.

use crosscut_trace::{Builder, Capabilities, Origin, ProfilingVerbosity, Trace};
use foldhash::HashMap;
use itertools::Itertools;

use crate::{
    Timeline,
    backward::History,
    calls::{CallWriter, Oddities},
    clock::Clock,
    notices, numbered,
    places::{self, HostThread, Queues},
    sweep::{Role, Sweep},
};

impl Timeline {
    /// The trace, whose time 0 is the first event. `epoch_ns` is the Unix time at the file's time 0.
    pub fn finish(mut self, epoch_ns: Option<i64>) -> Trace {
        let clock = Clock::fit(&mut self);
        numbered::fold(&mut self);
        let Self { mut builder, threads, commands, names } = self;
        let processes = places::add_processes(&mut builder, &names, threads, &commands);
        let mut queues = Queues::new(&mut builder, &names, &commands);
        let has_calls =
            processes.iter().flat_map(|it| &it.threads).any(|it| !it.events.calls.is_empty());
        describe_run(&mut builder, clock, epoch_ns, has_calls || commands.is_empty());

        let first_pid = processes.first().map_or(0, |process| process.pid);
        let mut commands = commands.into_iter().into_group_map_by(|it| it.pid.unwrap_or(first_pid));
        let mut oddities = Oddities::default();
        let mut abandoned = 0;
        for process in processes {
            // Beside ranks that were traced for longer, it must not seem to leave its device idle.
            builder[process.id].end_ns = Some(clock.duration_ns());
            let mut commands = commands.remove(&process.pid).unwrap_or_default();
            let mut sweep = Sweep {
                builder: &mut builder,
                clock,
                calls: CallWriter::new(&process, &mut commands, clock, &mut queues, &mut oddities),
                forward_operators: HashMap::default(),
                abandoned: 0,
            };
            sweep_threads(&mut sweep, process.threads);
            abandoned += sweep.abandoned;
        }

        if oddities.without_launch > 0 {
            builder.notice(notices::without_launch(oddities.without_launch));
        }
        if oddities.early > 0 {
            builder.notice(notices::before_launch(oddities.early, oddities.earliest_by_ns));
        }
        if abandoned > 0 {
            builder.notice(notices::too_many_overlap(abandoned));
        }
        builder.finish()
    }
}

/// The main thread comes first and the autograd engine's last, which is the order that they need.
fn sweep_threads(sweep: &mut Sweep<'_>, threads: Vec<HostThread>) {
    let needs_history = threads.iter().any(|thread| thread.is_autograd_engine);
    let mut history = History::default();
    for (index, thread) in threads.into_iter().enumerate() {
        let role = match index {
            0 => Role::Main(needs_history.then_some(&mut history)),
            _ if thread.is_autograd_engine => Role::AutogradEngine(&history),
            _ => Role::Other,
        };
        sweep.run(&thread, role);
    }
}

fn describe_run(builder: &mut Builder, clock: Clock, epoch_ns: Option<i64>, host_calls: bool) {
    let mut capabilities = Capabilities::default();
    capabilities.host_calls = host_calls;
    capabilities.wall_time = true;
    let start_unix_ns = epoch_ns.and_then(|epoch_ns| epoch_ns.checked_add(clock.origin_ns()));

    let run = builder.run_mut();
    run.origin = Origin::Imported;
    run.verbosity = ProfilingVerbosity::Detailed;
    run.duration_ns = clock.duration_ns();
    run.start_unix_ns = start_unix_ns.and_then(|ns| ns.try_into().ok());
    run.set_capabilities(capabilities);
}
