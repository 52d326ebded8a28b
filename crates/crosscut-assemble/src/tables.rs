//! The trace's tables while they are being filled.

use std::{hash::Hash, ops::Index, path::PathBuf};

use crosscut_journal::Launch;
use crosscut_symbols::Symbols;
use crosscut_trace::{Detail, Id, Label, Operation, Site, Table, Trace};
use indexmap::IndexSet;
use itertools::Itertools;

use crate::{
    census::Census, code::Namer, damage::Losses, libraries::Runtime, notes::Window, timing::Devices,
};

/// A table that holds each row once.
pub(crate) struct Interned<T>(IndexSet<T, foldhash::fast::RandomState>);

impl<T: Hash + Eq> Interned<T> {
    #[inline]
    pub(crate) fn id(&mut self, row: T) -> Id<T> {
        Id::at(self.0.insert_full(row).0)
    }
}

impl<T> Interned<T> {
    fn into_table(self) -> Table<T> {
        let mut table = Table::default();
        self.0.into_iter().for_each(|row| _ = table.push(row));
        table
    }
}

impl<T> Default for Interned<T> {
    fn default() -> Self {
        Self(IndexSet::default())
    }
}

impl<T> Index<Id<T>> for Interned<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.0[id.index()]
    }
}

#[derive(Default)]
pub(crate) struct Tables {
    pub(crate) trace: Trace,
    pub(crate) census: Census,
    pub(crate) code: Namer,
    pub(crate) devices: Devices,
    pub(crate) labels: Interned<Label>,
    pub(crate) operations: Interned<Operation>,
    pub(crate) sites: Interned<Site>,
    pub(crate) details: Interned<Detail>,
    pub(crate) losses: Losses,
    warnings: Interned<String>,
}

impl Tables {
    pub(crate) fn new(symbols: Vec<(PathBuf, Symbols)>) -> Self {
        let mut tables = Self::default();
        tables.code.add_copies(symbols);
        tables
    }

    /// Warnings survive every verbosity, so they never name a kernel or a span.
    pub(crate) fn warn(&mut self, text: impl Into<String>) {
        self.warnings.id(text.into());
    }

    pub(crate) fn finish(mut self, launch: &Launch, window: Window) -> Trace {
        let facts = self.census.facts.iter().zip(self.census.processes.rows());
        let unseen = facts.flat_map(|(facts, process)| {
            let about = |runtime| unseen(runtime, &process.name, facts.is_intercepted, launch);
            facts.runtimes.iter().copied().filter_map(about)
        });
        unseen.collect_vec().into_iter().for_each(|text| self.warn(text));
        let sees_every_process =
            self.trace.run.sampling.as_ref().is_some_and(|it| it.sampler == "perf_event");
        if self.census.has_strangers && sees_every_process && self.trace.run.exit.is_some() {
            self.warn(
                "samples are not charged to the spans or waits of a process that has another ID inside \
                 a PID namespace; run \"crosscut record\" inside that namespace",
            );
        }
        if !self.code.unreadable.is_empty() {
            let files = self.code.unreadable.iter().join(", ");
            self.warn(format!(
                "frames have no names in files that were deleted or rebuilt: {files}"
            ));
        }
        if !self.code.without_lines.is_empty() {
            let files = self.code.without_lines.iter().join(", ");
            self.warn(format!(
                "frames have no lines in large files that were deleted or rebuilt: {files}"
            ));
        }

        let mut trace = self.trace;
        (trace.processes, trace.threads) = (self.census.processes, self.census.threads);
        for process in trace.processes.rows_mut() {
            (process.host, process.rank) = (launch.host.clone(), launch.rank);
            process.end_ns = process.end_ns.map(|end_ns| window.clip(end_ns.max(process.start_ns)));
            process.start_ns = window.clip(process.start_ns);
        }
        (trace.devices, trace.queues) = (self.devices.devices, self.devices.queues);
        (trace.functions, trace.stacks) = (self.code.functions.into_table(), self.code.stacks);
        (trace.labels, trace.details) = (self.labels.into_table(), self.details.into_table());
        (trace.operations, trace.sites) = (self.operations.into_table(), self.sites.into_table());
        trace.run.warnings = self.warnings.0.into_iter().collect();
        trace
    }
}

/// What the trace lacks because a process loaded `runtime`.
fn unseen(
    runtime: Runtime,
    process: &str,
    is_intercepted: bool,
    launch: &Launch,
) -> Option<String> {
    match runtime {
        Runtime::OpenCl if !is_intercepted && !launch.was_running => Some(format!(
            "{process} loaded OpenCL but was not traced: it made no call, or it cleared its environment, \
             or it uses a driver without a loader"
        )),
        Runtime::Untraced(api) => Some(format!(
            "{process} loaded {api}, whose device work is not timed: ranges around it have host time only"
        )),
        Runtime::Managed(language) if !launch.runtime_stacks && !launch.was_running => {
            Some(format!(
                "stacks show only the interpreter's frames for {language}; --runtime-stacks names its functions"
            ))
        }
        _ => None,
    }
}
