//! When each thread was inside the device API.

use crosscut_trace::{Call, Class, Command, Id, Thread, Trace};

use crate::intervals::{Collector, Intervals, ThreadTimes};

/// The kinds of call, in order of precedence: a blocking enqueue counts as a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CallKind {
    Build,
    Wait,
    Enqueue,
    /// A copy that makes no command.
    Copy,
    Other,
}

impl CallKind {
    pub(crate) const ALL: [Self; 5] =
        [Self::Build, Self::Wait, Self::Enqueue, Self::Copy, Self::Other];

    pub(crate) fn of(class: Class) -> Self {
        match class {
            Class::Build => Self::Build,
            Class::Wait => Self::Wait,
            Class::Launch => Self::Enqueue,
            Class::Transfer => Self::Copy,
            _ => Self::Other,
        }
    }
}

/// One `T` for each thread and kind of call.
pub(crate) struct ThreadCalls<T = Intervals>(Vec<[T; CallKind::ALL.len()]>);

impl ThreadCalls<Collector> {
    pub(crate) fn new(trace: &Trace) -> Self {
        Self(vec![Default::default(); trace.threads.len()])
    }

    pub(crate) fn add_call(&mut self, trace: &Trace, call: &Call) {
        let site = &trace.sites[call.site];
        let kind = CallKind::of(trace.operations[site.operation].class);
        self.0[site.thread.index()][kind as usize].push((call.start_ns, call.end_ns));
    }

    #[inline]
    pub(crate) fn add_command(&mut self, trace: &Trace, command: &Command) {
        if command.own_enqueue_ns().is_some() {
            let calls = &mut self.0[trace.sites[command.site].thread.index()];
            calls[CallKind::Enqueue as usize].push((command.enqueue_ns, command.return_ns));
        }
    }

    pub(crate) fn finish(self) -> ThreadCalls {
        ThreadCalls(self.0.into_iter().map(|calls| calls.map(Collector::finish)).collect())
    }
}

impl ThreadCalls {
    pub(crate) fn of(&self, thread: Id<Thread>, kind: CallKind) -> &Intervals {
        &self.0[thread.index()][kind as usize]
    }

    /// The calls of one kind, on each thread that made any.
    pub(crate) fn by_thread(&self, kind: CallKind) -> ThreadTimes {
        let threads = self.0.iter().map(|calls| &calls[kind as usize]).enumerate();
        let threads = threads.filter(|(_, times)| times.total_ns() > 0);
        threads.map(|(thread, times)| (Id::at(thread), times.clone())).collect()
    }

    pub(crate) fn all_of(
        &self,
        thread: Id<Thread>,
    ) -> impl Iterator<Item = (CallKind, &Intervals)> {
        CallKind::ALL.into_iter().zip(&self.0[thread.index()])
    }
}
