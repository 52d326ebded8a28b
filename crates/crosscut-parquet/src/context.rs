//! The columns that every kind of event has: where it happened, under which spans, and in whose code.

use crosscut_analysis::OwnCode;
use crosscut_trace::{Detail, Function, Id, Process, StackId, Thread, Trace};
use itertools::Itertools;
use serde_json::{Map, Value};

use crate::column::Column;

/// A path of spans has at most this many of the innermost.
const LONGEST_SPAN_PATH: usize = 64;

pub(crate) struct Context<'a> {
    pub(crate) trace: &'a Trace,
    own_code: OwnCode<'a>,
    /// The trace's lowest rank, in the upper half. It keeps the IDs of ranks that export apart distinct.
    first_stack_id: u64,
}

impl<'a> Context<'a> {
    pub(crate) fn new(trace: &'a Trace) -> Self {
        let lowest_rank = trace.processes.rows().iter().filter_map(|process| process.rank).min();
        let first_stack_id = u64::from(lowest_rank.unwrap_or(0)) << 32;
        Self { trace, own_code: OwnCode::of(trace), first_stack_id }
    }

    pub(crate) fn stack_id(&self, stack: StackId) -> u64 {
        self.first_stack_id + stack.index() as u64
    }

    pub(crate) fn thread_columns<R>(
        &'a self,
        thread: impl Fn(&R) -> Id<Thread> + Copy + 'a,
    ) -> [Column<'a, R>; 6] {
        let trace = self.trace;
        let process =
            move |row: &R| -> &'a Process { &trace.processes[trace.threads[thread(row)].process] };
        [
            Column::integer("rank", move |row| process(row).rank.map(u64::from)),
            Column::text("host", move |row| {
                Some(&process(row).host).filter(|host| !host.is_empty())
            }),
            Column::integer("pid", move |row| u64::from(process(row).pid)),
            Column::integer("tid", move |row| u64::from(trace.threads[thread(row)].tid)),
            Column::text("thread", move |row| Some(&trace.threads[thread(row)].name)),
            Column::integer("epoch_ns", move |_| trace.run.start_unix_ns),
        ]
    }

    pub(crate) fn span_columns<R>(
        &'a self,
        scope: impl Fn(&R) -> Option<StackId> + Copy + 'a,
    ) -> [Column<'a, R>; 2] {
        let trace = self.trace;
        let names = move |scope: StackId| {
            trace.scopes.frames(scope).map(|&label| &trace.labels[label].name)
        };
        let path = move |scope| {
            names(scope).take(LONGEST_SPAN_PATH).collect_vec().into_iter().rev().join(" > ")
        };
        [
            Column::text("span", move |row| names(scope(row)?).next()),
            Column::text("span_path", move |row| scope(row).map(path)),
        ]
    }

    pub(crate) fn code_columns<R>(
        &'a self,
        stack: impl Fn(&R) -> Option<StackId> + Copy + 'a,
    ) -> [Column<'a, R>; 4] {
        let frame = move |row: &R| self.own_code.frame(stack(row));
        let function = move |row: &R| -> Option<&'a Function> {
            Some(&self.trace.functions[frame(row)?.function])
        };
        [
            Column::text("own_function", move |row| Some(&function(row)?.name)),
            Column::text("own_file", move |row| function(row)?.file.as_ref()),
            Column::integer("own_line", move |row| frame(row)?.line.map(u64::from)),
            Column::integer("stack_id", move |row| stack(row).map(|stack| self.stack_id(stack))),
        ]
    }

    pub(crate) fn detail_columns<R>(
        &'a self,
        detail: impl Fn(&R) -> Option<Id<Detail>> + Copy + 'a,
    ) -> [Column<'a, R>; 2] {
        let detail =
            move |row: &R| -> Option<&'a Detail> { Some(&self.trace.details[detail(row)?]) };
        let fields = move |row: &R| {
            json_object(detail(row)?.fields.iter().map(|(name, value)| (name, value.as_str())))
        };
        [
            Column::integer("bytes", move |row| detail(row)?.bytes),
            Column::text("parameters", fields),
        ]
    }
}

/// `None` if there are no fields.
pub(crate) fn json_object<'a>(
    fields: impl Iterator<Item = (&'a String, impl Into<Value>)>,
) -> Option<String> {
    let object: Map<_, _> = fields.map(|(name, value)| (name.clone(), value.into())).collect();
    (!object.is_empty()).then(|| Value::Object(object).to_string())
}
