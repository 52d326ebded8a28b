//! Writes each thread's events in order, charged to the spans that were open on it.
//!
//! Spans, NVTX and device capture never call each other, so nothing in the journal says which span a
//! command was enqueued in. They do read the same ticks. So each thread's spans are written first,
//! which gives its [`Scopes`] over time, and its commands, calls, samples and states are looked up in
//! those.

use std::{collections::BTreeMap, mem, ops::Range};

use crosscut_trace::{
    Builder, Call, Command, Counter, Dependency, Detail, Event, EventId, Id, Label, Mark, Sample,
    Series, Site, Span, StackId, Thread,
};
use foldhash::HashMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    cuda::{self, Surroundings},
    dependencies::{Dependencies, TracedCommand, ready_after},
    details::Details,
    devices::{DeviceTiming, Devices},
    labels::RawLabelId,
    paged::{Paged, PagedRow},
    process_table::ProcessTable,
    rows::{CallFacts, RawSite, SpanCounts, SpanRow, StreamRows},
    scopes::{ScopeBuilder, Scopes},
    scratch::Scratch,
    spool::Spool,
    streams::ThreadStreams,
    tables::Tables,
    thread_states::{CallTime, StateWriter},
    truncation::TruncatedShare,
    window::Window,
};

/// All of one thread's events.
#[derive(Default)]
struct ThreadEvents<'a> {
    /// It writes two streams when both the program and the agent have spans.
    segments: Vec<Segment<'a>>,
    samples: Vec<Sample>,
}

/// The rows that one thread wrote to one stream.
struct Segment<'a> {
    rows: &'a StreamRows,
    /// The ID of the stream's first command.
    first_id: EventId,
    commands: Range<usize>,
    calls: Range<usize>,
    spans: Range<usize>,
}

/// The wait that a blocking enqueue also is.
#[derive(Clone, Serialize, Deserialize)]
struct BlockingEnqueue {
    id: EventId,
    time: CallTime,
}

impl PagedRow for BlockingEnqueue {
    fn visit_times(&mut self, visit: impl FnMut(&mut u64)) {
        self.time.visit_times(visit);
    }
}

impl From<BlockingEnqueue> for Call {
    fn from(BlockingEnqueue { id, time }: BlockingEnqueue) -> Self {
        let mut call = Self::new(time.site, time.start_ns, time.end_ns);
        call.id = Some(id);
        call
    }
}

struct Timeline<'a> {
    builder: &'a mut Builder,
    details: &'a mut Details,
    scratch: &'a Scratch,
    spool: &'a mut Spool,
    processes: &'a ProcessTable,
    streams: &'a ThreadStreams,
    window: Window,
    timing: DeviceTiming,
    dependencies: Dependencies<'a>,
    labels: HashMap<RawLabelId, Id<Label>>,
    /// For each counter that spans read, its row.
    span_counters: Vec<Option<Id<Counter>>>,
    scopes: ScopeBuilder,
    enqueue_stacks: TruncatedShare,
}

/// `samples` have times on the host's clock. `span_counters` names the counters that spans read.
pub(crate) fn write(
    mut streams: ThreadStreams,
    samples: Vec<Sample>,
    states: &mut StateWriter,
    window: Window,
    span_counters: &[String],
    tables: &mut Tables,
) {
    let Tables { builder, processes, details, devices, scratch, spool, .. } = tables;
    let journalled_cuda = mem::take(&mut streams.shared.cuda);
    let counter_named = |name: &String| {
        let mut counters = builder.trace().counters.iter();
        counters.find(|(_, counter)| counter.name == *name).map(|(id, _)| id)
    };
    let mut timeline = Timeline {
        span_counters: span_counters.iter().map(counter_named).collect(),
        timing: fit_clocks(&streams, window, devices),
        dependencies: Dependencies::new(&streams, window, scratch, builder),
        builder,
        details,
        scratch,
        spool,
        processes,
        streams: &streams,
        window,
        labels: HashMap::default(),
        scopes: ScopeBuilder::new(scratch),
        enqueue_stacks: TruncatedShare::default(),
    };
    let threads = timeline.by_thread(samples);
    let mut scopes = HashMap::default();
    for (&thread, events) in &threads {
        scopes.insert(thread, timeline.write_spans(thread, &events.segments));
    }
    let around = Surroundings { streams: &streams, processes, scopes: &scopes, window };
    let mut cuda_events = cuda::join(
        journalled_cuda,
        around,
        &mut timeline.enqueue_stacks,
        timeline.details,
        timeline.builder,
    );
    for (thread, ThreadEvents { segments, samples }) in threads {
        let scopes = &scopes[&thread];
        let cuda = cuda_events.remove(&thread).unwrap_or_default();
        let blocking_enqueues = timeline.write_commands(thread, &segments, &cuda.commands, scopes);
        let blocking_enqueues = blocking_enqueues.iter().map(Call::from);
        let other_calls =
            cuda.calls.iter().merge_by(blocking_enqueues, |a, b| a.start_ns <= b.start_ns);
        let calls = timeline.write_calls(thread, &segments, other_calls, scopes);
        timeline.write_samples(samples, scopes);
        states.write(thread, scopes, &calls, timeline.builder, timeline.spool);
    }
    timeline.write_marks();

    let Timeline { builder, scopes, enqueue_stacks, timing, .. } = timeline;
    for notice in scopes.notices().chain(enqueue_stacks.of_enqueues()) {
        builder.notice(notice);
    }
    timing.finish(builder);
}

fn fit_clocks(streams: &ThreadStreams, window: Window, devices: &mut Devices) -> DeviceTiming {
    for command in streams.rows.values().flat_map(|rows| rows.commands.iter()) {
        if let Some(queue) = streams.shared.sites[command.site].site.queue {
            let evidence = devices.clock_mut(queue);
            evidence.note_over_by(&command, window.horizon_ns);
            evidence.add_bracket(&command);
        }
    }
    devices.fit_clocks()
}

/// The rows that `pick` gives of each segment, each with its index, merged in order of `time_ns`.
fn in_order<'s, 'a, T: PagedRow + 'a>(
    segments: &'s [Segment<'a>],
    pick: impl Fn(&Segment<'a>) -> (&'a Paged<T>, Range<usize>),
    time_ns: impl Fn(&T) -> u64,
) -> impl Iterator<Item = (&'s Segment<'a>, usize, T)> {
    let each = segments.iter().map(|segment| {
        let (rows, indices) = pick(segment);
        indices.map(move |index| (segment, index, rows.at(index)))
    });
    each.kmerge_by(move |(.., a): &(_, _, T), (.., b): &(_, _, T)| time_ns(a) < time_ns(b))
}

impl<'a> Timeline<'a> {
    fn by_thread(&self, samples: Vec<Sample>) -> BTreeMap<Id<Thread>, ThreadEvents<'a>> {
        let all = self.builder.trace().threads.iter();
        let mut threads: BTreeMap<_, _> =
            all.map(|(id, _)| (id, ThreadEvents::default())).collect();
        for (&stream, rows) in &self.streams.rows {
            let later_starts = rows.writers.iter().skip(1).map(|&(_, start)| start);
            let ends = later_starts.chain([rows.position()]);
            for (&(thread, start), end) in rows.writers.iter().zip(ends) {
                threads.entry(thread).or_default().segments.push(Segment {
                    rows,
                    first_id: self.dependencies.first_id(stream),
                    commands: start.commands..end.commands,
                    calls: start.calls..end.calls,
                    spans: start.spans..end.spans,
                });
            }
        }
        for sample in samples.into_iter().filter(|sample| self.window.contains(sample.time_ns)) {
            threads.entry(sample.thread).or_default().samples.push(sample);
        }
        threads
    }

    #[inline]
    fn push(&mut self, event: impl Event) {
        self.builder.push(event);
        self.spool.note_event(self.builder);
    }

    fn label(&mut self, raw: RawLabelId) -> Id<Label> {
        let add = || self.builder.add(self.streams.shared.labels.resolve(raw));
        *self.labels.entry(raw).or_insert_with(add)
    }

    #[inline]
    fn site_in(&mut self, mut site: Site, scope: Option<StackId>) -> Id<Site> {
        site.scope = scope;
        self.builder.add(site)
    }

    /// The span's fields, with those that were part of its name.
    fn span_detail(&mut self, row: &SpanRow) -> Option<Id<Detail>> {
        let Some(shapes) = self.streams.shared.labels.shapes(row.label) else {
            return row.detail.get();
        };
        let mut detail = self.details.get(row.detail.get());
        detail.fields.push(("shapes".into(), shapes.into()));
        self.details.add(&detail)
    }

    fn write_spans(&mut self, thread: Id<Thread>, segments: &[Segment<'a>]) -> Scopes {
        let window = self.window;
        let spans = |it: &Segment<'a>| (&it.rows.spans, it.spans.clone());
        for (_, _, row) in in_order(segments, spans, |row| row.start_ns) {
            let end_ns = self.processes.end_or_stop(thread, row.start_ns, row.end_ns);
            if end_ns < window.from_ns || row.start_ns > window.to_ns {
                continue;
            }
            let label = self.label(row.label);
            let scope = self.scopes.begin(label, row.start_ns, end_ns, self.builder);
            let mut span = Span::new(thread, scope, window.clip(row.start_ns), window.clip(end_ns));
            span.unfinished = row.is_cut || row.end_ns > window.to_ns;
            span.resumed = row.is_resumed;
            span.detail = self.span_detail(&row);
            // Of a span that the window cuts, it is not known how much of a count lies inside.
            if let Some(SpanCounts::Growth(growth)) = row.counts.as_deref()
                && window.contains(row.start_ns)
                && window.contains(end_ns)
            {
                let counters = self.span_counters.iter().zip(growth);
                span.counters = counters.filter_map(|(id, grown)| id.zip(*grown)).collect();
            }
            self.push(span);
        }
        self.scopes.finish_thread(self.builder)
    }

    /// A blocking enqueue is also a wait. This returns those waits, for the series of calls.
    fn write_commands(
        &mut self,
        thread: Id<Thread>,
        segments: &[Segment<'a>],
        cuda_commands: &Series<Command>,
        scopes: &Scopes,
    ) -> Paged<BlockingEnqueue> {
        let window = self.window;
        let mut waits = Paged::new(self.scratch);
        let mut cuda_commands = cuda_commands.iter().peekable();
        let commands = |it: &Segment<'a>| (&it.rows.commands, it.commands.clone());
        for (segment, index, ref row) in in_order(segments, commands, |row| row.enqueue_ns) {
            let Some(queue) = self.dependencies.queue_if_traced(row) else { continue };
            let RawSite { mut site, wait, is_truncated, .. } = self.streams.shared.sites[row.site];
            if let Some(is_truncated) = is_truncated {
                self.enqueue_stacks.add(1, is_truncated);
            }
            let scope = scopes.at(row.enqueue_ns);
            let enqueue_ns = window.clip(row.enqueue_ns);
            let return_ns =
                window.clip(self.processes.end_or_stop(thread, row.enqueue_ns, row.return_ns));
            let outcome = self.timing.outcome(queue, row, window);
            let id = segment.first_id.plus(index as u64);

            let mut command =
                Command::new(self.site_in(site, scope), enqueue_ns, return_ns, outcome);
            command.id = Some(id);
            command.detail = row.detail.get();
            for awaited in self.dependencies.wait_list(&segment.rows.command_waits, index) {
                self.builder.push(Dependency::new(
                    id,
                    enqueue_ns,
                    awaited.as_ref().map(|it| it.id),
                ));
                command.ready = ready_after(command.ready, self.end_of(awaited));
            }
            while let Some(earlier) = cuda_commands.next_if(|it| it.enqueue_ns < enqueue_ns) {
                self.push(earlier);
            }
            self.push(command);

            if let Some(wait) = wait {
                site.operation = wait;
                let call_id = self.builder.reserve_ids(1);
                let site = self.site_in(site, scope);
                let time = CallTime { start_ns: enqueue_ns, end_ns: return_ns, site };
                self.builder.push(Dependency::new(call_id, enqueue_ns, Some(id)));
                waits.push(BlockingEnqueue { id: call_id, time });
            }
        }
        cuda_commands.for_each(|later| self.push(later));
        waits
    }

    /// When a command ended, if it is in the trace and is timed.
    fn end_of(&self, command: Option<TracedCommand>) -> Option<u64> {
        let row = &command?.row;
        self.timing.end_ns(self.dependencies.queue_if_traced(row)?, row, self.window)
    }

    /// Writes the thread's calls among `other_calls`, which are ready, and gives the times of all.
    fn write_calls(
        &mut self,
        thread: Id<Thread>,
        segments: &[Segment<'a>],
        other_calls: impl Iterator<Item = Call>,
        scopes: &Scopes,
    ) -> Paged<CallTime> {
        let window = self.window;
        let mut times = Paged::new(self.scratch);
        let mut push = |timeline: &mut Self, call: Call| {
            times.push(CallTime { start_ns: call.start_ns, end_ns: call.end_ns, site: call.site });
            timeline.push(call);
        };
        let mut other_calls = other_calls.peekable();
        let calls = |it: &Segment<'a>| (&it.rows.calls, it.calls.clone());
        for (segment, index, ref row) in in_order(segments, calls, |row| row.start_ns) {
            let source_hash = match row.facts {
                _ if !window.contains(row.start_ns) => continue,
                CallFacts::OnCudaStream { .. } => continue,
                CallFacts::SourceHash(hash) => Some(hash),
                CallFacts::None => None,
            };
            let site = self.streams.shared.sites[row.site].site;
            let site = self.site_in(site, scopes.at(row.start_ns));
            let start_ns = window.clip(row.start_ns);
            let end_ns = window.clip(self.processes.end_or_stop(thread, row.start_ns, row.end_ns));
            let id = self.builder.reserve_ids(1);
            let mut call = Call::new(site, start_ns, end_ns);
            call.id = Some(id);
            call.source_hash = source_hash;
            call.detail = row.detail.get();

            while let Some(earlier) = other_calls.next_if(|it| it.start_ns < start_ns) {
                push(self, earlier);
            }
            push(self, call);
            for awaited in self.dependencies.wait_list(&segment.rows.call_waits, index) {
                self.builder.push(Dependency::new(id, start_ns, awaited.map(|it| it.id)));
            }
            if let Some(last) = self.dependencies.last_of_queue(row, self.builder) {
                self.builder.push(Dependency::new(id, start_ns, Some(last)));
            }
        }
        other_calls.for_each(|call| push(self, call));
        times
    }

    fn write_samples(&mut self, mut samples: Vec<Sample>, scopes: &Scopes) {
        samples.sort_by_key(|sample| sample.time_ns);
        for mut sample in samples {
            sample.scope = scopes.at(sample.time_ns);
            sample.time_ns = self.window.clip(sample.time_ns);
            self.builder.push(sample);
        }
    }

    fn write_marks(&mut self) {
        let window = self.window;
        let of_each_stream = self.streams.rows.values().map(|rows| rows.marks.iter());
        let rows = of_each_stream.kmerge_by(|a, b| a.time_ns < b.time_ns);
        for row in rows.filter(|it| window.contains(it.time_ns)) {
            let mut mark = Mark::new(row.thread, self.label(row.label), window.clip(row.time_ns));
            mark.detail = row.detail.get();
            self.push(mark);
        }
    }
}
