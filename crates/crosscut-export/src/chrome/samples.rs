//! Draws stacks as a flame chart, since Perfetto reads no samples from this format.

use std::io::{self, Write};

use crosscut_trace::{Activity, Function, Id, StackId, Thread, Trace};

use super::events::{Event, Events, Lane};

/// The frames that are open on a thread, outermost first, with their starts.
#[derive(Clone, Default)]
struct Chart {
    open: Vec<(Id<Function>, u64)>,
    now_ns: u64,
}

/// A stack, outermost first, and when its thread had it.
struct Column {
    thread: Id<Thread>,
    stack: Vec<Id<Function>>,
    start_ns: u64,
    length_ns: u64,
}

/// The chart of each thread.
struct Charts<'a> {
    trace: &'a Trace,
    charts: Vec<Chart>,
    /// The category of its events.
    category: &'static str,
    /// A frame goes on across a gap that is no longer than this.
    slack_ns: u64,
}

impl<'a> Charts<'a> {
    fn new(trace: &'a Trace, category: &'static str, slack_ns: u64) -> Self {
        Self { trace, charts: vec![Chart::default(); trace.threads.len()], category, slack_ns }
    }

    fn add(&mut self, column: Column, events: &mut Events<impl Write>) -> io::Result<()> {
        let Column { thread, stack, start_ns, length_ns } = column;
        let chart = &self.charts[thread.index()];
        let goes_on = start_ns <= chart.now_ns.saturating_add(self.slack_ns);
        let start_ns = if goes_on { chart.now_ns } else { start_ns };
        let shared =
            chart.open.iter().zip(&stack).take_while(|(a, b)| goes_on && a.0 == **b).count();
        self.close(thread, shared, events)?;

        let chart = &mut self.charts[thread.index()];
        chart.open.extend(stack[shared..].iter().map(|&function| (function, start_ns)));
        chart.now_ns = start_ns.saturating_add(length_ns);
        Ok(())
    }

    /// Writes all of a thread's open frames but the outermost `keep`.
    fn close(
        &mut self,
        thread: Id<Thread>,
        keep: usize,
        events: &mut Events<impl Write>,
    ) -> io::Result<()> {
        let Chart { open, now_ns } = &mut self.charts[thread.index()];
        open.drain(keep..).try_for_each(|(function, start_ns)| {
            let name = &self.trace.functions[function].name;
            events.write(
                Lane::Samples(thread),
                Event::between(self.category, name, start_ns, *now_ns),
            )
        })
    }

    fn finish(mut self, events: &mut Events<impl Write>) -> io::Result<()> {
        (0..self.charts.len()).try_for_each(|thread| self.close(Id::at(thread), 0, events))
    }
}

pub(super) fn write(trace: &Trace, events: &mut Events<impl Write>) -> io::Result<()> {
    write_samples(trace, events)?;
    write_traced_functions(trace, events)
}

/// Each sample is as long as the CPU time that it stands for; one of another event is an instant.
fn write_samples(trace: &Trace, events: &mut Events<impl Write>) -> io::Result<()> {
    let period_ns = trace.run.sampling.as_ref().and_then(|sampling| sampling.period_ns);
    let mut charts = Charts::new(trace, "sample", period_ns.unwrap_or(0) / 2);
    for sample in trace.events.samples.iter() {
        let stack = outermost_first(trace, sample.stack);
        let Some(period_ns) = period_ns else {
            let name = stack.last().map_or("[no stack]", |&leaf| &trace.functions[leaf].name);
            events.write(
                Lane::Samples(sample.thread),
                Event::at("i", "sample", name, sample.time_ns),
            )?;
            continue;
        };
        let length_ns = period_ns.saturating_mul(sample.weight.into());
        let start_ns = sample.time_ns.saturating_sub(length_ns);
        charts.add(Column { thread: sample.thread, stack, start_ns, length_ns }, events)?;
    }
    charts.finish(events)
}

fn write_traced_functions(trace: &Trace, events: &mut Events<impl Write>) -> io::Result<()> {
    let mut charts = Charts::new(trace, "function", 0);
    for state in trace.events.thread_states.iter().filter(|it| it.activity == Activity::Unknown) {
        let column = Column {
            thread: state.thread,
            stack: outermost_first(trace, state.stack),
            start_ns: state.start_ns,
            length_ns: state.end_ns.saturating_sub(state.start_ns),
        };
        charts.add(column, events)?;
    }
    charts.finish(events)
}

fn outermost_first(trace: &Trace, stack: Option<StackId>) -> Vec<Id<Function>> {
    let mut functions: Vec<_> = trace.stacks.frames(stack).map(|at| at.function).collect();
    functions.reverse();
    functions
}
