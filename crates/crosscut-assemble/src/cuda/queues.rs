//! Gives the trace its CUDA devices, and a queue for each stream.

use std::collections::BTreeMap;

use crosscut_journal::{
    self as journal,
    cuda::{Activity, StreamCall},
};
use crosscut_trace::{Builder, Device, Id, Process, Queue};
use foldhash::HashMap;
use itertools::Itertools;

use super::{journalled::ProcessCuda, order::StreamKey};

/// The devices of all processes. A process can see them under other ordinals than its sibling.
#[derive(Default)]
pub(super) struct CudaDevices {
    by_identity: HashMap<Identity, Id<Device>>,
    /// Those that have the name of their model, each with an ordinal that it had.
    named: Vec<(Id<Device>, u32)>,
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Uuid(u64),
    /// Its process ended before it could ask for more.
    Ordinal(u32),
    Unknown,
}

impl CudaDevices {
    /// Adds the devices that ran a command, in order of their ordinals.
    pub(super) fn new<'a>(
        processes: impl Iterator<Item = &'a ProcessCuda>,
        builder: &mut Builder,
    ) -> Self {
        let mut this = Self::default();
        let used = processes.flat_map(|cuda| cuda.used_ordinals().map(move |it| (it, cuda)));
        for (ordinal, cuda) in used.sorted_by_key(|&(ordinal, _)| ordinal) {
            this.device(Some(ordinal), &cuda.devices, builder);
        }
        this
    }

    fn device(
        &mut self,
        ordinal: Option<u32>,
        described: &BTreeMap<u32, journal::Device>,
        builder: &mut Builder,
    ) -> Id<Device> {
        let model = ordinal.and_then(|ordinal| described.get(&ordinal));
        let (identity, name) = match (model, ordinal) {
            (Some(model), _) => (Identity::Uuid(model.identity), model.name.clone()),
            (None, Some(ordinal)) => (Identity::Ordinal(ordinal), format!("GPU {ordinal}")),
            (None, None) => (Identity::Unknown, "unknown GPU".into()),
        };
        *self.by_identity.entry(identity).or_insert_with(|| {
            let device = builder.add(Device::new(name));
            self.named.extend(model.and(ordinal).map(|ordinal| (device, ordinal)));
            device
        })
    }

    /// Adds a number to the names of those of one model: the ordinal, unless two have the same.
    pub(super) fn tell_namesakes_apart(self, builder: &mut Builder) {
        let models = self.named.into_iter().into_group_map_by(|&(id, _)| builder[id].name.clone());
        for namesakes in models.into_values().filter(|namesakes| namesakes.len() > 1) {
            let ordinals_differ = namesakes.iter().map(|&(_, ordinal)| ordinal).all_unique();
            for (place, (device, ordinal)) in (0..).zip(namesakes) {
                let number = if ordinals_differ { ordinal } else { place };
                builder[device].name += &format!(" (GPU {number})");
            }
        }
    }
}

/// The queues of one process.
pub(super) struct ProcessQueues {
    process: Id<Process>,
    devices: BTreeMap<u32, Id<Device>>,
    /// By the device's ordinal and CUPTI's ID for the stream.
    by_stream_id: HashMap<(u32, u32), Id<Queue>>,
    /// Where the launches on each stream, and in each context, have run lately.
    by_key: HashMap<Option<StreamKey>, Id<Queue>>,
    by_context: HashMap<u32, Id<Device>>,
}

impl ProcessQueues {
    /// Adds the queues that ran the process's commands, which must have been
    /// [matched](super::matching) with their launches.
    pub(super) fn new(
        process: Id<Process>,
        cuda: &ProcessCuda,
        all: &mut CudaDevices,
        builder: &mut Builder,
    ) -> Self {
        let add = |ordinal| (ordinal, all.device(Some(ordinal), &cuda.devices, builder));
        let mut this = Self {
            process,
            devices: cuda.used_ordinals().map(add).collect(),
            by_stream_id: HashMap::default(),
            by_key: HashMap::default(),
            by_context: HashMap::default(),
        };
        for command in &cuda.commands {
            this.of(&command.record, builder);
        }
        // The first launches can lack their records too. Going backwards leaves each stream's earliest.
        for command in cuda.commands.iter().rev() {
            let Some(call) = command.launch.map(|index| &cuda.calls[index]) else { break };
            if let StreamCall::Launch { stream, .. } = call.effect {
                let queue = this.of(&command.record, builder);
                this.learn(stream.context, StreamKey::of(stream, call.thread), queue, builder);
            }
        }
        this
    }

    /// The queue of one of the commands that [`new`](Self::new) was given.
    pub(super) fn of(&mut self, activity: &Activity, builder: &mut Builder) -> Id<Queue> {
        let add = || builder.add(Queue::new(self.process, self.devices[&activity.device]));
        *self.by_stream_id.entry((activity.device, activity.stream)).or_insert_with(add)
    }

    /// Notes where a launch ran, for others that have no record.
    pub(super) fn learn(
        &mut self,
        context: u32,
        key: Option<StreamKey>,
        queue: Id<Queue>,
        builder: &Builder,
    ) {
        self.by_key.insert(key, queue);
        self.by_context.insert(context, builder[queue].device);
    }

    /// The queue of a launch that has no record.
    pub(super) fn of_undelivered(
        &mut self,
        context: u32,
        key: Option<StreamKey>,
        cuda: &ProcessCuda,
        all: &mut CudaDevices,
        builder: &mut Builder,
    ) -> Id<Queue> {
        *self.by_key.entry(key).or_insert_with(|| {
            let only_ordinal = cuda.devices.keys().copied().exactly_one().ok();
            let known = self.by_context.get(&context).copied();
            let device = known.unwrap_or_else(|| all.device(only_ordinal, &cuda.devices, builder));
            builder.add(Queue::new(self.process, device))
        })
    }
}
