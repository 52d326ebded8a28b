//! Reads a trace that has too many names to hold, by taking most of them for one.
//!
//! A program that puts a request's ID in a span's name makes a million labels. The table alone takes
//! 100 MB, and each report on it ten times that. So the labels, operations and details are read last,
//! a row at a time, and only the chosen ones are kept. Each of the others is replaced:
//!
//! - a label, by one that is called [`OTHER_SPANS`];
//! - a kernel, by one of its type and class that is called [`OTHER_KERNELS`];
//! - a detail, by one that has only its sizes.
//!
//! Scopes and sites that have so become equal are merged, and events are renumbered as they are read.
//! No event is lost, so counts and times still add up.

use std::mem;

use foldhash::HashMap;

use super::{ReadError, ranking::Ranking};
use crate::{
    Detail, Id, Label, Operation, Row, StackId, Table, Trace, notices,
    parts::{INDEXED_PARTS, Indexed, TreeFrame},
    walk::{Visitor, Walk},
};

/// What the spans and marks that a [condensed](crate::Reader::condensed) trace does not name are called.
pub const OTHER_SPANS: &str = "[other spans]";
/// The same for kernels.
pub const OTHER_KERNELS: &str = "[other kernels]";

/// How many details are kept whole, and how many more keep the size of their launch.
const MOST_DETAILS: usize = 50_000;

/// The rows of the tables that are read last.
pub(super) trait BulkyRows {
    fn for_each_row<T: Row>(&self, visit: impl FnMut(T)) -> Result<(), ReadError>;
}

/// The new handle of each row of the file. The list is empty for a table that has lost none.
#[derive(Debug, Default)]
pub(super) struct Renumbering {
    rows: [Vec<u32>; INDEXED_PARTS],
    scopes: Vec<StackId>,
}

/// Fills a table with rows that are kept and with stand-ins, each of which is stored once.
struct TableFiller<T> {
    table: Table<T>,
    stand_ins: HashMap<T, Id<T>>,
    handles: Vec<u32>,
    replaced: u64,
}

/// Adds the bulky tables to `trace`, which has all the others. `None` if every row is kept.
pub(super) fn condense(
    trace: &mut Trace,
    bulky: &impl BulkyRows,
    ranking: &Ranking,
    mut keeps: impl FnMut(&str, usize) -> bool,
) -> Result<Option<Renumbering>, ReadError> {
    let mut labels = TableFiller::new();
    bulky.for_each_row(|label: Label| {
        match keeps(&label.name, ranking.of(labels.next_in_file())) {
            true => labels.keep(label),
            false => labels.replace_by(Label::new(OTHER_SPANS)),
        }
    })?;

    let mut operations = TableFiller::new();
    bulky.for_each_row(|mut operation: Operation| {
        let rank = ranking.of(operations.next_in_file());
        if operation.kernel.as_deref().is_none_or(|name| keeps(name, rank)) {
            return operations.keep(operation);
        }
        operation.kernel = Some(OTHER_KERNELS.into());
        operations.replace_by(operation);
    })?;

    let mut details = TableFiller::new();
    bulky.for_each_row(|mut detail: Detail| {
        if ranking.of(details.next_in_file()) < MOST_DETAILS {
            return details.keep(detail);
        }
        detail.fields = detail.size_fields().cloned().collect();
        if details.stand_ins.len() >= MOST_DETAILS && !details.stand_ins.contains_key(&detail) {
            detail.fields = Vec::new();
        }
        details.replace_by(detail);
    })?;

    let names = labels.replaced + operations.replaced;
    if names > 0 {
        trace.run.add_notice(notices::names_condensed(labels.replaced, operations.replaced));
    }
    if details.replaced > 0 {
        trace.run.add_notice(notices::parameters_condensed(details.replaced));
    }
    let is_condensed = names + details.replaced > 0;
    let mut renumbering = Renumbering::default();
    trace.labels = labels.finish(&mut renumbering);
    trace.operations = operations.finish(&mut renumbering);
    trace.details = details.finish(&mut renumbering);
    if names > 0 {
        renumbering.merge_scopes_and_sites(trace);
    }
    for layer in trace.layers.rows_mut() {
        layer.walk(&mut &renumbering);
    }
    Ok(is_condensed.then_some(renumbering))
}

impl<T: Row> TableFiller<T> {
    fn new() -> Self {
        let (table, stand_ins, handles) = Default::default();
        Self { table, stand_ins, handles, replaced: 0 }
    }

    /// The file's handle for the row that comes next.
    fn next_in_file(&self) -> Id<T> {
        Id::at(self.handles.len())
    }

    fn keep(&mut self, row: T) {
        self.handles.push(self.table.push(row).index() as u32);
    }

    fn replace_by(&mut self, stand_in: T) {
        let add = |row: &T| self.table.push(row.clone());
        let id = *self.stand_ins.entry(stand_in).or_insert_with_key(add);
        self.handles.push(id.index() as u32);
        self.replaced += 1;
    }

    fn finish(self, renumbering: &mut Renumbering) -> Table<T> {
        if self.replaced > 0 {
            renumbering.rows[T::PLACE] = self.handles;
        }
        self.table
    }
}

impl Renumbering {
    fn merge_scopes_and_sites(&mut self, trace: &mut Trace) {
        for (_, parent, &(mut label)) in mem::take(&mut trace.scopes).iter() {
            label.walk(&mut &*self);
            let parent = parent.map(|parent| self.scopes[parent.index()]);
            self.scopes.push(trace.scopes.push(parent, label));
        }
        let mut sites = TableFiller::new();
        for mut site in mem::take(&mut trace.sites).into_rows() {
            site.walk(&mut &*self);
            sites.replace_by(site);
        }
        trace.sites = sites.finish(self);
    }
}

impl Visitor for &Renumbering {
    #[inline]
    fn handle<T: Row>(&mut self, id: Id<T>) -> Option<Id<T>> {
        Some(self.rows[T::PLACE].get(id.index()).map_or(id, |&new| Id::at(new as usize)))
    }

    #[inline]
    fn node<F: TreeFrame>(&mut self, id: StackId) -> Option<StackId> {
        let is_scope = F::PLACE == Id::<Label>::PLACE;
        Some(self.scopes.get(id.index()).filter(|_| is_scope).copied().unwrap_or(id))
    }
}
