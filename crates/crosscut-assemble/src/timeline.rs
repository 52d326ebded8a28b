//! Writes each thread's events in order, charged to the spans that were open on it.

use std::collections::BTreeMap;

use crosscut_trace::{
    Call, Command, Counter, Id, Label, Operation, Sample, Site, Span, StackId, Thread,
};
use foldhash::HashMap;
use itertools::Itertools;

use crate::{
    gather::{Gathered, Shared},
    labels::{LabelId, Labels},
    notes::Window,
    rows::*,
    scopes::{ScopeBuilder, Scopes},
    tables::{Interned, Tables},
    truncation::TruncatedShare,
};

/// A thread's rows. It writes two streams when both the program and the agent have spans.
#[derive(Default)]
struct Written<'a> {
    commands: Vec<&'a [CommandRow]>,
    calls: Vec<&'a [CallRow]>,
    spans: Vec<&'a [SpanRow]>,
    samples: Vec<Sample>,
}

struct Timeline<'a> {
    tables: &'a mut Tables,
    window: Window,
    origins: &'a Interned<Origin>,
    labels: &'a Labels,
    label_ids: HashMap<LabelId, Id<Label>>,
    /// For each counter that spans read, its row.
    counters: Vec<Option<Id<Counter>>>,
    scopes: ScopeBuilder,
    enqueue_stacks: TruncatedShare,
}

pub(crate) fn fill(
    gathered: Gathered,
    samples: Vec<Sample>,
    window: Window,
    in_spans: &[String],
    tables: &mut Tables,
) {
    let Gathered { streams, shared: Shared { origins, labels, .. }, .. } = &gathered;
    let mut threads = BTreeMap::<Id<Thread>, Written<'_>>::new();
    for rows in streams.values() {
        let lengths = [rows.commands.len(), rows.calls.len(), rows.spans.len()];
        let ends = rows.tenants.iter().skip(1).map(|(_, firsts)| *firsts).chain([lengths]);
        for ((thread, from), to) in rows.tenants.iter().zip(ends) {
            let written = threads.entry(*thread).or_default();
            written.commands.push(&rows.commands[from[0]..to[0]]);
            written.calls.push(&rows.calls[from[1]..to[1]]);
            written.spans.push(&rows.spans[from[2]..to[2]]);
        }
        for command in &rows.commands {
            origins[command.origin]
                .site
                .queue
                .inspect(|&queue| tables.devices.observe(queue, command, window));
        }
    }
    for sample in samples.into_iter().filter(|sample| window.contains(sample.time_ns)) {
        threads.entry(sample.thread).or_default().samples.push(sample);
    }

    let row_of = |name: &String| {
        tables.trace.counters.iter().find(|(_, row)| row.name == *name).map(|(id, _)| id)
    };
    let counters = in_spans.iter().map(row_of).collect();
    let mut timeline = Timeline {
        tables,
        window,
        origins,
        labels,
        label_ids: HashMap::default(),
        counters,
        scopes: ScopeBuilder::default(),
        enqueue_stacks: TruncatedShare::default(),
    };
    for (thread, written) in threads {
        let scopes = timeline.spans(thread, &written.spans);
        let waits = timeline.commands(thread, &written.commands, &scopes);
        timeline.calls(thread, &written.calls, waits, &scopes);
        for mut sample in written.samples.into_iter().sorted_by_key(|sample| sample.time_ns) {
            (sample.scope, sample.time_ns) =
                (scopes.at(sample.time_ns), window.clip(sample.time_ns));
            timeline.tables.trace.events.samples.push(sample);
        }
    }
    let marks = streams
        .values()
        .flat_map(|rows| &rows.marks)
        .filter(|(mark, _)| window.contains(mark.time_ns));
    for &(mut mark, label) in marks.sorted_by_key(|(mark, _)| mark.time_ns) {
        (mark.label, mark.time_ns) = (timeline.label(label), window.clip(mark.time_ns));
        timeline.tables.trace.events.marks.push(mark);
    }
    let Timeline { scopes, enqueue_stacks, .. } = timeline;
    let warnings = scopes.warnings().chain(enqueue_stacks.of_enqueues());
    warnings.chain(tables.devices.warnings()).for_each(|text| tables.warn(text));
    tables.trace.scopes = scopes.table;
}

fn in_order<'a, T>(parts: &[&'a [T]], time_ns: fn(&T) -> u64) -> impl Iterator<Item = &'a T> {
    parts.iter().copied().kmerge_by(move |a, b| time_ns(a) < time_ns(b))
}

impl Timeline<'_> {
    fn label(&mut self, raw: LabelId) -> Id<Label> {
        *self
            .label_ids
            .entry(raw)
            .or_insert_with(|| self.tables.labels.id(self.labels.resolve(raw)))
    }

    /// When something ended or, if that was not seen, when its thread did.
    fn end_ns(&self, thread: Id<Thread>, start_ns: u64, end_ns: u64) -> u64 {
        if end_ns == NEVER {
            self.tables.census.stop_after(thread, start_ns)
        } else {
            end_ns.max(start_ns)
        }
    }

    fn site(
        &mut self,
        origin: Id<Origin>,
        operation: Option<Id<Operation>>,
        scope: Option<StackId>,
    ) -> Id<Site> {
        let mut site = self.origins[origin].site;
        (site.operation, site.scope) = (operation.unwrap_or(site.operation), scope);
        self.tables.sites.id(site)
    }

    fn spans(&mut self, thread: Id<Thread>, parts: &[&[SpanRow]]) -> Scopes {
        let window = self.window;
        for row in in_order(parts, |row| row.start_ns) {
            let end_ns = self.end_ns(thread, row.start_ns, row.end_ns);
            if end_ns < window.from_ns || row.start_ns > window.to_ns {
                continue;
            }
            let label = self.label(row.label);
            let scope = self.scopes.begin(label, row.start_ns, end_ns);
            let mut span = Span::new(thread, scope, window.clip(row.start_ns), window.clip(end_ns));
            span.unfinished = row.is_cut || row.end_ns > window.to_ns;
            span.resumed = row.is_resumed;
            span.detail = row.detail.get();
            // Of a span that the window cuts, it is not known how much of a count lies inside.
            if let Some(SpanCounters::Grown(growth)) = row.counts.as_deref()
                && window.contains(row.start_ns)
                && window.contains(end_ns)
            {
                span.counters = self
                    .counters
                    .iter()
                    .zip(growth)
                    .filter_map(|(id, grown)| id.zip(*grown))
                    .collect();
            }
            self.tables.trace.events.spans.push(span);
        }
        self.scopes.finish_thread()
    }

    /// Returns the waits that the blocking ones were.
    fn commands(
        &mut self,
        thread: Id<Thread>,
        parts: &[&[CommandRow]],
        scopes: &Scopes,
    ) -> Vec<Call> {
        let (mut waits, window) = (Vec::new(), self.window);
        let is_wanted = |row: &&CommandRow| {
            window.contains(row.enqueue_ns) && !matches!(row.fate, Fate::Refused)
        };
        for row in in_order(parts, |row| row.enqueue_ns).filter(is_wanted) {
            let (Origin { site, wait, is_truncated }, scope) =
                (self.origins[row.origin], scopes.at(row.enqueue_ns));
            let Some(queue) = site.queue else { continue };
            if let Some(is_truncated) = is_truncated {
                self.enqueue_stacks.add(1, is_truncated);
            }
            let outcome = self.tables.devices.outcome(queue, row, window);
            let [enqueue_ns, return_ns] =
                [row.enqueue_ns, self.end_ns(thread, row.enqueue_ns, row.return_ns)]
                    .map(|ns| window.clip(ns));
            let mut command =
                Command::new(self.site(row.origin, None, scope), enqueue_ns, return_ns, outcome);
            command.detail = row.detail.get();
            self.tables.trace.events.commands.push(command);
            if wait.is_some() {
                waits.push(Call::new(self.site(row.origin, wait, scope), enqueue_ns, return_ns));
            }
        }
        waits
    }

    fn calls(
        &mut self,
        thread: Id<Thread>,
        parts: &[&[CallRow]],
        waits: Vec<Call>,
        scopes: &Scopes,
    ) {
        let (mut waits, window) = (waits.into_iter().peekable(), self.window);
        for row in in_order(parts, |row| row.start_ns).filter(|row| window.contains(row.start_ns)) {
            let end_ns = window.clip(self.end_ns(thread, row.start_ns, row.end_ns));
            let mut call = Call::new(
                self.site(row.origin, None, scopes.at(row.start_ns)),
                window.clip(row.start_ns),
                end_ns,
            );
            (call.source_hash, call.detail) = (row.source_hash, row.detail.get());
            let earlier = waits.peeking_take_while(|wait| wait.start_ns < call.start_ns);
            self.tables.trace.events.calls.extend(earlier.chain([call]));
        }
        self.tables.trace.events.calls.extend(waits);
    }
}
