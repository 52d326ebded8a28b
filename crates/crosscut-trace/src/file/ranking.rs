//! Ranks a trace's names and details by their time, so that the costliest can be kept.

use std::{cmp::Reverse, hash::BuildHasher};

use foldhash::quality::FixedState;

use super::{ReadError, condense::BulkyRows};
use crate::{
    Call, Command, Detail, Id, Label, Mark, Operation, Outcome, Row, Span, Trace,
    parts::{INDEXED_PARTS, Indexed},
};

/// The order in which a [condensed](crate::Reader::condensed) reader is offered a file's names.
/// The default is the order of the file.
#[derive(Clone, Debug, Default)]
pub struct Ranking {
    /// For each bulky table, the rank of each of its rows.
    ranks: [Vec<u32>; INDEXED_PARTS],
}

/// The time of each row so far. Each event adds 1 more, so that any outranks none.
pub(super) struct Costs<'a> {
    /// The file's tables, without the bulky ones.
    trace: &'a Trace,
    rows: [Vec<u64>; INDEXED_PARTS],
    /// The device time of the commands in each scope.
    scopes: Vec<u64>,
}

impl Ranking {
    /// How many ranks span names, or kernel names, have at most.
    pub fn name_count(&self) -> usize {
        let tables = [Label::PLACE, Operation::PLACE];
        let ranks = tables.into_iter().flat_map(|place| &self.ranks[place]);
        ranks.max().map_or(0, |&last| last as usize + 1)
    }

    pub(super) fn of<T: Row>(&self, id: Id<T>) -> usize {
        self.ranks[T::PLACE].get(id.index()).map_or(id.index(), |&rank| rank as usize)
    }
}

impl<'a> Costs<'a> {
    pub(super) fn new(trace: &'a Trace) -> Self {
        Self { trace, rows: Default::default(), scopes: vec![0; trace.scopes.len()] }
    }

    pub(super) fn add_command(&mut self, command: &Command) {
        let ran_ns = match command.outcome {
            Outcome::Timed(stages) => stages.end_ns - stages.start_ns,
            _ => 0,
        };
        let site = self.trace.sites[command.site];
        self.add(Some(site.operation), ran_ns);
        self.add(command.detail, ran_ns);
        if let Some(scope) = site.scope {
            self.scopes[scope.index()] = self.scopes[scope.index()].saturating_add(ran_ns);
        }
    }

    pub(super) fn add_call(&mut self, call: &Call) {
        self.add(call.detail, call.end_ns - call.start_ns);
    }

    pub(super) fn add_span(&mut self, span: &Span) {
        self.add(Some(*self.trace.scopes.frame(span.scope)), span.end_ns - span.start_ns);
        self.add(span.detail, span.end_ns - span.start_ns);
    }

    pub(super) fn add_mark(&mut self, mark: &Mark) {
        self.add(Some(mark.label), 0);
        self.add(mark.detail, 0);
    }

    fn add<T: Row>(&mut self, id: Option<Id<T>>, time_ns: u64) {
        if let Some(id) = id {
            let cost = self.cost_mut(id);
            *cost = cost.saturating_add(time_ns + 1);
        }
    }

    fn cost_mut<T: Row>(&mut self, id: Id<T>) -> &mut u64 {
        let costs = &mut self.rows[T::PLACE];
        costs.resize(costs.len().max(id.index() + 1), 0);
        &mut costs[id.index()]
    }

    pub(super) fn into_ranking(mut self, bulky: &impl BulkyRows) -> Result<Ranking, ReadError> {
        self.raise_labels_to_device_time();
        let hash = |name: &str| FixedState::default().hash_one(name);
        let mut ranking = Ranking::default();
        ranking.ranks[Label::PLACE] = self.rank(bulky, |_, label: Label| hash(&label.name))?;
        ranking.ranks[Operation::PLACE] = self.rank(bulky, |_, it: Operation| hash(it.name()))?;
        ranking.ranks[Detail::PLACE] = self.rank(bulky, |index, _: Detail| index as u64)?;
        Ok(ranking)
    }

    /// A span costs the greater of its own time and that of the commands beneath it, as in a report.
    fn raise_labels_to_device_time(&mut self) {
        let scopes: Vec<_> = self.trace.scopes.iter().map(|(scope, ..)| scope).collect();
        let mut device_ns = std::mem::take(&mut self.scopes);
        let mut beneath_label = vec![0u64; self.rows[Label::PLACE].len()];
        for &scope in scopes.iter().rev() {
            let time_ns = device_ns[scope.index()];
            if let Some(parent) = self.trace.scopes.parent(scope) {
                device_ns[parent.index()] = device_ns[parent.index()].saturating_add(time_ns);
            }
            if let Some(total_ns) = beneath_label.get_mut(self.trace.scopes.frame(scope).index()) {
                *total_ns = total_ns.saturating_add(time_ns);
            }
        }
        for (cost, time_ns) in self.rows[Label::PLACE].iter_mut().zip(beneath_label) {
            *cost = time_ns.max(*cost);
        }
    }

    /// Rows with one key are one row of a report, and so share a rank.
    fn rank<T: Row>(
        &mut self,
        bulky: &impl BulkyRows,
        key: impl Fn(usize, T) -> u64,
    ) -> Result<Vec<u32>, ReadError> {
        let mut rows = Vec::new();
        bulky.for_each_row(|row: T| rows.push((key(rows.len(), row), Id::<T>::at(rows.len()))))?;
        rows.sort_unstable();
        let mut groups = Vec::new();
        for group in rows.chunk_by(|a, b| a.0 == b.0) {
            let costs = group.iter().map(|&(_, id)| *self.cost_mut(id));
            groups.push((costs.fold(0, u64::saturating_add), group));
        }
        groups.sort_unstable_by_key(|&(cost, group)| (Reverse(cost), group[0].1));

        let mut ranks = vec![0; rows.len()];
        for (rank, (_, group)) in (0..).zip(groups) {
            group.iter().for_each(|&(_, id)| ranks[id.index()] = rank);
        }
        Ok(ranks)
    }
}
