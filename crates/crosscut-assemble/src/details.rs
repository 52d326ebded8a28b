//! The parameters of events, packed until the trace is complete.

use crosscut_trace::{Builder, Detail, Id, ProfilingVerbosity};

use crate::{packed_set::PackedSet, spool::Spool};

/// More than this many go straight to the spool, if there is one.
const MOST_UNPACKED: usize = 50_000;

/// Stands in for the builder's table of details, and gives the handles that they will have there.
#[derive(Default)]
pub(crate) struct Details {
    /// `None` at a verbosity that has no details.
    rows: Option<PackedSet>,
}

impl Details {
    pub(crate) fn new(verbosity: ProfilingVerbosity) -> Self {
        Self { rows: verbosity.allows(ProfilingVerbosity::Detailed).then(PackedSet::default) }
    }

    pub(crate) fn add(&mut self, detail: &Detail) -> Option<Id<Detail>> {
        Some(Id::at(self.rows.as_mut()?.intern(detail)))
    }

    /// That of `None` is empty.
    pub(crate) fn get(&self, id: Option<Id<Detail>>) -> Detail {
        self.rows.as_ref().zip(id).map(|(rows, id)| rows.get(id.index())).unwrap_or_default()
    }

    pub(crate) fn finish(self, builder: &mut Builder, spool: &mut Spool) {
        let Some(rows) = self.rows else { return };
        let all = (0..rows.len()).map(|number| rows.get::<Detail>(number));
        if rows.len() > MOST_UNPACKED && spool.has_file() {
            spool.write_table(all);
        } else {
            all.for_each(|detail| _ = builder.add(detail));
        }
    }
}
