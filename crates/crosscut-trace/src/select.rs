//! Narrows a trace's events to a time range, some threads and some spans.

use std::{convert::Infallible, ops::Range};

use crate::{
    Event, Events, Id, Site, StackId, Table, Thread, Trace,
    parts::{self, PartVisitor},
    walk::Visitor,
};

/// Which events to keep. The default keeps all.
///
/// A command belongs to the time at which it started to run. Calls, spans and thread states are cut
/// to the range. Readings and dependencies are always kept. The times in which a thread ran belong to
/// no scope, and are kept with their thread.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// The times to keep.
    pub range_ns: Range<u64>,
    /// For each thread, whether to keep its events; `None` for all threads.
    pub threads: Option<Vec<bool>>,
    /// For each scope, whether to keep the events in it; `None` for all events, in a span or not.
    pub scopes: Option<Vec<bool>>,
}

impl Default for Selection {
    fn default() -> Self {
        Self { range_ns: 0..u64::MAX, threads: None, scopes: None }
    }
}

impl Selection {
    /// Whether it keeps what happens on `thread` while the spans of `scope` are open.
    pub fn includes(&self, thread: Id<Thread>, scope: Option<StackId>) -> bool {
        let has_scope = match &self.scopes {
            None => true,
            Some(kept) => scope.is_some_and(|scope| is_marked(kept, scope.index())),
        };
        self.includes_thread(thread) && has_scope
    }

    fn includes_thread(&self, thread: Id<Thread>) -> bool {
        self.threads.as_ref().is_none_or(|kept| is_marked(kept, thread.index()))
    }

    pub(crate) fn apply(&self, trace: &mut Trace) {
        let select = Select { selection: self, sites: &trace.sites };
        let Ok(()) = parts::visit_series(&mut SelectParts { select, events: &mut trace.events });
    }
}

fn is_marked(marks: &[bool], index: usize) -> bool {
    marks.get(index) == Some(&true)
}

struct SelectParts<'a> {
    select: Select<'a>,
    events: &'a mut Events,
}

impl PartVisitor for SelectParts<'_> {
    type Error = Infallible;

    fn series<T: Event>(&mut self) -> Result<(), Infallible> {
        T::series_mut(self.events).rewrite(&mut self.select);
        Ok(())
    }
}

/// Removes an event that is not selected, or cuts it to the range.
pub(crate) struct Select<'a> {
    pub(crate) selection: &'a Selection,
    pub(crate) sites: &'a Table<Site>,
}

impl Visitor for Select<'_> {
    fn moment(&mut self, ns: &mut u64) -> Option<()> {
        self.selection.range_ns.contains(ns).then_some(())
    }

    fn interval(&mut self, start_ns: &mut u64, end_ns: &mut u64) -> Option<()> {
        let range = &self.selection.range_ns;
        let reaches_into_range = *start_ns < range.start && range.start < *end_ns;
        if !range.contains(start_ns) && !reaches_into_range {
            return None;
        }
        *start_ns = range.start.max(*start_ns);
        *end_ns = range.end.min(*end_ns).max(*start_ns);
        Some(())
    }

    fn owner(&mut self, thread: Id<Thread>, scope: Option<StackId>) -> Option<()> {
        self.selection.includes(thread, scope).then_some(())
    }

    fn owning_thread(&mut self, thread: Id<Thread>) -> Option<()> {
        self.selection.includes_thread(thread).then_some(())
    }

    fn owning_site(&mut self, site: Id<Site>, _: bool) -> Option<()> {
        let Site { thread, scope, .. } = self.sites[site];
        self.owner(thread, scope)
    }
}
