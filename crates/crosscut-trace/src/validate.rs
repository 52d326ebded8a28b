//! Checks that a trace from outside keeps the model's promises.

use crate::{
    Event, EventId, Id, ReadError, Row, Site, StackId, Trace,
    parts::{self, INDEXED_PARTS, Part, PartVisitor, TreeFrame},
    walk::Visitor,
};

/// Two years. Sums of many intervals can still pass 2^64, so totals saturate.
const LATEST_NS: u64 = 1 << 56;
/// This leaves room to renumber the events of many traces when they are merged.
const HIGHEST_EVENT_ID: u64 = 1 << 56;

/// A table or series does not keep the model's promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("its {0} contradict the rest")]
pub struct Contradiction(&'static str);

impl From<Contradiction> for ReadError {
    #[cold]
    fn from(contradiction: Contradiction) -> Self {
        Self::Damaged(contradiction.to_string())
    }
}

impl Trace {
    /// The same trace, if a reader would accept it. Saving does not check, so an importer should.
    ///
    /// # Errors
    ///
    /// If a handle points at no row, a command's site has no queue, a time is past 2^56 ns, an
    /// interval ends before it starts, or a command's stages are out of order.
    pub fn checked(mut self) -> Result<Self, Contradiction> {
        let bounds = Bounds::check_tables(&mut self, [0; INDEXED_PARTS])?;
        parts::visit_series(&mut CheckSeries { trace: &self, bounds })?;
        Ok(self)
    }
}

/// What rows may refer to. It outlasts changes to the tables, such as lowering.
#[derive(Debug)]
pub(crate) struct Bounds {
    /// The number of rows in each table and tree, by its place.
    lengths: [usize; INDEXED_PARTS],
    site_has_queue: Vec<bool>,
}

impl Bounds {
    /// Checks all of `trace` but its events, and gives the means to check those. Each table has
    /// `rows_left` more rows in its file, which refer to nothing.
    pub(crate) fn check_tables(
        trace: &mut Trace,
        rows_left: [usize; INDEXED_PARTS],
    ) -> Result<Self, Contradiction> {
        if trace.run.duration_ns > LATEST_NS {
            return Err(Contradiction("run"));
        }
        let site_has_queue = trace.sites.rows().iter().map(|site| site.queue.is_some()).collect();
        let bounds = Self { lengths: rows_left, site_has_queue };
        let mut tables = CheckTables { trace, bounds };
        parts::visit_tables(&mut tables)?;
        Ok(tables.bounds)
    }

    /// Checks one row. It is not changed.
    #[inline]
    pub(crate) fn check<T: Part>(&self, row: &mut T) -> Result<(), Contradiction> {
        let mut check = CheckRow { bounds: self, is_sound: true };
        row.walk(&mut check);
        if check.is_sound { Ok(()) } else { Err(Contradiction(T::NAME)) }
    }
}

/// Each part refers only to earlier ones, so their lengths are known by the time that it is checked.
struct CheckTables<'a> {
    trace: &'a mut Trace,
    bounds: Bounds,
}

impl PartVisitor for CheckTables<'_> {
    type Error = Contradiction;

    fn table<T: Row>(&mut self) -> Result<(), Contradiction> {
        let rows = T::table_mut(self.trace).rows_mut();
        self.bounds.lengths[T::PLACE] += rows.len();
        rows.iter_mut().try_for_each(|row| self.bounds.check(row))
    }

    fn tree<F: TreeFrame>(&mut self) -> Result<(), Contradiction> {
        let tree = F::tree(self.trace);
        self.bounds.lengths[F::PLACE] = tree.len();
        tree.iter().try_for_each(|(.., &(mut frame))| self.bounds.check(&mut frame))
    }
}

struct CheckSeries<'a> {
    trace: &'a Trace,
    bounds: Bounds,
}

impl PartVisitor for CheckSeries<'_> {
    type Error = Contradiction;

    fn series<T: Event>(&mut self) -> Result<(), Contradiction> {
        T::series(&self.trace.events).iter().try_for_each(|mut event| self.bounds.check(&mut event))
    }
}

struct CheckRow<'a> {
    bounds: &'a Bounds,
    is_sound: bool,
}

impl Visitor for CheckRow<'_> {
    #[inline]
    fn handle<T: Row>(&mut self, id: Id<T>) -> Option<Id<T>> {
        self.is_sound &= id.index() < self.bounds.lengths[T::PLACE];
        Some(id)
    }

    #[inline]
    fn node<F: TreeFrame>(&mut self, id: StackId) -> Option<StackId> {
        self.is_sound &= id.index() < self.bounds.lengths[F::PLACE];
        Some(id)
    }

    #[inline]
    fn event_id(&mut self, id: &mut EventId) {
        self.is_sound &= id.get() <= HIGHEST_EVENT_ID;
    }

    #[inline]
    fn time(&mut self, ns: &mut u64) {
        self.is_sound &= *ns <= LATEST_NS;
    }

    #[inline]
    fn in_order(&mut self, first_ns: u64, second_ns: u64) {
        self.is_sound &= first_ns <= second_ns;
    }

    #[inline]
    fn owning_site(&mut self, site: Id<Site>, needs_queue: bool) -> Option<()> {
        self.is_sound &=
            !needs_queue || self.bounds.site_has_queue.get(site.index()) == Some(&true);
        Some(())
    }
}
