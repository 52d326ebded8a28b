//! Finds which span is innermost at each moment.
//!
//! A thread's spans come in order of their starts. Those that are open are kept as a stack, and
//! time is advanced to each new start: whatever is on top owns the time until it ends or is covered.
//! Spans may overlap without nesting, so one that ended beneath another is dropped only when it
//! comes to the top.

use crosscut_trace::{Id, Span, StackId, Thread, Trace};

use crate::intervals::Interval;

/// A time in which one span is the latest begun of those open on its thread.
pub(crate) struct Stretch {
    pub(crate) thread: Id<Thread>,
    pub(crate) scope: StackId,
    pub(crate) interval: Interval,
}

/// Turns spans into stretches. A thread's stretches come in order of time.
pub(crate) struct SelfTime(Vec<OpenSpans>);

struct OpenSpans {
    thread: Id<Thread>,
    /// Scopes with their ends, the latest begun last.
    stack: Vec<(StackId, u64)>,
    now_ns: u64,
}

impl SelfTime {
    pub(crate) fn new(trace: &Trace) -> Self {
        let none_open = |(thread, _)| OpenSpans { thread, stack: Vec::new(), now_ns: 0 };
        Self(trace.threads.iter().map(none_open).collect())
    }

    /// Visits the stretches that end by the start of `span`.
    pub(crate) fn add(&mut self, span: &Span, visit: impl FnMut(Stretch)) {
        let open = &mut self.0[span.thread.index()];
        open.advance(span.start_ns, visit);
        open.stack.push((span.scope, span.end_ns));
    }

    /// Visits the stretches that are left.
    pub(crate) fn finish(self, mut visit: impl FnMut(Stretch)) {
        for mut open in self.0 {
            open.advance(u64::MAX, &mut visit);
        }
    }
}

impl OpenSpans {
    fn advance(&mut self, to_ns: u64, mut visit: impl FnMut(Stretch)) {
        while let Some(&(scope, end_ns)) = self.stack.last() {
            let until_ns = end_ns.min(to_ns);
            if until_ns > self.now_ns {
                visit(Stretch { thread: self.thread, scope, interval: (self.now_ns, until_ns) });
                self.now_ns = until_ns;
            }
            if end_ns > to_ns {
                break;
            }
            self.stack.pop();
        }
        self.now_ns = self.now_ns.max(to_ns);
    }
}
