//! Draws samples as a flame chart, since Perfetto reads no samples from this format.

use std::io::{self, Write};

use crosscut_trace::{Function, Id, Thread, Trace};

use super::events::{Event, Events, Lane};

/// The frames that are open on a thread, outermost first, with their starts.
#[derive(Clone, Default)]
struct Chart {
    open: Vec<(Id<Function>, u64)>,
    now_ns: u64,
}

impl Chart {
    fn close(
        &mut self,
        keep: usize,
        (trace, thread): (&Trace, Id<Thread>),
        events: &mut Events<impl Write>,
    ) -> io::Result<()> {
        self.open.drain(keep..).try_for_each(|(function, start_ns)| {
            let name = &trace.functions[function].name;
            events
                .write(Lane::Samples(thread), Event::between("sample", name, start_ns, self.now_ns))
        })
    }
}

/// Each sample is as long as the CPU time that it stands for; one of another event is an instant.
pub(super) fn write(trace: &Trace, events: &mut Events<impl Write>) -> io::Result<()> {
    let period_ns = trace.run.sampling.as_ref().and_then(|sampling| sampling.period_ns);
    let mut charts = vec![Chart::default(); trace.threads.len()];
    for sample in trace.events.samples.iter() {
        let mut stack: Vec<_> = trace.stacks.frames(sample.stack).map(|at| at.function).collect();
        let Some(period_ns) = period_ns else {
            let name = stack.first().map_or("[no stack]", |&leaf| &trace.functions[leaf].name);
            events.write(
                Lane::Samples(sample.thread),
                Event::at("i", "sample", name, sample.time_ns),
            )?;
            continue;
        };
        stack.reverse();
        let chart = &mut charts[sample.thread.index()];
        let length_ns = period_ns.saturating_mul(sample.weight.into());
        let start_ns = sample.time_ns.saturating_sub(length_ns);
        let goes_on = start_ns <= chart.now_ns.saturating_add(period_ns / 2);
        let shared =
            chart.open.iter().zip(&stack).take_while(|(a, b)| goes_on && a.0 == **b).count();
        chart.close(shared, (trace, sample.thread), events)?;
        let start_ns = if goes_on { chart.now_ns } else { start_ns };
        chart.open.extend(stack[shared..].iter().map(|&function| (function, start_ns)));
        chart.now_ns = start_ns.saturating_add(length_ns);
    }
    let mut charts = charts.iter_mut().enumerate();
    charts.try_for_each(|(thread, chart)| chart.close(0, (trace, Id::at(thread)), events))
}
