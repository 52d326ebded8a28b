//! Puts commands' device times on the host's clock.

use crosscut_journal as journal;
use crosscut_opencl::{Brackets, ClockFit, DeviceNanos, HostNanos, NoClock};
use crosscut_trace::{Device, Id, Outcome, Process, Queue, Stages, Table};
use foldhash::HashMap;

use crate::{
    clock_lead::{Lead, LeadBounds},
    notes::Window,
    rows::{CommandRow, Fate},
};

/// How far outside what is possible a time may fall, beyond the fit's stated error, and be believed.
const LENIENCE_NS: u64 = 1_000_000;

#[derive(Default)]
pub(crate) struct Devices {
    pub(crate) devices: Table<Device>,
    pub(crate) queues: Table<Queue>,
    by_identity: HashMap<journal::Device, Id<Device>>,
    by_id: HashMap<(u32, Id<Process>), Id<Queue>>,
    /// A driver may count from its own start, so each process has its own clock for a device.
    clocks: Vec<Clock>,
    clock_of_queue: Vec<usize>,
    unfinished: u64,
    timeless: u64,
    impossible: u64,
}

struct Clock {
    owner: (Id<Process>, Id<Device>),
    brackets: Brackets,
    lead: LeadBounds,
    fit: Option<Result<ClockFit, NoClock>>,
}

impl Devices {
    pub(crate) fn queue(
        &mut self,
        id: u32,
        process: Id<Process>,
        given: journal::Queue,
    ) -> Id<Queue> {
        *self.by_id.entry((id, process)).or_insert_with(|| {
            let brackets = Brackets::new(given.device.resolution_ns);
            let device = *self.by_identity.entry(given.device).or_insert_with_key(|given| {
                let mut device = Device::new(given.name.as_str());
                device.is_host = given.is_host;
                self.devices.push(device)
            });
            let owner = (process, device);
            self.clock_of_queue.push(
                self.clocks.iter().rposition(|clock| clock.owner == owner).unwrap_or_else(|| {
                    self.clocks.push(Clock { owner, brackets, lead: LeadBounds::new(), fit: None });
                    self.clocks.len() - 1
                }),
            );
            let mut queue = Queue::new(process, device);
            queue.out_of_order = given.out_of_order;
            self.queues.push(queue)
        })
    }

    /// Notes that the host had read a command's times by `seen_ns`.
    #[inline]
    pub(crate) fn note_over_by(&mut self, queue: Id<Queue>, command: &CommandRow, seen_ns: u64) {
        self.clocks[self.clock_of_queue[queue.index()]].lead.observe(command, seen_ns);
    }

    /// Call this for every command before the first [`outcome`](Self::outcome).
    #[inline]
    pub(crate) fn observe(&mut self, queue: Id<Queue>, command: &CommandRow, window: Window) {
        self.note_over_by(queue, command, window.horizon_ns);
        if let Some([queued, ..]) = command.fate.times() {
            let brackets = &mut self.clocks[self.clock_of_queue[queue.index()]].brackets;
            brackets.push(
                HostNanos(command.enqueue_ns),
                DeviceNanos(queued),
                HostNanos(command.return_ns),
            );
        }
    }

    /// With times as the trace has them.
    #[inline]
    pub(crate) fn outcome(
        &mut self,
        queue: Id<Queue>,
        command: &CommandRow,
        window: Window,
    ) -> Outcome {
        let Some(times) = command.fate.times() else {
            let has_failed = matches!(command.fate, Fate::Failed);
            self.unfinished += u64::from(!has_failed);
            return if has_failed { Outcome::Failed } else { Outcome::Untimed };
        };
        let clock = &mut self.clocks[self.clock_of_queue[queue.index()]];
        let Ok(fit) = clock.fit.get_or_insert_with(|| clock.brackets.fit()) else {
            return Outcome::Untimed;
        };
        let Lead { ns: lead_ns, error_ns: lead_error_ns } = clock.lead.lead().unwrap_or_default();
        let [queued, submit, start, end] = times;
        let times = [queued, submit, start.saturating_sub(lead_ns), end.saturating_sub(lead_ns)];
        let Some((stages, error_ns)) = stages(times, command.enqueue_ns, fit, window) else {
            if start == 0 {
                self.timeless += 1;
            } else {
                self.impossible += 1;
            }
            return Outcome::Untimed;
        };
        let error_ns = error_ns.saturating_add(lead_error_ns);
        let stated = &mut self.devices[clock.owner.1].clock_error_ns;
        *stated = Some(error_ns).max(*stated);
        Outcome::Timed(stages)
    }

    /// Why commands are untimed, or were moved.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let clockless = self.clocks.iter().filter_map(|clock| {
            let why = clock.fit.as_ref()?.as_ref().err()?;
            Some(format!("commands on {} are untimed: {why}", self.devices[clock.owner.1].name))
        });
        let moved = self.clocks.iter().filter_map(|clock| {
            Some(format!(
                "START and END on {} were {:.1} s ahead of QUEUED's clock, as ROCm's are after a \
                 suspend, and were moved back; durations are exact",
                self.devices[clock.owner.1].name,
                clock.lead.lead()?.ns as f64 / 1e9
            ))
        });
        let counted = [
            (self.unfinished, "because the program ended without learning that they had finished"),
            (self.timeless, "because their driver gave them no START"),
            (self.impossible, "because their driver gave times that cannot be true"),
        ];
        let counted = counted.into_iter().filter(|(count, _)| *count > 0);
        clockless
            .chain(moved)
            .chain(counted.map(|(count, cause)| format!("commands untimed {cause}: {count}")))
            .collect()
    }
}

/// Only START is converted, so that every duration is exactly the driver's.
#[inline]
fn stages(
    [queued, submit, start, end]: [u64; 4],
    enqueue_ns: u64,
    fit: &ClockFit,
    window: Window,
) -> Option<(Stages, u64)> {
    let running_ns = end.checked_sub(start).filter(|_| start != 0)?;
    let estimate = fit.convert(DeviceNanos(start), HostNanos(enqueue_ns));
    // A time far from every bracket has a vast error, which must not be what excuses it.
    let slack_ns = estimate.error_ns.min(1000 * LENIENCE_NS) + LENIENCE_NS;
    let earliest_ns = enqueue_ns.saturating_sub(slack_ns);
    if estimate.time.0 < earliest_ns
        || estimate.time.0.checked_add(running_ns)?.saturating_sub(slack_ns) > window.horizon_ns
    {
        return None;
    }
    let start_ns = estimate.time.0.max(enqueue_ns);
    let earlier = |time: u64| {
        let time_ns = start_ns.checked_sub(start.checked_sub(time)?)?;
        (time != 0 && time_ns >= earliest_ns).then(|| time_ns.saturating_sub(window.from_ns))
    };
    let mut stages = Stages::new(
        start_ns - window.from_ns,
        (start_ns - window.from_ns).checked_add(running_ns)?,
    );
    stages.queued_ns = earlier(queued);
    stages.submit_ns = earlier(submit).filter(|&submit_ns| Some(submit_ns) >= stages.queued_ns);
    Some((stages, estimate.error_ns))
}
