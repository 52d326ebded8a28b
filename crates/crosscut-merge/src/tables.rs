//! Adds each rank's tables to the merged ones.

use std::hash::Hash;

use crosscut_trace::{
    Counter, Detail, Function, Id, Label, Operation, Site, StackId, StackTable, Table, Thread,
    Trace,
};
use indexmap::IndexSet;

/// The merged handle of each row of one of a rank's tables.
pub(crate) struct Map<T>(Vec<Id<T>>);

impl<T> Map<T> {
    pub(crate) fn get(&self, id: Id<T>) -> Id<T> {
        self.0[id.index()]
    }

    pub(crate) fn optional(&self, id: Option<Id<T>>) -> Option<Id<T>> {
        id.map(|id| self.get(id))
    }
}

/// The same for a stack table.
pub(crate) struct StackMap(Vec<StackId>);

impl StackMap {
    pub(crate) fn get(&self, stack: StackId) -> StackId {
        self.0[stack.index()]
    }

    pub(crate) fn optional(&self, stack: Option<StackId>) -> Option<StackId> {
        stack.map(|stack| self.get(stack))
    }
}

/// The maps that a rank's events need.
pub(crate) struct Handles {
    pub(crate) threads: Map<Thread>,
    pub(crate) stacks: StackMap,
    pub(crate) labels: Map<Label>,
    pub(crate) scopes: StackMap,
    pub(crate) sites: Map<Site>,
    pub(crate) details: Map<Detail>,
    pub(crate) counters: Map<Counter>,
}

/// Rows that ranks share, each stored once.
struct Shared<T>(IndexSet<T, foldhash::fast::RandomState>);

impl<T: Clone + Eq + Hash> Shared<T> {
    fn add(&mut self, rows: &Table<T>) -> Map<T> {
        let index =
            |row| self.0.get_index_of(row).unwrap_or_else(|| self.0.insert_full(T::clone(row)).0);
        Map(rows.rows().iter().map(index).map(Id::at).collect())
    }

    fn move_to(self, table: &mut Table<T>) {
        self.0.into_iter().for_each(|row| _ = table.push(row));
    }
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self(IndexSet::default())
    }
}

#[derive(Default)]
pub(crate) struct Tables {
    trace: Trace,
    functions: Shared<Function>,
    labels: Shared<Label>,
    operations: Shared<Operation>,
    details: Shared<Detail>,
}

impl Tables {
    pub(crate) fn add(&mut self, from: &Trace, rank: u32, delay_ns: u64) -> Handles {
        let to = &mut self.trace;
        let functions = self.functions.add(&from.functions);
        let labels = self.labels.add(&from.labels);
        let operations = self.operations.add(&from.operations);
        let details = self.details.add(&from.details);
        let stacks =
            graft(&mut to.stacks, &from.stacks, |at| at.function = functions.get(at.function));
        let scopes = graft(&mut to.scopes, &from.scopes, |label| *label = labels.get(*label));

        let processes = append(&mut to.processes, &from.processes, |process| {
            process.rank = Some(rank);
            process.start_ns += delay_ns;
            process.end_ns = process.end_ns.map(|end_ns| end_ns + delay_ns);
        });
        let threads =
            append(&mut to.threads, &from.threads, |t| t.process = processes.get(t.process));
        let counters =
            append(&mut to.counters, &from.counters, |c| c.process = processes.get(c.process));
        // A name does not tell whether two ranks shared a device, or had one each of a model.
        let devices = append(&mut to.devices, &from.devices, |_| {});
        let queues = append(&mut to.queues, &from.queues, |queue| {
            (queue.process, queue.device) =
                (processes.get(queue.process), devices.get(queue.device));
        });
        let sites = append(&mut to.sites, &from.sites, |site| {
            site.thread = threads.get(site.thread);
            site.operation = operations.get(site.operation);
            site.queue = queues.optional(site.queue);
            site.stack = stacks.optional(site.stack);
            site.scope = scopes.optional(site.scope);
        });
        append(&mut to.layers, &from.layers, |layer| layer.detail = details.optional(layer.detail));
        Handles { threads, stacks, labels, scopes, sites, details, counters }
    }

    pub(crate) fn finish(mut self) -> Trace {
        self.functions.move_to(&mut self.trace.functions);
        self.labels.move_to(&mut self.trace.labels);
        self.operations.move_to(&mut self.trace.operations);
        self.details.move_to(&mut self.trace.details);
        self.trace
    }
}

fn append<T: Clone>(to: &mut Table<T>, from: &Table<T>, change: impl Fn(&mut T)) -> Map<T> {
    let copy = |mut row| {
        change(&mut row);
        to.push(row)
    };
    Map(from.rows().iter().cloned().map(copy).collect())
}

fn graft<F: Copy + Eq + Hash>(
    to: &mut StackTable<F>,
    from: &StackTable<F>,
    change: impl Fn(&mut F),
) -> StackMap {
    let mut map = StackMap(Vec::with_capacity(from.len()));
    for (_, parent, &(mut frame)) in from.iter() {
        change(&mut frame);
        map.0.push(to.push(map.optional(parent), frame));
    }
    map
}
