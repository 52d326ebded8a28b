//! One walk over the handles, times and names of any row.
//!
//! Each row says once what its fields are, by passing them to a [`Visitor`]. Four visitors then do
//! all that is done to whole traces:
//!
//! | visitor | handles | times | names |
//! |---|---|---|---|
//! | validating | must point at a row | must be possible | |
//! | lowering | are removed with their tables | | are removed |
//! | narrowing | decide whose an event is | are cut to a range | |
//! | merging | are renumbered | are delayed | |
//!
//! A visitor answers `None` to remove something. An optional field then becomes empty. If the row
//! cannot do without the field, its walk gives `None` too, and the row is removed.
//!
//! Every walk starts by naming all of its row's fields, so a new field does not compile until the
//! walk has dealt with it.

mod events;
mod tables;

use crate::{
    EventId, Id, Label, Location, ProfilingVerbosity, Row, Site, StackId, Thread, parts::TreeFrame,
};

/// A row whose fields can be visited.
pub trait Walk {
    /// Whether its walk calls [`Visitor::moment`] or [`Visitor::interval`]. Other rows are kept
    /// whatever range a trace is narrowed to.
    const HAS_PLACE_IN_TIME: bool = false;

    /// Shows `visitor` each field, and takes over its changes. `None` removes the row.
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()>;
}

/// Sees and changes the fields of rows. By default it changes nothing.
pub trait Visitor {
    /// A handle into a table.
    fn handle<T: Row>(&mut self, id: Id<T>) -> Option<Id<T>> {
        Some(id)
    }

    /// A handle into the tree whose frames are `F`.
    fn node<F: TreeFrame>(&mut self, id: StackId) -> Option<StackId> {
        Some(id)
    }

    /// The ID that an event has, or that it refers to.
    fn event_id(&mut self, _id: &mut EventId) {}

    /// Any time on the trace's clock.
    fn time(&mut self, _ns: &mut u64) {}

    /// The time to which an event belongs as a whole.
    fn moment(&mut self, ns: &mut u64) -> Option<()> {
        self.time(ns);
        Some(())
    }

    /// The start and end of an event that can be cut short.
    fn interval(&mut self, start_ns: &mut u64, end_ns: &mut u64) -> Option<()> {
        self.in_order(*start_ns, *end_ns);
        self.time(start_ns);
        self.time(end_ns);
        Some(())
    }

    /// Two times of which the first cannot be the later.
    fn in_order(&mut self, _first_ns: u64, _second_ns: u64) {}

    /// The thread that an event belongs to, and the spans that were open there.
    fn owner(&mut self, _thread: Id<Thread>, _scope: Option<StackId>) -> Option<()> {
        Some(())
    }

    /// The thread of an event during which spans can open and close.
    fn owning_thread(&mut self, _thread: Id<Thread>) -> Option<()> {
        Some(())
    }

    /// The site that an event belongs to, and whether that must have a queue.
    fn owning_site(&mut self, _site: Id<Site>, _needs_queue: bool) -> Option<()> {
        Some(())
    }

    /// Whether to keep the names and parameters that need at least this verbosity.
    fn keeps(&self, _verbosity: ProfilingVerbosity) -> bool {
        true
    }
}

fn optional<T: Row>(visitor: &mut impl Visitor, id: &mut Option<Id<T>>) {
    *id = id.and_then(|id| visitor.handle(id));
}

fn optional_stack(visitor: &mut impl Visitor, stack: &mut Option<StackId>) {
    *stack = stack.and_then(|id| visitor.node::<Location>(id));
}

fn optional_scope(visitor: &mut impl Visitor, scope: &mut Option<StackId>) {
    *scope = scope.and_then(|id| visitor.node::<Id<Label>>(id));
}

/// Makes every time later by so many nanoseconds.
pub(crate) struct Delay(pub(crate) u64);

impl Visitor for Delay {
    fn time(&mut self, ns: &mut u64) {
        *ns = ns.saturating_add(self.0);
    }
}
