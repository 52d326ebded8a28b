//! Gives the trace its processes, threads, devices and queues.

use std::cmp::Reverse;

use crosscut_trace::{Builder, Device, Id, Process, Queue, Thread};
use foldhash::HashMap;
use itertools::Itertools;

use crate::{DeviceCommand, backward, events::ThreadEvents, timeline::PlaceNames};

/// What stands for a name that the file does not give.
pub const UNNAMED: &str = "[unnamed]";

/// A thread of the trace, with its events.
pub(crate) struct HostThread {
    pub(crate) id: Id<Thread>,
    pub(crate) is_autograd_engine: bool,
    pub(crate) events: ThreadEvents,
}

/// A process of the trace.
pub(crate) struct HostProcess {
    pub(crate) id: Id<Process>,
    pub(crate) pid: u32,
    /// Never empty. The first runs the main loop, and those of the autograd engine are last.
    pub(crate) threads: Vec<HostThread>,
}

/// Adds the processes that have events or commands. The one that made most calls is the first.
pub(crate) fn add_processes(
    builder: &mut Builder,
    names: &PlaceNames,
    threads: impl IntoIterator<Item = ((u32, u32), ThreadEvents)>,
    commands: &[DeviceCommand],
) -> Vec<HostProcess> {
    let active = threads.into_iter().filter(|(_, events)| events.times().next().is_some());
    let mut by_pid = active.map(|((pid, tid), events)| (pid, (tid, events))).into_group_map();

    // A command needs a thread to stand for its process, even if the file has only the device's side.
    let only_pid = by_pid.is_empty().then_some(0);
    for pid in commands.iter().filter_map(|command| command.pid.or(only_pid)) {
        by_pid.entry(pid).or_insert_with(|| vec![(pid, ThreadEvents::default())]);
    }

    let by_activity = by_pid.into_iter().sorted_by_cached_key(|(pid, threads)| {
        let calls: usize = threads.iter().map(|(_, events)| events.calls.len()).sum();
        let ranges: usize = threads.iter().map(|(_, events)| events.ranges.len()).sum();
        (Reverse((calls, ranges)), *pid)
    });
    by_activity.map(|(pid, threads)| add_process(builder, names, pid, threads)).collect()
}

fn add_process(
    builder: &mut Builder,
    names: &PlaceNames,
    pid: u32,
    mut threads: Vec<(u32, ThreadEvents)>,
) -> HostProcess {
    let process_name = names.processes.get(&pid).map_or(UNNAMED, String::as_str);
    let id = builder.add(Process::new(pid, process_name));
    let name_of = |tid| names.threads.get(&(pid, tid)).map_or(UNNAMED, String::as_str);
    let is_engine = |tid, events: &_| backward::is_engine_thread(pid, tid, name_of(tid), events);

    threads.sort_by_cached_key(|(tid, events)| {
        let activity = (backward::has_steps(events), events.calls.len(), events.ranges.len());
        (is_engine(*tid, events), Reverse(activity), *tid)
    });
    let main_tid = threads.first().map(|&(tid, _)| tid);
    let add_thread = |(tid, mut events): (u32, ThreadEvents)| {
        events.sort();
        let is_autograd_engine = is_engine(tid, &events);
        let mut thread = Thread::new(id, tid, name_of(tid));
        thread.works_for_tid = main_tid.filter(|&main_tid| is_autograd_engine && main_tid != tid);
        HostThread { id: builder.add(thread), is_autograd_engine, events }
    };
    HostProcess { id, pid, threads: threads.into_iter().map(add_thread).collect() }
}

/// The trace's devices and queues, by the file's numbers.
pub(crate) struct Queues {
    devices: HashMap<u32, Id<Device>>,
    queues: HashMap<(Id<Process>, u32, u64), Id<Queue>>,
}

impl Queues {
    /// Adds the devices that ran a command. Those of one model are told apart by their numbers.
    pub(crate) fn new(
        builder: &mut Builder,
        names: &PlaceNames,
        commands: &[DeviceCommand],
    ) -> Self {
        let numbers: Vec<_> = commands.iter().map(|it| it.device).unique().sorted().collect();
        // ROCm's commands count the CPUs among the devices, and its list of devices does not.
        let only_model = names.devices.values().all_equal_value().ok();
        let model_of =
            |number| names.devices.get(&number).or(only_model).filter(|it| !it.is_empty());
        let of_each_model = numbers.iter().filter_map(|&number| model_of(number)).counts();
        let devices = numbers.iter().map(|&number| {
            let name = match model_of(number) {
                None => format!("GPU {number}"),
                Some(model) if of_each_model[model] > 1 => format!("{model} (GPU {number})"),
                Some(model) => model.clone(),
            };
            (number, builder.add(Device::new(name)))
        });
        Self { devices: devices.collect(), queues: HashMap::default() }
    }

    /// The queue of one of the commands that [`new`](Self::new) was given.
    pub(crate) fn of(
        &mut self,
        builder: &mut Builder,
        process: Id<Process>,
        command: &DeviceCommand,
    ) -> Id<Queue> {
        let device = self.devices[&command.device];
        let queue = self.queues.entry((process, command.device, command.stream));
        *queue.or_insert_with(|| builder.add(Queue::new(process, device)))
    }
}
