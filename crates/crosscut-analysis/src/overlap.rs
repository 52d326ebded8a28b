//! Finds how long each device only copied or communicated, with no kernel computing meanwhile.

use crosscut_trace::{Class, Command, Outcome, Trace};

use crate::{
    intervals::{Collector, Intervals},
    sweep::Uncovered,
    tally::add,
    totals::device_of,
    window::Window,
};

/// For each device, when it ran each class of command.
pub(crate) struct Overlap {
    devices: Vec<DeviceWork>,
    /// Where no commands can overlap, the kernels' times are not kept.
    needs_kernels: bool,
}

#[derive(Clone, Default)]
struct DeviceWork {
    kernels: Collector,
    transfers: Collector,
    communication: Collector,
}

/// The times that no computing hid, summed over the devices.
#[derive(Default)]
pub(crate) struct Exposure {
    pub(crate) transfer_ns: u64,
    pub(crate) communication_ns: u64,
}

impl Overlap {
    pub(crate) fn new(trace: &Trace) -> Self {
        // Commands overlap only on several queues, or on one that is out of order.
        let queues = trace.queues.rows();
        let needs_kernels = queues.len() > 1 || queues.iter().any(|queue| queue.out_of_order);
        Self { devices: vec![DeviceWork::default(); trace.devices.len()], needs_kernels }
    }

    #[inline]
    pub(crate) fn add(&mut self, trace: &Trace, command: &Command) {
        let site = &trace.sites[command.site];
        let (Outcome::Timed(stages), Some(device)) = (command.outcome, device_of(trace, site))
        else {
            return;
        };
        let work = &mut self.devices[device.index()];
        let alike = match trace.operations[site.operation].class {
            Class::Kernel if self.needs_kernels => &mut work.kernels,
            Class::Transfer => &mut work.transfers,
            Class::Communication => &mut work.communication,
            _ => return,
        };
        alike.push((stages.start_ns, stages.end_ns));
    }

    pub(crate) fn finish(self, window: &Window) -> Exposure {
        let mut exposure = Exposure::default();
        for work in self.devices {
            let [kernels, transfers, communication]: [Intervals; 3] =
                [work.kernels, work.transfers, work.communication]
                    .map(|it| window.clip(it.finish()));
            add(
                &mut exposure.transfer_ns,
                Uncovered::new(&transfers, [&kernels, &communication]).total_ns(),
            );
            add(
                &mut exposure.communication_ns,
                Uncovered::new(&communication, [&kernels]).total_ns(),
            );
        }
        exposure
    }
}
