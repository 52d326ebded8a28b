//! Removes annotations from a trace, so that it can be shared.
//!
//! Each table needs some verbosity, and is emptied below it. An event that cannot do without a row
//! of that table goes with it, as a span does with its label. Rows remove their own names.

use std::convert::Infallible;

use crate::{
    Event, Id, ProfilingVerbosity, Row, StackId, Trace,
    parts::{self, PartVisitor, TreeFrame},
    walk::Visitor,
};

/// A trace was asked for more detail than it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "cannot raise the verbosity to {asked}: this trace holds only {held}; make it again with --verbosity {asked}"
)]
pub struct RaiseError {
    held: ProfilingVerbosity,
    asked: ProfilingVerbosity,
}

impl Trace {
    /// Removes everything that `level` does not allow. Counts and times stay as they are.
    ///
    /// # Errors
    ///
    /// If `level` is above the trace's own. The trace is then unchanged.
    pub fn lower_verbosity(&mut self, level: ProfilingVerbosity) -> Result<(), RaiseError> {
        let held = self.run.verbosity;
        if !held.allows(level) {
            return Err(RaiseError { held, asked: level });
        }
        self.run.verbosity = level;
        if level == ProfilingVerbosity::None {
            // An argument can be a kernel's name, or a whole script.
            self.run.command.truncate(1);
        }
        lower_events(self, level);
        let Ok(()) = parts::visit_tables(&mut LowerParts { trace: self, level });
        Ok(())
    }
}

/// Events have no text of their own, so they change only if a table is to lose its rows.
pub(crate) fn lower_events(trace: &mut Trace, level: ProfilingVerbosity) {
    if parts::visit_tables(&mut FindRowsAbove { trace, level }).is_err() {
        let Ok(()) = parts::visit_series(&mut LowerParts { trace, level });
    }
}

/// Stops at the first table or tree that has rows which `level` does not allow.
struct FindRowsAbove<'a> {
    trace: &'a Trace,
    level: ProfilingVerbosity,
}

impl PartVisitor for FindRowsAbove<'_> {
    type Error = ();

    fn table<T: Row>(&mut self) -> Result<(), ()> {
        let is_fit = self.level.allows(T::LEAST_VERBOSITY) || T::table(self.trace).is_empty();
        is_fit.then_some(()).ok_or(())
    }

    fn tree<F: TreeFrame>(&mut self) -> Result<(), ()> {
        let is_fit = self.level.allows(F::LEAST_VERBOSITY) || F::tree(self.trace).is_empty();
        is_fit.then_some(()).ok_or(())
    }
}

struct LowerParts<'a> {
    trace: &'a mut Trace,
    level: ProfilingVerbosity,
}

impl PartVisitor for LowerParts<'_> {
    type Error = Infallible;

    fn table<T: Row>(&mut self) -> Result<(), Infallible> {
        let table = T::table_mut(self.trace);
        if !self.level.allows(T::LEAST_VERBOSITY) {
            *table = Default::default();
        }
        for row in table.rows_mut() {
            row.walk(&mut Lower(self.level));
        }
        Ok(())
    }

    fn tree<F: TreeFrame>(&mut self) -> Result<(), Infallible> {
        let tree = F::tree_mut(self.trace);
        if !self.level.allows(F::LEAST_VERBOSITY) {
            *tree = Default::default();
        }
        Ok(())
    }

    fn series<T: Event>(&mut self) -> Result<(), Infallible> {
        T::series_mut(&mut self.trace.events).rewrite(&mut Lower(self.level));
        Ok(())
    }
}

/// Removes from a row what this verbosity does not allow.
pub(crate) struct Lower(pub(crate) ProfilingVerbosity);

impl Visitor for Lower {
    fn handle<T: Row>(&mut self, id: Id<T>) -> Option<Id<T>> {
        self.keeps(T::LEAST_VERBOSITY).then_some(id)
    }

    fn node<F: TreeFrame>(&mut self, id: StackId) -> Option<StackId> {
        self.keeps(F::LEAST_VERBOSITY).then_some(id)
    }

    fn keeps(&self, verbosity: ProfilingVerbosity) -> bool {
        self.0.allows(verbosity)
    }
}
