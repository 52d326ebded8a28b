//! Narrows a trace to a time range, a span or a process.

mod counters;

use crosscut_trace::{
    Command, Device, Event, Id, Label, Outcome, Process, Series, StackId, Table, Thread, Trace,
};
use itertools::Itertools;

use crate::{
    intervals::{Interval, Intervals},
    study::device_of,
    units::time,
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
}

/// The part of the recording that a narrowed trace covers.
#[derive(Clone, Debug)]
pub struct Window {
    pub(crate) times: Intervals,
    pub(crate) description: Option<String>,
    /// For each process, whether it was kept; `None` if all were.
    pub(crate) processes: Option<Vec<bool>>,
    /// Commands that began before the range, and keep their device busy in it.
    pub(crate) already_running: Vec<(Id<Device>, Interval)>,
}

impl Window {
    pub(crate) fn whole(trace: &Trace) -> Self {
        let times = Intervals::between(0, trace.run.duration_ns);
        Self { times, description: None, processes: None, already_running: Vec::new() }
    }

    pub(crate) fn shows(&self, process: Id<Process>) -> bool {
        self.processes.as_ref().is_none_or(|kept| kept[process.index()])
    }

    /// The whole trace clips nothing, since a clock's error can put a command just past its end.
    pub(crate) fn clip(&self, times: Intervals) -> Intervals {
        if self.description.is_some() { times.within(&self.times) } else { times }
    }
}

impl Filter {
    /// Removes from `trace` what the filter does not keep. On an error it is unchanged.
    pub fn apply(&self, trace: &mut Trace) -> Result<Window, FilterError> {
        let mut window = Window::whole(trace);
        if *self == Self::default() {
            return Ok(window);
        }
        let range = self.range(trace)?;
        window.processes = self.pid.map(|pid| processes(trace, pid)).transpose()?;
        let scopes = self.span.as_deref().map(|name| scopes(trace, name)).transpose()?;
        let threads = trace.threads.rows().iter().map(|t| window.shows(t.process)).collect();
        let selection = Selection { range, threads, scopes };

        window.already_running = selection.already_running(trace);
        selection.keep_events(trace);
        window.times = Intervals::between(range.0, range.1.min(trace.run.duration_ns));
        if let Some(name) = &self.span {
            window.times = times_of_work(trace).within(&window.times);
            let layers = std::mem::take(&mut trace.layers);
            for layer in layers.rows().iter().filter(|layer| layer.name == *name) {
                trace.layers.push(layer.clone());
            }
        }
        counters::narrow(self, trace, &window, range);
        window.description = Some(self.describe());
        Ok(window)
    }

    fn has_range(&self) -> bool {
        self.from_ns.or(self.to_ns).is_some()
    }

    fn range(&self, trace: &Trace) -> Result<Interval, FilterError> {
        let (from_ns, duration_ns) = (self.from_ns.unwrap_or(0), trace.run.duration_ns);
        let to_ns = self.to_ns.unwrap_or(duration_ns);
        if self.has_range() && !trace.layers.is_empty() {
            Err(FilterError::LayersHaveNoTimes)
        } else if self.has_range() && from_ns >= to_ns.min(duration_ns) {
            Err(FilterError::EmptyRange { from_ns, to_ns, duration_ns })
        } else {
            Ok((from_ns, self.to_ns.unwrap_or(u64::MAX)))
        }
    }

    fn describe(&self) -> String {
        let parts = [
            self.pid.map(|pid| format!("process {pid}")),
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

/// For each scope, whether a span of this name is open in it.
fn scopes(trace: &Trace, name: &str) -> Result<Vec<bool>, FilterError> {
    let labels: &Table<Label> = &trace.labels;
    let names = || {
        let spans = trace.scopes.iter().map(|(.., &label)| &labels[label].name);
        spans.chain(trace.layers.rows().iter().map(|layer| &layer.name))
    };
    if names().all(|known| known != name) {
        let known = some_of(names().unique().map(|name| format!("{name:?}")));
        return Err(FilterError::NoSuchSpan { name: name.into(), known });
    }
    let mut inside = Vec::with_capacity(trace.scopes.len());
    for (_, parent, &label) in trace.scopes.iter() {
        inside.push(labels[label].name == name || parent.is_some_and(|p| inside[p.index()]));
    }
    Ok(inside)
}

fn some_of(mut names: impl Iterator<Item = String>) -> String {
    match (names.by_ref().take(8).join(", "), names.count()) {
        (first, _) if first.is_empty() => "none".into(),
        (first, 0) => first,
        (first, more) => format!("{first} and {more} more"),
    }
}

/// When a span was open or a command was on its way.
fn times_of_work(trace: &Trace) -> Intervals {
    let spans = trace.events.spans.iter().map(|span| (span.start_ns, span.end_ns));
    let commands = trace.events.commands.iter().map(|command| {
        let (start_ns, end_ns) = run_of(&command);
        (command.enqueue_ns.min(start_ns), end_ns)
    });
    spans.chain(commands).collect()
}

fn run_of(command: &Command) -> Interval {
    match command.outcome {
        Outcome::Timed(at) => (at.start_ns, at.end_ns),
        _ => (command.enqueue_ns, command.enqueue_ns),
    }
}

struct Selection {
    range: Interval,
    threads: Vec<bool>,
    scopes: Option<Vec<bool>>,
}

impl Selection {
    fn owns(&self, thread: Id<Thread>, scope: Option<StackId>) -> bool {
        let inside = |scopes: &Vec<bool>| scope.is_some_and(|scope| scopes[scope.index()]);
        self.threads[thread.index()] && self.scopes.as_ref().is_none_or(inside)
    }

    fn covers(&self, time_ns: u64) -> bool {
        (self.range.0..self.range.1).contains(&time_ns)
    }

    /// Cuts an interval to the range; false if nothing is left.
    fn cut(&self, start_ns: &mut u64, end_ns: &mut u64) -> bool {
        let kept = self.covers(*start_ns) || (*start_ns < self.range.0 && self.range.0 < *end_ns);
        (*start_ns, *end_ns) = (self.range.0.max(*start_ns), self.range.1.min(*end_ns));
        kept
    }

    fn already_running(&self, trace: &Trace) -> Vec<(Id<Device>, Interval)> {
        let straddling = trace.events.commands.iter().filter_map(|command| {
            let (site, run) = (&trace.sites[command.site], run_of(&command));
            let straddles = run.0 < self.range.0 && self.range.0 < run.1;
            let device = device_of(trace, site)?;
            (straddles && self.owns(site.thread, site.scope)).then_some((device, run))
        });
        straddling.collect()
    }

    fn keep_events(&self, trace: &mut Trace) {
        let Trace { events, sites, .. } = trace;
        let owns_site = |site| self.owns(sites[site].thread, sites[site].scope);
        retain(&mut events.commands, |c| owns_site(c.site) && self.covers(run_of(c).0));
        retain(&mut events.calls, |c| {
            owns_site(c.site) && self.cut(&mut c.start_ns, &mut c.end_ns)
        });
        retain(&mut events.samples, |s| self.owns(s.thread, s.scope) && self.covers(s.time_ns));
        retain(&mut events.marks, |m| self.owns(m.thread, None) && self.covers(m.time_ns));
        retain(&mut events.spans, |span| {
            if span.start_ns < self.range.0 || span.end_ns > self.range.1 {
                span.counters.clear();
            }
            self.owns(span.thread, Some(span.scope))
                && self.cut(&mut span.start_ns, &mut span.end_ns)
        });
    }
}

fn retain<T: Event>(series: &mut Series<T>, mut keep: impl FnMut(&mut T) -> bool) {
    *series = series.iter().filter_map(|mut event| keep(&mut event).then_some(event)).collect();
}
