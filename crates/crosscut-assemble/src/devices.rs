//! The trace's devices and queues, each with its clock.

use std::collections::BTreeMap;

use crosscut_journal as journal;
use crosscut_trace::{Builder, Device, Id, Outcome, Process, Queue};
use foldhash::HashMap;

use crate::{
    device_clock::{ClockEvidence, Conversion, DeviceClock},
    notices::{self, WhyUntimed},
    raw_outcome::RawOutcome,
    rows::CommandRow,
    window::Window,
};

/// Finds devices and queues by what the journal says of them, and gathers evidence on their clocks.
#[derive(Default)]
pub(crate) struct Devices {
    by_identity: HashMap<journal::Device, Id<Device>>,
    queues: HashMap<(u32, Id<Process>), Id<Queue>>,
    /// A driver may count from its own start, so each process has its own clock for a device.
    clock_places: HashMap<(Id<Process>, Id<Device>), usize>,
    clocks: Vec<(Id<Device>, ClockEvidence)>,
    /// For each queue, its place in `clocks`.
    clock_of_queue: Vec<usize>,
}

impl Devices {
    /// The queue that has this number in the journal. It is added, with its device, if it is new.
    pub(crate) fn queue(
        &mut self,
        number: u32,
        process: Id<Process>,
        given: journal::Queue,
        builder: &mut Builder,
    ) -> Id<Queue> {
        if let Some(&known) = self.queues.get(&(number, process)) {
            return known;
        }
        let resolution_ns = given.device.resolution_ns;
        let device = *self.by_identity.entry(given.device).or_insert_with_key(|given| {
            let mut device = Device::new(given.name.as_str());
            device.is_host = given.is_host;
            builder.add(device)
        });
        let clock = *self.clock_places.entry((process, device)).or_insert_with(|| {
            self.clocks.push((device, ClockEvidence::new(resolution_ns)));
            self.clocks.len() - 1
        });
        self.clock_of_queue.push(clock);

        let mut queue = Queue::new(process, device);
        queue.out_of_order = given.out_of_order;
        let id = builder.add(queue);
        self.queues.insert((number, process), id);
        id
    }

    #[inline]
    pub(crate) fn clock_mut(&mut self, queue: Id<Queue>) -> &mut ClockEvidence {
        &mut self.clocks[self.clock_of_queue[queue.index()]].1
    }

    /// Call this once every command has given its evidence.
    pub(crate) fn fit_clocks(&mut self) -> DeviceTiming {
        let fit = |(device, evidence): &mut (_, ClockEvidence)| FittedClock {
            device: *device,
            clock: evidence.fit(),
            worst_error_ns: None,
            was_missed: false,
        };
        DeviceTiming {
            clocks: self.clocks.iter_mut().map(fit).collect(),
            clock_of_queue: self.clock_of_queue.clone(),
            untimed: BTreeMap::new(),
        }
    }
}

/// Gives commands their outcomes, and keeps count of why some have no times.
pub(crate) struct DeviceTiming {
    clocks: Vec<FittedClock>,
    clock_of_queue: Vec<usize>,
    untimed: BTreeMap<WhyUntimed, u64>,
}

struct FittedClock {
    device: Id<Device>,
    clock: DeviceClock,
    /// `None` until it has timed a command.
    worst_error_ns: Option<u64>,
    /// Whether a command is untimed because this clock has no fit.
    was_missed: bool,
}

impl DeviceTiming {
    /// The outcome of a command that goes into the trace. Call this once for each.
    #[inline]
    pub(crate) fn outcome(
        &mut self,
        queue: Id<Queue>,
        row: &CommandRow,
        window: Window,
    ) -> Outcome {
        if matches!(row.outcome, RawOutcome::Failed) {
            return Outcome::Failed;
        }
        let fitted = &mut self.clocks[self.clock_of_queue[queue.index()]];
        match fitted.clock.convert(row, window) {
            Conversion::Timed { stages, error_ns } => {
                fitted.worst_error_ns = fitted.worst_error_ns.max(Some(error_ns));
                return Outcome::Timed(stages);
            }
            Conversion::Untimed(why) => *self.untimed.entry(why).or_default() += 1,
            Conversion::NoClock => fitted.was_missed = true,
        }
        Outcome::Untimed
    }

    /// When a command ended, as the trace has it.
    pub(crate) fn end_ns(&self, queue: Id<Queue>, row: &CommandRow, window: Window) -> Option<u64> {
        match self.clocks[self.clock_of_queue[queue.index()]].clock.convert(row, window) {
            Conversion::Timed { stages, .. } => Some(stages.end_ns),
            Conversion::Untimed(_) | Conversion::NoClock => None,
        }
    }

    /// States each device's error, and says why commands are untimed or were moved.
    pub(crate) fn finish(self, builder: &mut Builder) {
        for fitted in &self.clocks {
            let device = &mut builder[fitted.device];
            device.clock_error_ns = device.clock_error_ns.max(fitted.worst_error_ns);
            if let Err(cause) = &fitted.clock.fit
                && fitted.was_missed
            {
                let notice = notices::device_has_no_clock(&device.name, cause);
                builder.notice(notice);
            }
        }
        for fitted in &self.clocks {
            if let Some(lead) = fitted.clock.lead {
                builder.notice(notices::device_times_moved(&builder[fitted.device].name, lead.ns));
            }
        }
        for (why, count) in self.untimed {
            builder.notice(notices::untimed_commands(why, count));
        }
    }
}
