//! Writes when each thread was running, preempted or blocked.
//!
//! A block inside a call of the device API takes that call's stack, which is exact however short
//! the block is. Any other takes the stack that the recorder [read](crate::blocks).

use crosscut_journal::RunState;
use crosscut_trace::{
    Activity, Builder, Function, FunctionKind, Id, Location, Site, StackId, Thread, ThreadState,
};
use foldhash::HashMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    blocks::{self, Block, Places},
    paged::{Paged, PagedRow},
    schedule::{History, Schedule},
    scopes::Scopes,
    spool::Spool,
    wakers::WakerSearch,
    window::Window,
};

/// A switch itself takes about this long, and finer times would double the states' size on disk.
const RESOLUTION_NS: u64 = 1024;
/// A block of this length is never missed unless stacks cannot be read.
const SURELY_SIGHTED_NS: u64 = 100_000_000;
/// The module of the frames that stand for calls of the device API.
const DEVICE_API: &str = "[device API]";

/// A call of the device API, on the trace's clock.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CallTime {
    pub(crate) start_ns: u64,
    pub(crate) end_ns: u64,
    pub(crate) site: Id<Site>,
}

impl PagedRow for CallTime {
    fn visit_times(&mut self, mut visit: impl FnMut(&mut u64)) {
        visit(&mut self.start_ns);
        visit(&mut self.end_ns);
    }
}

pub(crate) struct StateWriter<'a> {
    schedule: &'a Schedule,
    window: Window,
    wakers: WakerSearch<'a>,
    call_stacks: HashMap<Id<Site>, StackId>,
    has_unplaced_long_block: bool,
}

/// What is known of one thread.
struct ThreadFacts<'a> {
    thread: Id<Thread>,
    history: &'a History,
    calls: &'a Paged<CallTime>,
    places: Places,
}

impl<'a> StateWriter<'a> {
    pub(crate) fn new(schedule: &'a Schedule, window: Window) -> Self {
        Self {
            schedule,
            window,
            wakers: WakerSearch::new(schedule),
            call_stacks: HashMap::default(),
            has_unplaced_long_block: false,
        }
    }

    /// Whether a function that is in no blocked stack can be said not to have blocked.
    pub(crate) fn has_stacks(&self) -> bool {
        let mut histories = self.schedule.threads.values();
        let has_states = histories.len() > 0;
        histories.any(|it| !it.sightings.is_empty())
            || (has_states && !self.has_unplaced_long_block)
    }

    /// `calls` are the thread's, in order of their starts.
    pub(crate) fn write(
        &mut self,
        thread: Id<Thread>,
        scopes: &Scopes,
        calls: &Paged<CallTime>,
        builder: &mut Builder,
        spool: &mut Spool,
    ) {
        let Some(history) = self.schedule.threads.get(&thread) else { return };
        let window = self.window;
        let is_own = |block: Block| call_at(calls, window.clip(block.start_ns)).is_none();
        let places = Places::new(history, scopes, is_own);
        let facts = ThreadFacts { thread, history, calls, places };

        if let Some((time_ns, creator)) = history.creation.filter(|&(ns, _)| window.contains(ns)) {
            let time_ns = self
                .rounded(time_ns.min(history.switches.get(0).map_or(time_ns, |it| it.time_ns())));
            let mut created = ThreadState::new(thread, Activity::Created, time_ns, time_ns);
            created.woken_by = Some(creator);
            builder.push(created);
        }
        let mut blocks = blocks::blocks(history).peekable();
        for (switch, next) in history.switches.iter().tuple_windows() {
            let [start_ns, end_ns] = [switch, next].map(|it| self.rounded(it.time_ns()));
            let Some(activity) = switch.activity().filter(|_| start_ns < end_ns) else { continue };
            let mut state = ThreadState::new(thread, activity, start_ns, end_ns);
            state.approximate = switch.is_polled();
            if activity != Activity::Running {
                state.scope = scopes.at(switch.time_ns());
            }
            while blocks.next_if(|block| block.end_ns <= switch.time_ns()).is_some() {}
            if let Some(&block) = blocks.peek().filter(|_| activity == Activity::Blocked) {
                let was_woken = next.state() == RunState::Running;
                self.place(&mut state, block, was_woken, &facts, builder);
            }
            builder.push(state);
            spool.note_event(builder);
        }
    }

    fn rounded(&self, time_ns: u64) -> u64 {
        self.window.clip(time_ns) / RESOLUTION_NS * RESOLUTION_NS
    }

    fn place(
        &mut self,
        state: &mut ThreadState,
        block: Block,
        was_woken: bool,
        facts: &ThreadFacts,
        builder: &mut Builder,
    ) {
        let sighted = blocks::sighted_place(facts.history, block);
        if let Some(site) = call_at(facts.calls, self.window.clip(block.start_ns)) {
            state.stack = match sighted {
                Some(place) if builder[site].stack.is_none() => Some(place.stack),
                _ => Some(*self.call_stacks.entry(site).or_insert_with(|| stack_in(site, builder))),
            };
            return;
        }
        let Some(place) = sighted.or_else(|| facts.places.borrowed(block, state.scope)) else {
            self.has_unplaced_long_block |= block.length_ns() >= SURELY_SIGHTED_NS;
            return;
        };
        state.stack = Some(place.stack);
        if was_woken {
            state.woken_by = self.wakers.find(builder.trace(), facts.thread, block, place.wakers);
        }
    }
}

/// The latest call to have begun, if it is still under way.
fn call_at(calls: &Paged<CallTime>, time_ns: u64) -> Option<Id<Site>> {
    let call = calls.last_before(|call| call.start_ns <= time_ns)?;
    (time_ns < call.end_ns).then_some(call.site)
}

/// The site's stack, with a frame for its call.
fn stack_in(site: Id<Site>, builder: &mut Builder) -> StackId {
    let Site { operation, stack, .. } = builder[site];
    let mut function = Function::new(builder[operation].kind.clone(), DEVICE_API);
    function.kind = FunctionKind::Driver;
    let function = builder.add(function);
    builder.stack(stack, Location::new(function))
}
