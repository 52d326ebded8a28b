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

use crate::{
    raw_outcome::RawOutcome,
    rows::{CallRow, CommandRow, WaitRow},
    streams::ThreadStreams,
    window::Window,
};

/// A command that goes into the trace.
#[derive(Clone, Copy)]
pub(crate) struct TracedCommand<'a> {
    pub(crate) id: EventId,
    pub(crate) row: &'a CommandRow,
}

pub(crate) struct Dependencies<'a> {
    streams: &'a ThreadStreams,
    window: Window,
    /// The ID of each stream's first command.
    first_ids: BTreeMap<u32, EventId>,
    /// For each queue, the waits for all of it, in order of time.
    queue_waits: Vec<Vec<QueueWait<'a>>>,
}

struct QueueWait<'a> {
    start_ns: u64,
    last_to_end: Option<TracedCommand<'a>>,
}

impl<'a> Dependencies<'a> {
    pub(crate) fn new(streams: &'a ThreadStreams, window: Window, builder: &mut Builder) -> Self {
        let mut first_ids = BTreeMap::new();
        for (&stream, rows) in &streams.rows {
            first_ids.insert(stream, builder.reserve_ids(rows.commands.len() as u64));
        }
        let queue_waits = builder.trace().queues.iter().map(|_| Vec::new()).collect();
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
        waits: &'a [WaitRow],
        index: usize,
    ) -> impl Iterator<Item = Option<TracedCommand<'a>>> {
        let first = waits.partition_point(|wait| wait.waiter < index);
        let own = waits[first..].iter().take_while(move |wait| wait.waiter == index);
        own.map(|wait| self.find(wait.awaited?))
    }

    /// For a wait for a whole queue, the command that ended last of those that it waited for.
    pub(crate) fn last_of_queue(&self, call: &CallRow, builder: &Builder) -> Option<EventId> {
        let waits = &self.queue_waits[self.awaited_queue(call, builder)?.index()];
        let place = waits.partition_point(|wait| wait.start_ns < call.start_ns);
        Some(waits.get(place)?.last_to_end?.id)
    }

    fn find(&self, command: CommandId) -> Option<TracedCommand<'a>> {
        let rows = self.streams.rows.get(&command.stream())?;
        let row = rows.commands.get(rows.index_of(command)?)?;
        self.queue_if_traced(row)?;
        Some(TracedCommand { id: self.first_id(command.stream()).plus(command.index()), row })
    }

    fn awaited_queue(&self, call: &CallRow, builder: &Builder) -> Option<Id<Queue>> {
        let site = self.streams.shared.sites[call.site].site;
        site.queue.filter(|_| builder[site.operation].class == Class::Wait)
    }

    fn list_queue_waits(&mut self, builder: &Builder) {
        for call in self.streams.rows.values().flat_map(|rows| &rows.calls) {
            if let Some(queue) = self.awaited_queue(call, builder) {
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
            for (index, row) in (0..).zip(&rows.commands) {
                let Some(queue) = self.queue_if_traced(row) else { continue };
                let waits = &mut self.queue_waits[queue.index()];
                let next = waits.partition_point(|wait| wait.start_ns < row.return_ns);
                if let Some(wait) = waits.get_mut(next) {
                    wait.offer(TracedCommand { id: first_id.plus(index), row }, &builder[queue]);
                }
            }
        }
        for (waits, queue) in self.queue_waits.iter_mut().zip(builder.trace().queues.rows()) {
            for later in 1..waits.len() {
                if let Some(command) = waits[later - 1].last_to_end {
                    waits[later].offer(command, queue);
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

impl<'a> QueueWait<'a> {
    #[inline]
    fn offer(&mut self, command: TracedCommand<'a>, queue: &Queue) {
        // An in-order queue ends its commands as they were enqueued, even those without times.
        let order = |row: &CommandRow| {
            let times = queue.out_of_order.then(|| row.outcome.times()).flatten();
            (times.map(|times| times[ProfilingCommand::End].0), row.enqueue_ns)
        };
        if self.last_to_end.is_none_or(|last| order(last.row) <= order(command.row)) {
            self.last_to_end = Some(command);
        }
    }
}
