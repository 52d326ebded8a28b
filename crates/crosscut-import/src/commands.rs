//! Finds the call that launched each of a process's commands.
//!
//! They share a correlation ID. Names would not do, since every release has new ways to launch.

use foldhash::HashMap;
use itertools::Itertools;

use crate::{ApiCall, DeviceCommand, Interval, places::HostProcess};

/// The commands of one process, each of which can be taken once.
pub(crate) struct Pending<'a> {
    by_correlation: HashMap<u64, &'a [DeviceCommand]>,
    /// Those whose launch is not in the file, with the latest first.
    without_launch: Vec<&'a DeviceCommand>,
}

impl<'a> Pending<'a> {
    pub(crate) fn new(process: &HostProcess, commands: &'a mut [DeviceCommand]) -> Self {
        commands.sort_by_key(|command| (command.correlation, start_ns(command)));
        let commands: &'a [DeviceCommand] = commands;
        let groups = commands.chunk_by(|a, b| a.correlation == b.correlation);
        let mut unclaimed: HashMap<_, _> =
            groups.map(|group| (group[0].correlation, group)).collect();

        let calls = process.threads.iter().flat_map(|thread| &thread.events.calls);
        let claimed = calls.filter(|call| call.correlation != 0);
        let by_correlation =
            claimed.filter_map(|call| unclaimed.remove_entry(&call.correlation)).collect();
        let without_launch = unclaimed.into_values().flatten();
        let in_order = without_launch.sorted_by_key(|it| (start_ns(it), it.correlation));
        Self { by_correlation, without_launch: in_order.rev().collect() }
    }

    /// The commands that `call` launched. A runtime call and the driver call inside it can share an
    /// ID, and then the first to ask gets them.
    pub(crate) fn take_launched_by(&mut self, call: &ApiCall) -> &'a [DeviceCommand] {
        self.by_correlation.remove(&call.correlation).unwrap_or_default()
    }

    /// The earliest command without a launch, if it has started by `now_ns` or has no times.
    pub(crate) fn take_without_launch(&mut self, now_ns: i64) -> Option<&'a DeviceCommand> {
        self.without_launch.pop_if(|command| start_ns(command) <= now_ns)
    }
}

pub(crate) fn start_ns(command: &DeviceCommand) -> i64 {
    command.time.map_or(i64::MIN, |Interval { start_ns, .. }| start_ns)
}
