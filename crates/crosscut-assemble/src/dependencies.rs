//! Works out which commands each command and each host wait waited for.
//!
//! A command's ID in the trace is its stream's first ID plus its number in that stream. So the ID
//! of an awaited command is known before that command has been written.
//!
//! Wait lists are in the journal. A wait for a whole queue is not, which keeps `clFinish` cheap and
//! lets older journals have it too. Each command is offered to the first wait for its queue that
//! began after its enqueue had returned. That wait keeps the one that ends last, and hands it on to
//! the next wait, unless that has a later one.

use std::collections::BTreeMap;

use crosscut_journal::CommandId;
use crosscut_opencl::ProfilingCommand;
use crosscut_trace::{Builder, Class, EventId, Id, Queue, Ready};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    paged::{Paged, PagedRow},
    raw_outcome::RawOutcome,
    rows::{CallRow, CommandRow, WaitRow},
    scratch::Scratch,
    streams::ThreadStreams,
    window::Window,
};

/// A command that goes into the trace.
pub(crate) struct TracedCommand {
    pub(crate) id: EventId,
    pub(crate) row: CommandRow,
}

pub(crate) struct Dependencies<'a> {
    streams: &'a ThreadStreams,
    window: Window,
    /// The ID of each stream's first command.
    first_ids: BTreeMap<u32, EventId>,
    /// For each queue, the waits for all of it, in order of time.
    queue_waits: Vec<Paged<QueueWait>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct QueueWait {
    start_ns: u64,
    last_to_end: Option<Candidate>,
}

/// A command that a wait for its queue waited for, with what says whether it ended last.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Candidate {
    id: EventId,
    /// On its device's clock. An in-order queue ends its commands as they were enqueued, even those
    /// without times, and there this is `None`.
    device_end: Option<u64>,
    enqueue_ns: u64,
}

impl<'a> Dependencies<'a> {
    pub(crate) fn new(
        streams: &'a ThreadStreams,
        window: Window,
        scratch: &Scratch,
        builder: &mut Builder,
    ) -> Self {
        let mut first_ids = BTreeMap::new();
        for (&stream, rows) in &streams.rows {
            first_ids.insert(stream, builder.reserve_ids(rows.commands.len() as u64));
        }
        let queue_waits = builder.trace().queues.iter().map(|_| Paged::new(scratch)).collect();
        let mut this = Self { streams, window, first_ids, queue_waits };
        this.list_queue_waits(builder);
        this.offer_commands(builder);
        this
    }

    pub(crate) fn first_id(&self, stream: u32) -> EventId {
        self.first_ids[&stream]
    }

    /// The queue of a command that goes into the trace. Others were refused, lie outside the
    /// window, or lost their site.
    #[inline]
    pub(crate) fn queue_if_traced(&self, row: &CommandRow) -> Option<Id<Queue>> {
        let is_traced =
            self.window.contains(row.enqueue_ns) && !matches!(row.outcome, RawOutcome::Refused);
        self.streams.shared.sites[row.site].site.queue.filter(|_| is_traced)
    }

    /// The wait list of the command or call at `index`. An entry is `None` if it is not in the trace.
    #[inline]
    pub(crate) fn wait_list(
        &self,
        waits: &'a Paged<WaitRow>,
        index: usize,
    ) -> impl Iterator<Item = Option<TracedCommand>> {
        let index = index as u64;
        let first = waits.partition_point(|wait| wait.waiter < index);
        let own = waits.range(first..waits.len()).take_while(move |wait| wait.waiter == index);
        own.map(|wait| self.find(wait.awaited?))
    }

    /// For a wait for a whole queue, the command that ended last of those that it waited for.
    pub(crate) fn last_of_queue(&self, call: &CallRow, builder: &Builder) -> Option<EventId> {
        let waits = &self.queue_waits[self.awaited_queue(call, builder)?.index()];
        let place = waits.partition_point(|wait| wait.start_ns < call.start_ns);
        Some(waits.get(place)?.last_to_end?.id)
    }

    fn find(&self, command: CommandId) -> Option<TracedCommand> {
        let rows = self.streams.rows.get(&command.stream())?;
        let row = rows.commands.get(rows.index_of(command)?)?;
        self.queue_if_traced(&row)?;
        Some(TracedCommand { id: self.first_id(command.stream()).plus(command.index()), row })
    }

    fn awaited_queue(&self, call: &CallRow, builder: &Builder) -> Option<Id<Queue>> {
        let site = self.streams.shared.sites[call.site].site;
        site.queue.filter(|_| builder[site.operation].class == Class::Wait)
    }

    fn list_queue_waits(&mut self, builder: &Builder) {
        let of_each_stream = self.streams.rows.values().map(|rows| rows.calls.iter());
        for call in of_each_stream.kmerge_by(|a, b| a.start_ns < b.start_ns) {
            if let Some(queue) = self.awaited_queue(&call, builder) {
                let wait = QueueWait { start_ns: call.start_ns, last_to_end: None };
                self.queue_waits[queue.index()].push(wait);
            }
        }
        for waits in &mut self.queue_waits {
            waits.sort_by_key(|wait| wait.start_ns);
        }
    }

    fn offer_commands(&mut self, builder: &Builder) {
        for (&stream, rows) in &self.streams.rows {
            let first_id = self.first_id(stream);
            for (index, row) in (0..).zip(rows.commands.iter()) {
                let Some(queue) = self.queue_if_traced(&row) else { continue };
                let waits = &mut self.queue_waits[queue.index()];
                let next = waits.partition_point(|wait| wait.start_ns < row.return_ns);
                let command = Candidate::new(first_id.plus(index), &row, &builder[queue]);
                waits.update(next, |wait| wait.offer(command));
            }
        }
        for waits in &mut self.queue_waits {
            for later in 1..waits.len() {
                if let Some(command) = waits.at(later - 1).last_to_end {
                    waits.update(later, |wait| wait.offer(command));
                }
            }
        }
    }
}

/// When a command is ready that must also wait for one that ended at `end_ns`, if that is known.
pub(crate) fn ready_after(so_far: Ready, end_ns: Option<u64>) -> Ready {
    match (so_far, end_ns) {
        (Ready::AtOnce, Some(end_ns)) => Ready::At(end_ns),
        (Ready::At(other_ns), Some(end_ns)) => Ready::At(end_ns.max(other_ns)),
        _ => Ready::Unknown,
    }
}

impl Candidate {
    #[inline]
    fn new(id: EventId, row: &CommandRow, queue: &Queue) -> Self {
        let times = queue.out_of_order.then(|| row.outcome.times()).flatten();
        let device_end = times.map(|times| times[ProfilingCommand::End].0);
        Self { id, device_end, enqueue_ns: row.enqueue_ns }
    }
}

impl QueueWait {
    #[inline]
    fn offer(&mut self, command: Candidate) {
        let order = |it: Candidate| (it.device_end, it.enqueue_ns);
        if self.last_to_end.is_none_or(|last| order(last) <= order(command)) {
            self.last_to_end = Some(command);
        }
    }
}

impl PagedRow for QueueWait {
    fn visit_times(&mut self, mut visit: impl FnMut(&mut u64)) {
        visit(&mut self.start_ns);
        if let Some(command) = &mut self.last_to_end {
            visit(&mut command.enqueue_ns);
        }
    }
}
