//! Reads the events of one slice that become nodes, and puts them in order of time.

use std::ops::Range;

use crosscut_trace::{
    Activity, Call, Class, Command, Dependency, EventId, Id, Launch, Outcome, Ready, Site, Source,
    Thread, ThreadState,
};
use foldhash::HashSet;

use super::{
    ends::End,
    helpers::{IdleWaits, Leaders},
};
use crate::context::Context;

/// An enqueue call that takes this long may have been waiting, for room in a queue or for a copy.
const SLOW_ENQUEUE_NS: u64 = 200_000;

pub(super) struct Steps {
    /// Each with the time at which it is settled: a wait's end, or a run's start.
    pub(super) steps: Vec<(u64, Step)>,
    /// Each waiter among those with what it waited for, in order.
    pub(super) dependencies: Vec<(EventId, Option<EventId>)>,
}

pub(super) enum Step {
    Wait(Wait),
    /// A thread was woken or created by another, for which it had waited since `from_ns`.
    Wake {
        thread: Id<Thread>,
        waker: Id<Thread>,
        from_ns: u64,
    },
    /// A thread ends, and its creator may join it from now on.
    Exit {
        thread: Id<Thread>,
        creator: Id<Thread>,
    },
    /// A thread has surely joined those of its threads that it was going to, of all that have ended.
    Join(Id<Thread>),
    Point(Id<Thread>),
    Run(Run),
}

/// A thread waits for the device.
pub(super) struct Wait {
    pub(super) thread: Id<Thread>,
    /// `None` if it waits to be woken by a driver's thread.
    pub(super) site: Option<Id<Site>>,
    pub(super) id: Option<EventId>,
    pub(super) from_ns: u64,
    /// If not, it was a wait only if it ended just after a command did.
    pub(super) is_certain: bool,
}

pub(super) struct Run {
    pub(super) site: Id<Site>,
    pub(super) id: Option<EventId>,
    pub(super) enqueue_ns: Option<u64>,
    pub(super) start_ns: u64,
    pub(super) end_ns: u64,
    /// Whether it has a wait list, and whether all that is on it is known.
    pub(super) has_wait_list: bool,
    pub(super) knows_wait_list: bool,
}

impl Step {
    /// A thread can launch at the very moment that its wait ends, and a command can start at once.
    fn rank_among_equals(&self) -> u8 {
        match self {
            Self::Join(_) => 0,
            Self::Wait(_) | Self::Wake { .. } => 1,
            Self::Point(_) | Self::Exit { .. } => 2,
            Self::Run(_) => 3,
        }
    }

    /// Its ID and the time under which its dependencies are filed, if it can have any.
    fn as_waiter(&self) -> Option<(EventId, u64)> {
        match self {
            Self::Wait(wait) => Some((wait.id?, wait.from_ns)),
            Self::Run(run) if run.has_wait_list => run.id.zip(run.enqueue_ns),
            _ => None,
        }
    }
}

pub(super) fn read<S: Source>(
    source: &S,
    context: &Context,
    ends: &[End],
    leaders: &[Leaders],
    times: &Range<u64>,
) -> Result<Steps, S::Error> {
    let trace = context.trace;
    let leader = |thread| context.handoffs.leader(thread);
    let mut steps = Vec::new();
    let mut push = |time_ns: u64, step: Step| {
        if times.contains(&time_ns) {
            steps.push((time_ns, step));
        }
    };

    source.for_each_near(times.clone(), |command: Command| {
        add_command(&command, leader(trace.sites[command.site].thread), &mut push);
    })?;
    source.for_each_near(times.clone(), |Call { site, id, start_ns, end_ns, .. }| {
        let Site { thread, operation, .. } = trace.sites[site];
        let is_certain = match trace.operations[operation].class {
            Class::Wait => true,
            Class::Launch if end_ns - start_ns >= SLOW_ENQUEUE_NS => false,
            _ => return,
        };
        let thread = leader(thread);
        push(
            end_ns,
            Step::Wait(Wait { thread, site: Some(site), id, from_ns: start_ns, is_certain }),
        );
    })?;
    let mut idle_waits = IdleWaits::default();
    source.for_each_near(times.clone(), |state: ThreadState| {
        let is_drivers = |thread: Id<Thread>| context.driver_threads[thread.index()];
        let is_watched =
            |&waker: &Id<Thread>| context.states.threads[waker.index()].extent.is_some();
        if is_drivers(state.thread) {
            return;
        }
        let Some(waker) = state.woken_by else { return idle_waits.add(trace, &state) };
        let thread = leader(state.thread);
        let from_ns = if state.activity == Activity::Created { 0 } else { state.start_ns };
        if is_drivers(waker) {
            let wait = Wait { thread, site: None, id: None, from_ns, is_certain: false };
            push(state.end_ns, Step::Wait(wait));
        } else if is_watched(&waker) && leader(waker) != thread {
            push(state.end_ns, Step::Wake { thread, waker: leader(waker), from_ns });
            if state.activity == Activity::Created {
                push(state.end_ns, Step::Join(leader(waker)));
            }
        }
    })?;
    add_exits(context, &mut push);
    for end in ends {
        if let Some(time_ns) = end.time_ns {
            push(time_ns, Step::Join(end.thread));
            push(time_ns, Step::Point(end.thread));
        }
    }
    let wakes = idle_waits.into_steps(trace, leaders, &steps);
    steps.extend(wakes.into_iter().filter(|(time_ns, _)| times.contains(time_ns)));

    // Each series is nearly in order, which a merging sort makes use of.
    steps.sort_by_key(|(time_ns, step)| (*time_ns, step.rank_among_equals()));
    Ok(Steps { dependencies: dependencies(source, &steps, times.end)?, steps })
}

fn add_exits(context: &Context, push: &mut impl FnMut(u64, Step)) {
    let threads = &context.trace.threads;
    for ((thread, row), totals) in threads.iter().zip(&context.states.threads) {
        let Some((creator, (_, end_ns))) = totals.creator.zip(totals.extent) else { continue };
        if threads[creator].process == row.process && !context.driver_threads[thread.index()] {
            push(end_ns, Step::Exit { thread, creator });
        }
    }
}

#[inline]
fn add_command(command: &Command, thread: Id<Thread>, push: &mut impl FnMut(u64, Step)) {
    let Outcome::Timed(stages) = command.outcome else { return };
    let enqueue_ns = (command.launch != Launch::Unknown).then_some(command.enqueue_ns);
    enqueue_ns.inspect(|&time_ns| push(time_ns, Step::Point(thread)));
    let run = Run {
        site: command.site,
        id: command.id,
        enqueue_ns,
        start_ns: stages.start_ns,
        end_ns: stages.end_ns,
        has_wait_list: command.ready != Ready::AtOnce,
        knows_wait_list: command.ready != Ready::Unknown,
    };
    push(stages.start_ns.max(command.enqueue_ns), Step::Run(run));
    if command.own_enqueue_ns() >= Some(SLOW_ENQUEUE_NS) {
        let from_ns = command.enqueue_ns;
        let wait = Wait { thread, site: Some(command.site), id: None, from_ns, is_certain: false };
        push(command.return_ns, Step::Wait(wait));
    }
}

fn dependencies<S: Source>(
    source: &S,
    steps: &[(u64, Step)],
    to_ns: u64,
) -> Result<Vec<(EventId, Option<EventId>)>, S::Error> {
    let waiters = || steps.iter().filter_map(|(_, step)| step.as_waiter());
    let mut found = Vec::new();
    let Some(from_ns) = waiters().map(|(_, time_ns)| time_ns).min() else { return Ok(found) };
    let wanted: HashSet<_> = waiters().map(|(id, _)| id).collect();
    source.for_each_near(from_ns..to_ns, |Dependency { waiter, awaited, .. }| {
        if wanted.contains(&waiter) {
            found.push((waiter, awaited));
        }
    })?;
    found.sort_unstable();
    Ok(found)
}
