//! The walks of events.

use super::{Visitor, Walk, optional, optional_scope, optional_stack};
use crate::{
    Activity, Call, Command, Dependency, Id, Label, Launch, Mark, Outcome, Reading, Ready, Sample,
    Span, Stages, ThreadState,
};

impl Walk for Command {
    const HAS_PLACE_IN_TIME: bool = true;

    #[inline]
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { site, enqueue_ns, return_ns, outcome, detail, id, launch, ready } = self;
        visitor.owning_site(*site, true)?;
        *site = visitor.handle(*site)?;
        optional(visitor, detail);

        visitor.in_order(*enqueue_ns, *return_ns);
        visitor.time(return_ns);
        // A command belongs to the time at which it started to run, if that is known.
        match outcome {
            Outcome::Timed(stages) => {
                visitor.time(enqueue_ns);
                stages.walk(visitor)?;
            }
            Outcome::Untimed | Outcome::Failed => visitor.moment(enqueue_ns)?,
        }
        match ready {
            Ready::At(ready_ns) => visitor.time(ready_ns),
            Ready::AtOnce | Ready::Unknown => {}
        }

        if let Some(id) = id {
            visitor.event_id(id);
        }
        match launch {
            Launch::Shared(call) => visitor.event_id(call),
            Launch::Own | Launch::Unknown => {}
        }
        Some(())
    }
}

impl Walk for Stages {
    #[inline]
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { start_ns, end_ns, queued_ns, submit_ns } = self;
        if let Some(queued_ns) = queued_ns {
            visitor.in_order(*queued_ns, submit_ns.unwrap_or(*start_ns));
            visitor.time(queued_ns);
        }
        if let Some(submit_ns) = submit_ns {
            visitor.in_order(*submit_ns, *start_ns);
            visitor.time(submit_ns);
        }
        visitor.in_order(*start_ns, *end_ns);
        visitor.time(end_ns);
        visitor.moment(start_ns)
    }
}

impl Walk for Call {
    const HAS_PLACE_IN_TIME: bool = true;

    #[inline]
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { site, start_ns, end_ns, source_hash: _, detail, id } = self;
        visitor.owning_site(*site, false)?;
        *site = visitor.handle(*site)?;
        optional(visitor, detail);
        if let Some(id) = id {
            visitor.event_id(id);
        }
        visitor.interval(start_ns, end_ns)
    }
}

impl Walk for Sample {
    const HAS_PLACE_IN_TIME: bool = true;

    #[inline]
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { thread, time_ns, weight: _, stack, scope } = self;
        visitor.owner(*thread, *scope)?;
        *thread = visitor.handle(*thread)?;
        optional_stack(visitor, stack);
        optional_scope(visitor, scope);
        visitor.moment(time_ns)
    }
}

impl Walk for Span {
    const HAS_PLACE_IN_TIME: bool = true;

    #[inline]
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { thread, scope, start_ns, end_ns, unfinished: _, resumed: _, detail, counters } =
            self;
        visitor.owner(*thread, Some(*scope))?;
        *thread = visitor.handle(*thread)?;
        *scope = visitor.node::<Id<Label>>(*scope)?;
        optional(visitor, detail);
        for (counter, _) in counters.iter_mut() {
            *counter = visitor.handle(*counter)?;
        }

        let whole_ns = end_ns.saturating_sub(*start_ns);
        visitor.interval(start_ns, end_ns)?;
        // It is not known how much of a count falls in a part of the span.
        if end_ns.saturating_sub(*start_ns) < whole_ns {
            counters.clear();
        }
        Some(())
    }
}

impl Walk for Mark {
    const HAS_PLACE_IN_TIME: bool = true;

    #[inline]
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { thread, label, time_ns, detail } = self;
        visitor.owner(*thread, None)?;
        *thread = visitor.handle(*thread)?;
        *label = visitor.handle(*label)?;
        optional(visitor, detail);
        visitor.moment(time_ns)
    }
}

impl Walk for ThreadState {
    const HAS_PLACE_IN_TIME: bool = true;

    #[inline]
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { thread, activity, start_ns, end_ns, stack, scope, woken_by, approximate: _ } =
            self;
        match activity {
            Activity::Running => visitor.owning_thread(*thread)?,
            _ => visitor.owner(*thread, *scope)?,
        }
        *thread = visitor.handle(*thread)?;
        optional(visitor, woken_by);
        optional_stack(visitor, stack);
        optional_scope(visitor, scope);
        visitor.interval(start_ns, end_ns)
    }
}

/// The readings outside a range are what gives a counter's value at its edges.
impl Walk for Reading {
    #[inline]
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { counter, time_ns, value: _ } = self;
        *counter = visitor.handle(*counter)?;
        visitor.time(time_ns);
        Some(())
    }
}

/// A command can run inside a range though it was given its dependencies before.
impl Walk for Dependency {
    #[inline]
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { waiter, time_ns, awaited } = self;
        visitor.event_id(waiter);
        if let Some(awaited) = awaited {
            visitor.event_id(awaited);
        }
        visitor.time(time_ns);
        Some(())
    }
}
