//! Turns each event of a trace into a bar in a lane.

use crosscut_analysis::{OwnCode, StepKind};
use crosscut_trace::{
    Activity, Command, EventId, Function, Id, Launch, Site, StackId, Thread, Trace,
};
use foldhash::HashMap;

use super::lanes::Bar;
use crate::timeline::{Subject, Track, slices};

/// Spans that are nested deeper than this are not drawn.
pub(super) const SPAN_DEPTHS: usize = 12;

/// A track's lanes, from top to bottom.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lane {
    Path,
    Commands,
    /// The enqueue calls of commands that have no times.
    NotTimed,
    /// Those at one depth.
    Spans(usize),
    Marks,
    Code,
    Enqueues,
    Calls,
    OffCpu,
}

impl Lane {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Path | Self::Commands => "",
            Self::NotTimed => "not timed",
            Self::Spans(_) => "spans",
            Self::Marks => "marks",
            Self::Code => "code",
            Self::Enqueues => "enqueues",
            Self::Calls => "API calls",
            Self::OffCpu => "off CPU",
        }
    }
}

/// What a bar is about. Bars of one topic have one label, apart from their parameters.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Topic {
    Event(Subject),
    Enqueue(Id<Site>),
    /// Samples in which this function was the program's innermost, or else the one that ran.
    Sampled(Option<Id<Function>>),
    /// The same from a tracer, which cannot tell whether the thread had a CPU.
    Traced(Id<Function>),
    Blocked(Option<StackId>),
    Preempted,
    Path(StepKind),
}

/// Visits each bar, and gives the number of spans that lie too deep for one.
pub(super) fn for_each(trace: &Trace, mut visit: impl FnMut(Track, Lane, Bar)) -> u64 {
    let too_deep = visit_slices(trace, &mut visit);
    visit_code(trace, &mut visit);
    for state in trace.events.thread_states.iter() {
        let topic = match state.activity {
            Activity::Blocked => Topic::Blocked(state.stack),
            Activity::Preempted => Topic::Preempted,
            _ => continue,
        };
        visit(
            Track::Thread(state.thread),
            Lane::OffCpu,
            Bar::new(topic, state.start_ns, state.end_ns),
        );
    }
    too_deep
}

fn visit_slices(trace: &Trace, visit: &mut impl FnMut(Track, Lane, Bar)) -> u64 {
    let mut depths: Vec<usize> = Vec::new();
    for (_, parent, _) in trace.scopes.iter() {
        depths.push(parent.map_or(0, |parent| depths[parent.index()] + 1));
    }
    let mut links = Links::new(trace);
    let mut too_deep = 0;
    for slice in slices(trace) {
        let lane = match slice.subject {
            Subject::Run(_) | Subject::Layer(_) => Lane::Commands,
            Subject::Untimed(_) | Subject::Failed(_) => Lane::NotTimed,
            Subject::Call(_) => Lane::Calls,
            Subject::Mark(..) => Lane::Marks,
            Subject::Span(_, scope) if depths[scope.index()] < SPAN_DEPTHS => {
                Lane::Spans(depths[scope.index()])
            }
            Subject::Span(..) => {
                too_deep += 1;
                continue;
            }
        };
        let link = match slice.command {
            Some(command) => links.of_command(&command),
            None => slice.call_id.and_then(|id| links.of_call(id)),
        };
        let bar = Bar::new(Topic::Event(slice.subject), slice.start_ns, slice.end_ns);
        visit(slice.subject.track(trace), lane, Bar { detail: slice.detail, link, ..bar });

        if let Some(command) = slice.command.filter(|command| command.launch == Launch::Own) {
            let bar = Bar::new(Topic::Enqueue(command.site), command.enqueue_ns, command.return_ns);
            let thread = trace.sites[command.site].thread;
            visit(Track::Thread(thread), Lane::Enqueues, Bar { link, ..bar });
        }
    }
    too_deep
}

/// Gives a launch and its commands one number, which is never 0.
struct Links {
    shared: HashMap<EventId, u64>,
    last: u64,
}

impl Links {
    fn new(trace: &Trace) -> Self {
        let mut links = Self { shared: HashMap::default(), last: 0 };
        for command in trace.events.commands.iter() {
            if let Launch::Shared(call) = command.launch {
                links.last += 1;
                links.shared.entry(call).or_insert(links.last);
            }
        }
        links
    }

    fn of_command(&mut self, command: &Command) -> Option<u64> {
        match command.launch {
            Launch::Own => {
                self.last += 1;
                Some(self.last)
            }
            Launch::Shared(call) => self.of_call(call),
            _ => None,
        }
    }

    fn of_call(&self, call: EventId) -> Option<u64> {
        self.shared.get(&call).copied()
    }
}

/// A thread's neighbouring samples, or traced states, make one bar while their function is the same.
fn visit_code(trace: &Trace, visit: &mut impl FnMut(Track, Lane, Bar)) {
    let own_code = OwnCode::of(trace);
    let function_of = |stack: Option<StackId>| {
        let innermost = || stack.map(|stack| trace.stacks.frame(stack));
        own_code.frame(stack).or_else(innermost).map(|frame| frame.function)
    };
    let mut open: Vec<Option<Bar>> = vec![None; trace.threads.len()];
    // Samples come unevenly, so a gap of up to `slack_ns` is none.
    let mut extend = |thread: Id<Thread>, topic, start_ns: u64, end_ns: u64, slack_ns: u64| {
        let slot = &mut open[thread.index()];
        let start_ns = match slot {
            Some(last) if start_ns <= last.end_ns.saturating_add(slack_ns) => last.end_ns,
            _ => start_ns,
        };
        match slot {
            Some(last) if last.topic == topic && last.end_ns == start_ns => {
                *last = Bar::new(topic, last.start_ns, end_ns.max(start_ns));
            }
            _ => {
                if let Some(finished) = slot.replace(Bar::new(topic, start_ns, end_ns)) {
                    visit(Track::Thread(thread), Lane::Code, finished);
                }
            }
        }
    };

    if let Some(period_ns) = trace.run.sampling.as_ref().and_then(|sampling| sampling.period_ns) {
        for sample in trace.events.samples.iter() {
            let start_ns =
                sample.time_ns.saturating_sub(period_ns.saturating_mul(sample.weight.into()));
            let topic = Topic::Sampled(function_of(sample.stack));
            extend(sample.thread, topic, start_ns, sample.time_ns, period_ns / 4);
        }
    }
    for state in trace.events.thread_states.iter().filter(|it| it.activity == Activity::Unknown) {
        if let Some(function) = function_of(state.stack) {
            extend(state.thread, Topic::Traced(function), state.start_ns, state.end_ns, 0);
        }
    }
    for ((thread, _), last) in trace.threads.iter().zip(open) {
        if let Some(last) = last {
            visit(Track::Thread(thread), Lane::Code, last);
        }
    }
}
