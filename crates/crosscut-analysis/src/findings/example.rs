//! Finds one occurrence of a finding, to look at on a timeline.

use crosscut_trace::{Id, Outcome, Queue, Site, Thread, Trace};

use super::Finding;
use crate::intervals::ThreadTimes;

/// One occurrence of what a [`Finding`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Example {
    /// The thread on which it happened, or which enqueued it.
    pub thread: Id<Thread>,
    /// The queue on which it ran, if it is a command.
    pub queue: Option<Id<Queue>>,
    /// When it began.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
}

/// What a rule knows of where its fault shows.
#[derive(Clone, Copy, Debug)]
pub(super) enum Evidence {
    /// In the commands or calls of this site, which the rule does not keep.
    Site(Id<Site>),
    Found(Example),
}

impl Evidence {
    /// The longest interval in `times`.
    pub(super) fn longest(times: &ThreadTimes) -> Option<Self> {
        let all =
            times.iter().flat_map(|(&thread, times)| times.iter().map(move |it| (thread, it)));
        let (thread, (start_ns, end_ns)) =
            all.max_by_key(|&(_, (start_ns, end_ns))| end_ns - start_ns)?;
        Some(Self::Found(Example { thread, queue: None, start_ns, end_ns }))
    }

    /// The whole life of a rank's first thread.
    pub(super) fn rank(trace: &Trace, rank: u32) -> Option<Self> {
        let process_of = |thread: &Thread| &trace.processes[thread.process];
        let (id, thread) =
            trace.threads.iter().find(|(_, it)| process_of(it).rank == Some(rank))?;
        let process = process_of(thread);
        let end_ns = process.end_ns.unwrap_or(trace.run.duration_ns);
        Some(Self::Found(Example { thread: id, queue: None, start_ns: process.start_ns, end_ns }))
    }
}

impl Finding {
    /// One occurrence of it in `trace`, which must be what its report was made of.
    ///
    /// Of a fault that repeats, this is the middle one, since the first may be warming up. Of a build
    /// or a stall, it is the longest.
    pub fn example(&self, trace: &Trace) -> Option<Example> {
        match self.evidence? {
            Evidence::Found(example) => Some(example),
            Evidence::Site(site) => {
                occurrences(trace, site).nth(occurrences(trace, site).count() / 2)
            }
        }
    }
}

fn occurrences(trace: &Trace, id: Id<Site>) -> impl Iterator<Item = Example> {
    let Site { thread, queue, .. } = trace.sites[id];
    let commands = trace.events.commands.iter().filter(move |command| command.site == id);
    let runs = commands.filter_map(move |command| match command.outcome {
        Outcome::Timed(at) => {
            Some(Example { thread, queue, start_ns: at.start_ns, end_ns: at.end_ns })
        }
        _ => None,
    });
    let calls = trace.events.calls.iter().filter(move |call| call.site == id);
    runs.chain(calls.map(move |call| Example {
        thread,
        queue: None,
        start_ns: call.start_ns,
        end_ns: call.end_ns,
    }))
}
