//! Which spans were open on one thread at each moment.

use crosscut_trace::{Id, Label, StackId, StackTable};

/// A program that forgets to end its ranges would otherwise make every later scope deeper.
pub(crate) const DEEPEST: usize = 200;

/// Spans usually nest, but one can end while a later one is still open.
#[derive(Default)]
pub(crate) struct Scopes {
    open: Vec<Open>,
    /// Each moment from which the scope is another, in order.
    changes: Vec<(u64, Option<StackId>)>,
    pub(crate) was_too_deep: bool,
}

#[derive(Clone, Copy)]
struct Open {
    label: Id<Label>,
    end_ns: u64,
    scope: StackId,
    /// The first end of this span and those beneath it.
    soonest_end_ns: u64,
}

type Table = StackTable<Id<Label>>;

impl Scopes {
    /// Adds a span that began no earlier than the last, and gives its scope.
    pub(crate) fn begin(
        &mut self,
        table: &mut Table,
        label: Id<Label>,
        start_ns: u64,
        end_ns: u64,
    ) -> StackId {
        self.close_until(table, start_ns);
        let scope = self.push(table, label, end_ns);
        self.changes.push((start_ns, Some(scope)));
        scope
    }

    fn push(&mut self, table: &mut Table, label: Id<Label>, end_ns: u64) -> StackId {
        self.was_too_deep |= self.open.len() >= DEEPEST;
        let parent = self.open.get(DEEPEST - 2).or(self.open.last()).map(|open| open.scope);
        let soonest_end_ns =
            self.open.last().map_or(end_ns, |open| open.soonest_end_ns.min(end_ns));
        let scope = table.push(parent, label);
        self.open.push(Open { label, end_ns, scope, soonest_end_ns });
        scope
    }

    pub(crate) fn close_until(&mut self, table: &mut Table, time_ns: u64) {
        while let Some(end_ns) =
            self.open.last().map(|open| open.soonest_end_ns).filter(|end| *end <= time_ns)
        {
            let first = self.open.partition_point(|open| open.soonest_end_ns > end_ns);
            let outliving: Vec<Open> =
                self.open.drain(first..).filter(|open| open.end_ns > end_ns).collect();
            outliving.into_iter().for_each(|open| _ = self.push(table, open.label, open.end_ns));
            self.changes.push((end_ns, self.open.last().map(|open| open.scope)));
        }
    }

    #[inline]
    pub(crate) fn at(&self, time_ns: u64) -> Option<StackId> {
        let later = self.changes.partition_point(|(from_ns, _)| *from_ns <= time_ns);
        self.changes[later.checked_sub(1)?].1
    }
}
