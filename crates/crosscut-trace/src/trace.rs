//! The whole trace.

use crate::{
    Counter, Detail, Device, Events, Function, Id, Label, Layer, Location, Operation, Process,
    Queue, Run, Site, StackTable, Table, Thread,
};

/// Everything that was recorded, symbols included.
///
/// In a trace that was read from a file, every handle points at a row, no interval ends before it
/// starts, and no time is past 2^56 ns (two years).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// Facts about the recording as a whole.
    pub run: Run,
    /// The processes.
    pub processes: Table<Process>,
    /// Their threads.
    pub threads: Table<Thread>,
    /// The devices that were given a queue.
    pub devices: Table<Device>,
    /// Their queues.
    pub queues: Table<Queue>,
    /// The functions that stacks pass through.
    pub functions: Table<Function>,
    /// Host stacks.
    pub stacks: StackTable<Location>,
    /// The names of spans and marks.
    pub labels: Table<Label>,
    /// The spans that were open together on a thread, as a stack with the latest innermost.
    pub scopes: StackTable<Id<Label>>,
    /// The kinds of command and call.
    pub operations: Table<Operation>,
    /// Where commands and calls came from.
    pub sites: Table<Site>,
    /// The parameters of events.
    pub details: Table<Detail>,
    /// The counters that were asked for.
    pub counters: Table<Counter>,
    /// Imported network layers, in the order that they run.
    pub layers: Table<Layer>,
    /// What happened when.
    pub events: Events,
}
