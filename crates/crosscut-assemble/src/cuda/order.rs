//! Follows CUDA's rules for what waits for what, over one process's calls in order of time.
//!
//! Each stream has a *frontier*: the commands that its next one must wait for. A launch replaces the
//! frontier with its own commands. Recording an event copies the frontier to the event, and waiting
//! for an event adds that copy to another stream's. A host's wait is for a frontier too.
//!
//! The legacy default stream takes turns with the *blocking* streams of its context, which are all
//! but those made with `CU_STREAM_NON_BLOCKING`. Its frontier is added to theirs whenever they are
//! used, and theirs to it.
//!
//! Work on a stream that is being *captured* goes into a graph and does not run. Another stream joins
//! the capture by waiting for an event that was recorded in it.

use std::mem;

use crosscut_journal::cuda::{CudaStream, StreamHandle};
use crosscut_trace::{EventId, Id, Queue, Thread};
use foldhash::HashMap;

/// A frontier keeps the commands that end last, up to this many.
const WIDEST_FRONTIER: usize = 16;

/// A stream, whichever context or thread names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum StreamKey {
    Legacy { context: u32 },
    PerThread { context: u32, thread: Id<Thread> },
    Created(u64),
}

impl StreamKey {
    pub(super) fn of(stream: CudaStream, thread: Id<Thread>) -> Option<Self> {
        let context = stream.context;
        match stream.handle {
            StreamHandle::Legacy => Some(Self::Legacy { context }),
            StreamHandle::PerThread => Some(Self::PerThread { context, thread }),
            StreamHandle::Created(handle) => Some(Self::Created(handle)),
            StreamHandle::Unknown => None,
        }
    }
}

/// A command that others can wait for.
#[derive(Clone, Copy)]
pub(super) struct Awaited {
    pub(super) id: EventId,
    pub(super) queue: Id<Queue>,
    /// On the trace's clock; `None` if it is untimed.
    pub(super) end_ns: Option<u64>,
}

#[derive(Clone, Default)]
pub(super) struct Frontier {
    /// At most one of each queue, since a queue keeps its own order.
    pub(super) commands: Vec<Awaited>,
    /// Whether it also has something that is not in the trace.
    pub(super) has_unknown: bool,
}

impl Frontier {
    pub(super) fn unknown() -> Self {
        Self { commands: Vec::new(), has_unknown: true }
    }

    pub(super) fn add(&mut self, command: Awaited) {
        match self.commands.iter_mut().find(|known| known.queue == command.queue) {
            Some(known) if known.id < command.id => *known = command,
            Some(_) => {}
            None => self.commands.push(command),
        }
        self.keep_last(WIDEST_FRONTIER);
    }

    fn add_all(&mut self, other: &Self) {
        other.commands.iter().for_each(|&command| self.add(command));
        self.has_unknown |= other.has_unknown;
    }

    fn keep_last(&mut self, count: usize) {
        if self.commands.len() > count {
            self.commands.sort_by_key(|command| command.end_ns.unwrap_or(u64::MAX));
            self.commands.drain(..self.commands.len() - count);
        }
    }
}

#[derive(Default)]
struct Stream {
    frontier: Frontier,
    /// The context with whose legacy stream it takes turns, if it was created to.
    blocking_in: Option<u32>,
    /// The stream on which its capture began.
    captured_by: Option<StreamKey>,
}

#[derive(Default)]
struct Context {
    /// That of all its streams.
    everything: Frontier,
    /// That of its blocking streams, since its legacy stream was last used.
    blocking: Frontier,
}

enum Event {
    Recorded(Frontier),
    /// By the capture that began on this stream.
    Captured(StreamKey),
}

#[derive(Default)]
pub(super) struct StreamOrder {
    streams: HashMap<StreamKey, Stream>,
    contexts: HashMap<u32, Context>,
    events: HashMap<u64, Event>,
    /// The streams on which the present captures began.
    captures: Vec<StreamKey>,
}

impl StreamOrder {
    pub(super) fn create(&mut self, key: StreamKey, blocking_in: Option<u32>) {
        self.streams.insert(key, Stream { blocking_in, ..Stream::default() });
    }

    /// A launch whose stream is not known is taken to be part of any capture.
    pub(super) fn is_captured(&self, key: Option<StreamKey>) -> bool {
        let is_it = |key| self.streams.get(&key).is_some_and(|it| it.captured_by.is_some());
        !self.captures.is_empty() && key.is_none_or(is_it)
    }

    /// What the stream's next command, or a host's wait for the stream, must wait for.
    pub(super) fn frontier(&mut self, key: StreamKey) -> &mut Frontier {
        let implied = match (key, self.blocking_context(key)) {
            (StreamKey::Legacy { context }, _) => {
                Some(mem::take(&mut self.contexts.entry(context).or_default().blocking))
            }
            (_, Some(context)) => {
                self.streams.get(&StreamKey::Legacy { context }).map(|it| it.frontier.clone())
            }
            _ => None,
        };
        let frontier = &mut self.streams.entry(key).or_default().frontier;
        if let Some(implied) = implied {
            frontier.add_all(&implied);
        }
        frontier
    }

    /// Notes that a launch in `context` has put work at the end of a stream.
    pub(super) fn advance(&mut self, context: u32, key: Option<StreamKey>, work: Frontier) {
        self.contexts.entry(context).or_default().everything.add_all(&work);
        let Some(key) = key else { return };
        if let Some(context) = self.blocking_context(key) {
            self.contexts.entry(context).or_default().blocking.add_all(&work);
        }
        self.streams.entry(key).or_default().frontier = work;
    }

    /// As [`advance`](Self::advance), for work that is not in the trace.
    pub(super) fn advance_by_unknown(&mut self, context: u32, key: Option<StreamKey>) {
        let mut work = key.map(|key| self.frontier(key).clone()).unwrap_or_default();
        work.has_unknown = true;
        self.advance(context, key, work);
    }

    pub(super) fn record_event(&mut self, key: StreamKey, event: u64) {
        let state = match self.streams.get(&key).and_then(|stream| stream.captured_by) {
            Some(origin) => Event::Captured(origin),
            None => Event::Recorded(self.frontier(key).clone()),
        };
        self.events.insert(event, state);
    }

    pub(super) fn wait_for_event(&mut self, key: StreamKey, event: u64) {
        if let Some(&Event::Captured(origin)) = self.events.get(&event)
            && self.captures.contains(&origin)
        {
            self.streams.entry(key).or_default().captured_by = Some(origin);
        } else if !self.is_captured(Some(key)) {
            let awaited = self.event_frontier(event);
            self.frontier(key).add_all(&awaited);
        }
    }

    /// An event that this process did not record is another process's, or a graph's.
    pub(super) fn event_frontier(&self, event: u64) -> Frontier {
        match self.events.get(&event) {
            Some(Event::Recorded(frontier)) => frontier.clone(),
            Some(Event::Captured(_)) | None => Frontier::unknown(),
        }
    }

    /// What a wait for a whole context waits for. Later ones need only the last of that.
    pub(super) fn synchronize_context(&mut self, context: u32) -> Frontier {
        let everything = &mut self.contexts.entry(context).or_default().everything;
        let awaited = everything.clone();
        everything.keep_last(1);
        everything.has_unknown = false;
        awaited
    }

    pub(super) fn begin_capture(&mut self, key: StreamKey) {
        self.streams.entry(key).or_default().captured_by = Some(key);
        self.captures.push(key);
    }

    pub(super) fn end_capture(&mut self, key: StreamKey) {
        self.captures.retain(|&origin| origin != key);
        for stream in self.streams.values_mut() {
            stream.captured_by.take_if(|origin| *origin == key);
        }
    }

    fn blocking_context(&self, key: StreamKey) -> Option<u32> {
        match key {
            StreamKey::Legacy { .. } => None,
            StreamKey::PerThread { context, .. } => Some(context),
            StreamKey::Created(_) => self.streams.get(&key)?.blocking_in,
        }
    }
}
