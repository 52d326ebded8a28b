//! Chooses the names that two traces are compared by, where they have too many.
//!
//! A name that was told apart in one trace and not in the other would seem to have come or gone. So
//! both keep each name that is among the costliest of either. The rest are shared out into
//! [portions](crate::portions) by their hashes, which are also the same on both sides.

use std::{
    collections::HashSet,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use anyhow::Result;
use crosscut_analysis::Report;
use crosscut_trace::Ranking;

use crate::stored::{MOST_NAMES, Stored};

/// Two reports are in memory at once.
const NAMES_OF_EACH: usize = MOST_NAMES / 2;

pub(super) struct SharedNames<'a> {
    traces: &'a [Stored; 2],
    /// `None` if both traces can keep all their names.
    costliest: Option<HashSet<String>>,
    more_portions: usize,
}

impl<'a> SharedNames<'a> {
    pub(super) fn of(traces: &'a [Stored; 2]) -> Result<Self> {
        let mut names = Self { traces, costliest: None, more_portions: 0 };
        if !traces[0].has_too_many_names()? && !traces[1].has_too_many_names()? {
            return Ok(names);
        }
        let costliest = names.costliest.insert(HashSet::new());
        for trace in traces {
            let unnamed = trace.condensed(&Ranking::default(), |_, _| false)?;
            let ranking = trace.rank_by_cost(unnamed)?;
            trace.condensed(&ranking, |name, rank| {
                costliest.extend((rank < NAMES_OF_EACH).then(|| name.to_owned()));
                false
            })?;
            names.more_portions =
                names.more_portions.max(ranking.name_count().div_ceil(MOST_NAMES));
        }
        Ok(names)
    }

    /// How many portions the names that the reports leave out take.
    pub(super) fn more_portions(&self) -> usize {
        self.more_portions
    }

    pub(super) fn reports(&self) -> Result<[Report; 2]> {
        let report = |trace: &Stored| {
            trace.report(&trace.condensed(&Ranking::default(), |name, _| self.is_costly(name))?)
        };
        Ok([report(&self.traces[0])?, report(&self.traces[1])?])
    }

    /// Gives the reports the commands and spans of one of those portions.
    pub(super) fn replace_named_rows(
        &self,
        reports: &mut [Report; 2],
        portion: usize,
    ) -> Result<()> {
        let keeps =
            |name: &str, _| !self.is_costly(name) && hash(name) % self.more_portions == portion;
        for (report, trace) in reports.iter_mut().zip(self.traces) {
            report.commands = Vec::new();
            report.spans = Vec::new();
            let rows = trace.named_rows(&trace.condensed(&Ranking::default(), keeps)?, false)?;
            report.commands = rows.commands;
            report.spans = rows.spans;
        }
        Ok(())
    }

    fn is_costly(&self, name: &str) -> bool {
        self.costliest.as_ref().is_none_or(|names| names.contains(name))
    }
}

fn hash(name: &str) -> usize {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(name) as usize
}
