//! Finds which span is innermost at each moment.

use crosscut_trace::{Id, Label, Thread, Trace};

use crate::intervals::Interval;

/// Visits each stretch in which one span is the latest begun of those open on its thread. A thread's
/// stretches come in order of time.
pub(crate) fn for_each_stretch(
    trace: &Trace,
    mut visit: impl FnMut(Id<Thread>, Id<Label>, Interval),
) {
    let mut threads = vec![Open::default(); trace.threads.len()];
    for span in trace.events.spans.iter() {
        let open = &mut threads[span.thread.index()];
        open.advance(span.start_ns, |label, stretch| visit(span.thread, label, stretch));
        open.spans.push((*trace.scopes.frame(span.scope), span.end_ns));
    }
    for (thread, open) in threads.iter_mut().enumerate() {
        open.advance(u64::MAX, |label, stretch| visit(Id::at(thread), label, stretch));
    }
}

#[derive(Clone, Default)]
struct Open {
    /// Labels with their ends, the latest begun last. One that ended beneath another stays a while.
    spans: Vec<(Id<Label>, u64)>,
    now_ns: u64,
}

impl Open {
    fn advance(&mut self, to_ns: u64, mut visit: impl FnMut(Id<Label>, Interval)) {
        while let Some(&(label, end_ns)) = self.spans.last() {
            let until_ns = end_ns.min(to_ns);
            if until_ns > self.now_ns {
                visit(label, (self.now_ns, until_ns));
                self.now_ns = until_ns;
            }
            if end_ns > to_ns {
                break;
            }
            self.spans.pop();
        }
        self.now_ns = self.now_ns.max(to_ns);
    }
}
