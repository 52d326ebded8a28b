//! Narrows a trace to a time range, a span, a process or a thread.

mod counters;

use std::ops::Range;

use crosscut_trace::{Command, Device, Id, Outcome, Selection, Source, Thread, Trace};
use itertools::Itertools;

use crate::{
    intervals::{Collector, Interval, Intervals, ThreadTimes},
    spans,
    totals::device_of,
    units::time,
    window::Window,
};

/// Which part of a trace to keep. The default keeps all of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// Drops what came before this time. A command belongs to the time at which it started to run.
    pub from_ns: Option<u64>,
    /// Drops what came from this time on.
    pub to_ns: Option<u64>,
    /// Keeps only what happened, or was enqueued, inside a span of this name on its thread.
    pub span: Option<String>,
    /// Keeps only the processes with this ID.
    pub pid: Option<u32>,
    /// Keeps only the threads with this ID or, if none has it, with this name.
    pub thread: Option<String>,
}

/// Why a filter does not fit a trace.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum FilterError {
    #[error("the time range is empty: the recording lasts {}, and the range starts at {} and ends at {}", time(*.duration_ns), time(*.from_ns), time(*.to_ns))]
    EmptyRange { from_ns: u64, to_ns: u64, duration_ns: u64 },
    #[error("no span is named {name:?}; the trace has {known}")]
    NoSuchSpan { name: String, known: String },
    #[error("no process has the ID {pid}; the trace has {known}")]
    NoSuchProcess { pid: u32, known: String },
    #[error("imported layers have totals but no start times, so they cannot be narrowed by time")]
    LayersHaveNoTimes,
    #[error("no thread has the ID or name {asked:?}; the trace has {known}")]
    NoSuchThread { asked: String, known: String },
}

/// Why a [`Source`] could not be narrowed. `E` is its own error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NarrowError<E> {
    /// The filter does not fit the trace, which is unchanged.
    #[error(transparent)]
    Filter(FilterError),
    /// Its events could not be read.
    #[error(transparent)]
    Read(E),
}

impl Filter {
    /// Removes from `trace` what the filter does not keep.
    ///
    /// # Errors
    ///
    /// If the range is empty, or the trace has no such span, process or thread. It is then unchanged.
    pub fn apply(&self, trace: &mut Trace) -> Result<Window, FilterError> {
        self.narrow(trace).map_err(|NarrowError::Filter(error)| error)
    }

    /// The same for a trace whose events may still be in their file.
    ///
    /// # Errors
    ///
    /// As [`apply`](Self::apply), and if the events cannot be read.
    pub fn narrow<S: Source>(&self, source: &mut S) -> Result<Window, NarrowError<S::Error>> {
        let mut window = Window::whole(source.tables());
        if *self != Self::default() {
            let selection =
                self.select(source.tables(), &mut window).map_err(NarrowError::Filter)?;
            self.retain(source, selection, &mut window).map_err(NarrowError::Read)?;
        }
        Ok(window)
    }

    fn select(&self, trace: &Trace, window: &mut Window) -> Result<Selection, FilterError> {
        let mut selection = Selection::default();
        selection.range_ns = self.range(trace)?;
        window.processes = self.pid.map(|pid| processes(trace, pid)).transpose()?;
        let kept = threads(trace, window, self.thread.as_deref())?;
        if self.thread.is_some() {
            window.keep_threads(trace, kept.clone());
        }
        selection.threads = Some(kept);
        selection.scopes = self.span.as_deref().map(|name| scopes(trace, name)).transpose()?;
        Ok(selection)
    }

    fn retain<S: Source>(
        &self,
        source: &mut S,
        selection: Selection,
        window: &mut Window,
    ) -> Result<(), S::Error> {
        let range = selection.range_ns.clone();
        window.description = Some(self.describe());
        window.already_running = already_running(source, &selection)?;
        if self.span.is_some() || window.processes.is_some() {
            window.other_work = other_work(source, &selection)?;
        }
        source.retain(selection);

        let end_ns = range.end.min(source.tables().run.duration_ns);
        window.times = Intervals::between(range.start, end_ns);
        if let Some(name) = &self.span {
            let span_times = spans::open_times(source, |_| true)?;
            window.times = times_of_work(source, &span_times)?.within(&window.times);
            window.span_times = Some(span_times);
            let layers = &mut source.tables_mut().layers;
            for layer in std::mem::take(layers).rows().iter().filter(|layer| layer.name == *name) {
                layers.push(layer.clone());
            }
        }
        counters::narrow(source, self.span.as_deref(), self.has_range().then_some(range), window)
    }

    fn has_range(&self) -> bool {
        self.from_ns.or(self.to_ns).is_some()
    }

    fn range(&self, trace: &Trace) -> Result<Range<u64>, FilterError> {
        let (from_ns, duration_ns) = (self.from_ns.unwrap_or(0), trace.run.duration_ns);
        let to_ns = self.to_ns.unwrap_or(duration_ns);
        if self.has_range() && !trace.layers.is_empty() {
            Err(FilterError::LayersHaveNoTimes)
        } else if self.has_range() && from_ns >= to_ns.min(duration_ns) {
            Err(FilterError::EmptyRange { from_ns, to_ns, duration_ns })
        } else {
            Ok(from_ns..self.to_ns.unwrap_or(u64::MAX))
        }
    }

    fn describe(&self) -> String {
        let parts = [
            self.pid.map(|pid| format!("process {pid}")),
            self.thread.as_ref().map(|thread| format!("thread {thread}")),
            self.span.as_ref().map(|name| format!("span \"{name}\"")),
            self.from_ns.map(|ns| format!("from {}", time(ns))),
            self.to_ns.map(|ns| format!("up to {}", time(ns))),
        ];
        parts.into_iter().flatten().join(", ")
    }
}

fn processes(trace: &Trace, pid: u32) -> Result<Vec<bool>, FilterError> {
    let all = || trace.processes.rows().iter();
    if all().all(|process| process.pid != pid) {
        let known = some_of(all().map(|process| format!("{} ({:?})", process.pid, process.name)));
        return Err(FilterError::NoSuchProcess { pid, known });
    }
    Ok(all().map(|process| process.pid == pid).collect())
}

/// For each thread, whether the window shows its process and it has the ID or name that was `asked` for.
fn threads(trace: &Trace, window: &Window, asked: Option<&str>) -> Result<Vec<bool>, FilterError> {
    let all = || trace.threads.rows().iter();
    let mark = |fits: &dyn Fn(&Thread) -> bool| -> Vec<bool> {
        all().map(|thread| window.shows(thread.process) && fits(thread)).collect()
    };
    let Some(asked) = asked else { return Ok(mark(&|_| true)) };
    let by_id = mark(&|thread| asked.parse() == Ok(thread.tid));
    let by_name = mark(&|thread| thread.name == asked);
    [by_id, by_name].into_iter().find(|kept| kept.contains(&true)).ok_or_else(|| {
        let shown = all().filter(|thread| window.shows(thread.process));
        let known = some_of(shown.map(|thread| format!("{} ({:?})", thread.tid, thread.name)));
        FilterError::NoSuchThread { asked: asked.into(), known }
    })
}

/// For each scope, whether a span of this name is open in it.
fn scopes(trace: &Trace, name: &str) -> Result<Vec<bool>, FilterError> {
    let labels = &trace.labels;
    let names = || {
        let spans = trace.scopes.iter().map(|(.., &label)| &labels[label].name);
        spans.chain(trace.layers.rows().iter().map(|layer| &layer.name))
    };
    if names().all(|known| known != name) {
        let known = nearest(names().map(String::as_str), name);
        return Err(FilterError::NoSuchSpan { name: name.into(), known });
    }
    let mut inside = Vec::with_capacity(trace.scopes.len());
    for (_, parent, &label) in trace.scopes.iter() {
        inside.push(labels[label].name == name || parent.is_some_and(|p| inside[p.index()]));
    }
    Ok(inside)
}

/// A few of the `known` names, with those that are like `asked` first.
pub(crate) fn nearest<'a>(known: impl Iterator<Item = &'a str>, asked: &str) -> String {
    let near_first = known.unique().sorted_by_key(|known| !is_near(known, asked));
    some_of(near_first.map(|name| format!("{name:?}")))
}

/// Whether one is part of the other, as `ProfilerStep` is of `ProfilerStep#7`.
fn is_near(known: &str, asked: &str) -> bool {
    let [known, asked] = [known, asked].map(str::to_lowercase);
    known.contains(&asked) || asked.contains(&known)
}

fn some_of(mut names: impl Iterator<Item = String>) -> String {
    match (names.by_ref().take(8).join(", "), names.count()) {
        (first, _) if first.is_empty() => "none".into(),
        (first, 0) => first,
        (first, more) => format!("{first} and {more} more"),
    }
}

/// When a span was open or a command was on its way.
fn times_of_work<S: Source>(source: &S, in_spans: &ThreadTimes) -> Result<Intervals, S::Error> {
    let mut times = Collector::default();
    source.for_each(|command: Command| {
        if let Outcome::Timed(stages) = command.outcome {
            times.push((command.enqueue_ns.min(stages.start_ns), stages.end_ns));
        }
    })?;
    let under_way = times.finish();
    Ok(Intervals::union(in_spans.values().chain([&under_way])).into_owned())
}

/// When each device ran commands that are not selected. It would otherwise seem idle then.
fn other_work<S: Source>(source: &S, selection: &Selection) -> Result<Vec<Intervals>, S::Error> {
    let trace = source.tables();
    let mut devices = vec![Collector::default(); trace.devices.len()];
    source.for_each_near(selection.range_ns.clone(), |command: Command| {
        let site = &trace.sites[command.site];
        if let Outcome::Timed(stages) = command.outcome
            && !selection.includes(site.thread, site.scope)
            && let Some(device) = device_of(trace, site)
        {
            devices[device.index()].push((stages.start_ns, stages.end_ns));
        }
    })?;
    Ok(devices.into_iter().map(Collector::finish).collect())
}

/// The selected commands that began before the range, and run into it.
fn already_running<S: Source>(
    source: &S,
    selection: &Selection,
) -> Result<Vec<(Id<Device>, Interval)>, S::Error> {
    let trace = source.tables();
    let from_ns = selection.range_ns.start;
    let mut running = Vec::new();
    source.for_each_near(from_ns..from_ns, |command: Command| {
        let site = &trace.sites[command.site];
        if let Outcome::Timed(stages) = command.outcome
            && stages.start_ns < from_ns
            && from_ns < stages.end_ns
            && selection.includes(site.thread, site.scope)
            && let Some(device) = device_of(trace, site)
        {
            running.push((device, (stages.start_ns, stages.end_ns)));
        }
    })?;
    Ok(running)
}
