//! Adds a whole trace to the one that is being built.
//!
//! Each table is added after those that it refers to, and leaves a map from its old handles to the
//! new ones. Every row and event is renumbered through those maps before it is added.

use std::{convert::Infallible, mem};

use super::Builder;
use crate::{
    Event, EventId, Id, Row, StackId, Trace,
    parts::{self, INDEXED_PARTS, PartVisitor, TreeFrame},
    walk::Visitor,
};

impl Builder {
    /// Adds the tables and events of `trace`, with its times `delay_ns` later. Its run is left out.
    ///
    /// Its processes, threads, devices and queues stay apart from those that are here.
    ///
    /// # Panics
    ///
    /// If a handle in `trace` points at no row. None does in a trace that was read from a file.
    pub fn append(&mut self, trace: Trace, delay_ns: u64) {
        let renumber = Renumber {
            rows: Default::default(),
            nodes: Default::default(),
            delay_ns,
            id_offset: self.reserved_ids,
            highest_id: self.reserved_ids,
        };
        let mut append = Append { builder: self, from: trace, renumber };
        let Ok(()) = parts::visit_tables(&mut append);
        let Ok(()) = parts::visit_series(&mut append);
        self.reserved_ids = append.renumber.highest_id;
    }
}

struct Append<'a> {
    builder: &'a mut Builder,
    from: Trace,
    renumber: Renumber,
}

impl PartVisitor for Append<'_> {
    type Error = Infallible;

    fn table<T: Row>(&mut self) -> Result<(), Infallible> {
        for mut row in mem::take(T::table_mut(&mut self.from)).into_rows() {
            row.walk(&mut self.renumber);
            let id = self.builder.add(row);
            self.renumber.rows[T::PLACE].push(id.index());
        }
        Ok(())
    }

    fn tree<F: TreeFrame>(&mut self) -> Result<(), Infallible> {
        for (_, parent, &(mut frame)) in F::tree(&self.from).iter() {
            frame.walk(&mut self.renumber);
            let parent = parent.and_then(|parent| self.renumber.node::<F>(parent));
            let id = F::tree_mut(&mut self.builder.trace).push(parent, frame);
            self.renumber.nodes[F::PLACE].push(id);
        }
        Ok(())
    }

    fn series<T: Event>(&mut self) -> Result<(), Infallible> {
        let events = mem::take(T::series_mut(&mut self.from.events));
        T::series_mut(&mut self.builder.trace.events).append(events, &mut self.renumber);
        Ok(())
    }
}

struct Renumber {
    /// For each table, the new position of each of its rows.
    rows: [Vec<usize>; INDEXED_PARTS],
    /// For each tree, the new handle of each of its nodes.
    nodes: [Vec<StackId>; INDEXED_PARTS],
    delay_ns: u64,
    id_offset: u64,
    highest_id: u64,
}

impl Visitor for Renumber {
    #[inline]
    fn handle<T: Row>(&mut self, id: Id<T>) -> Option<Id<T>> {
        Some(Id::at(self.rows[T::PLACE][id.index()]))
    }

    #[inline]
    fn node<F: TreeFrame>(&mut self, id: StackId) -> Option<StackId> {
        Some(self.nodes[F::PLACE][id.index()])
    }

    #[inline]
    fn event_id(&mut self, id: &mut EventId) {
        *id = id.plus(self.id_offset);
        self.highest_id = self.highest_id.max(id.get());
    }

    #[inline]
    fn time(&mut self, ns: &mut u64) {
        *ns = ns.saturating_add(self.delay_ns);
    }
}
