//! Says what some threads were doing at some times.
//!
//! Both a device's idle time and the critical path come down to such a question. It is answered in
//! three steps:
//!
//! 1. Time inside calls of the device API is known to the nanosecond, and goes to each call's site.
//! 2. The rest is the thread's *own* time. Its states say, exactly, how much of that it was blocked,
//!    and where, or preempted. [Samples](running) share out the time that it ran.
//! 3. Own time is also split, exactly, by the innermost span and by any traced function.
//!
//! Calls, states and spans each come in order of time on their thread. So each is laid over the
//! times in question with a cursor, and all questions are answered in one pass through each.

mod running;

use crosscut_trace::{Activity, Call, Function, Id, Sample, Site, Source, Span, StackId, Thread};
use foldhash::HashMap;
use itertools::Itertools;

pub(crate) use self::running::Running;
use self::running::SampleWeights;
use crate::{
    context::Context,
    intervals::{Cursor, Interval, Intervals, ThreadTimes},
    self_time::{SelfTime, Stretch},
    states::{self, Spot},
    sweep::{Sweep, Uncovered},
    tally::{Sums, add},
    thread_calls::CallKind,
};

/// The times to explain: those of `threads` that none of `excluded` holds. No two threads' overlap.
pub(crate) struct Question<'a> {
    pub(crate) threads: &'a ThreadTimes,
    pub(crate) excluded: &'a [&'a Intervals],
    /// Without a thread's states, it is not known whom it waited for. This says whether the samples of
    /// its process's other threads then count as its own.
    pub(crate) counts_siblings: bool,
}

/// The answer to a [`Question`].
#[derive(Clone, Debug, Default)]
pub(crate) struct HostTime {
    /// The time in each of the excluded sets, less that in those before it.
    pub(crate) excluded_ns: Vec<u64>,
    by_kind: [u64; CallKind::ALL.len()],
    /// By the outermost call. An enqueue that is no call itself is left out.
    pub(crate) calls: Sums<Id<Site>>,
    /// The time outside calls.
    pub(crate) own_ns: u64,
    /// Whether the scheduler's view of any of the threads is known.
    pub(crate) has_states: bool,
    pub(crate) blocked: Sums<Spot>,
    pub(crate) preempted_ns: u64,
    /// The time on a CPU, going by the states.
    pub(crate) on_cpu_ns: u64,
    /// The time on a CPU, going by samples. `None` unless those measure time.
    pub(crate) running: Option<Running>,
    /// By the scope of the innermost span.
    pub(crate) scopes: Sums<StackId>,
    /// By the function that a tracer saw open.
    pub(crate) traced: ByCode,
}

/// Some time, by the code that answers for it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ByCode {
    pub(crate) functions: Sums<Id<Function>>,
    /// By the stack that ends in the program's own code. Only their order counts.
    pub(crate) stacks: Sums<StackId>,
}

impl HostTime {
    pub(crate) fn in_calls_ns(&self, kind: CallKind) -> u64 {
        self.by_kind[kind as usize]
    }

    /// Where the program's code spent it: going by samples, or else by traced functions.
    pub(crate) fn code(&self) -> &ByCode {
        self.running.as_ref().map_or(&self.traced, |running| &running.code)
    }
}

impl ByCode {
    fn add(&mut self, context: &Context, stack: Option<StackId>, amount: u64) {
        if let Some(function) = context.function_of(stack) {
            self.functions.add(function, amount);
        }
        if let Some(own) = context.blames.of(stack).own {
            self.stacks.add(own, amount);
        }
    }

    /// For each function of the program's, the stack that has most of its time.
    pub(crate) fn chief_stacks(&self, context: &Context) -> HashMap<Id<Function>, StackId> {
        let largest_last = self.stacks.ranked().into_iter().rev();
        largest_last
            .filter_map(|(stack, _)| Some((context.function_of(Some(stack))?, stack)))
            .collect()
    }
}

pub(crate) fn explain<S: Source>(
    source: &S,
    context: &Context,
    questions: &[Question],
) -> Result<Vec<HostTime>, S::Error> {
    let trace = context.trace;
    let (mut answers, weights): (Vec<_>, Vec<_>) =
        questions.iter().map(|question| sweep(context, question)).unzip();

    let mut overlay = Overlay::new(context, questions, false);
    source.for_each(|call: Call| {
        let (thread, interval) = (trace.sites[call.site].thread, (call.start_ns, call.end_ns));
        overlay.charge(thread, interval, |index, ns| answers[index].calls.add(call.site, ns));
    })?;

    let mut overlay = Overlay::new(context, questions, true);
    states::for_each(source, context.window, |state| {
        if state.approximate {
            return;
        }
        overlay.charge(state.thread, (state.start_ns, state.end_ns), |index, ns| {
            let answer = &mut answers[index];
            match state.activity {
                Activity::Running => add(&mut answer.on_cpu_ns, ns),
                Activity::Preempted => add(&mut answer.preempted_ns, ns),
                Activity::Blocked => answer.blocked.add((state.stack, state.scope), ns),
                _ => answer.traced.add(context, state.stack, ns),
            }
        });
    })?;

    let mut overlay = Overlay::new(context, questions, true);
    let mut charge_span = |Stretch { thread, scope, interval }| {
        overlay.charge(thread, interval, |index, ns| answers[index].scopes.add(scope, ns));
    };
    let mut self_time = SelfTime::new(trace);
    source.for_each(|span: Span| self_time.add(&span, &mut charge_span))?;
    self_time.finish(charge_span);

    for (answer, weights) in answers.iter_mut().zip(weights) {
        answer.running = weights.finish(context, answer);
    }
    Ok(answers)
}

#[derive(Clone, Copy)]
enum Layer {
    Excluded(usize),
    Call(CallKind),
}

/// Takes step 1, apart from the sites, and gathers the samples for step 2.
fn sweep(context: &Context, question: &Question) -> (HostTime, SampleWeights) {
    let mut answer =
        HostTime { excluded_ns: vec![0; question.excluded.len()], ..HostTime::default() };
    let mut weights = SampleWeights::default();
    for (&thread, times) in question.threads {
        let has_states = context.states.threads[thread.index()].extent.is_some();
        answer.has_states |= has_states;
        let excluded = question.excluded.iter().enumerate();
        let excluded = excluded.map(|(index, &set)| (Layer::Excluded(index), set));
        let calls = context.calls.all_of(thread).map(|(kind, set)| (Layer::Call(kind), set));
        let mut samples =
            samples_for(context, thread, question.counts_siblings && !has_states).peekable();
        let mut previous_sample_ns = 0;

        for (layer, (start_ns, end_ns)) in Sweep::new(times, excluded.chain(calls)) {
            let total = match layer {
                Some(Layer::Excluded(index)) => &mut answer.excluded_ns[index],
                Some(Layer::Call(kind)) => &mut answer.by_kind[kind as usize],
                None => &mut answer.own_ns,
            };
            *total += end_ns - start_ns;
            while let Some(sample) = samples.next_if(|sample| sample.time_ns < end_ns) {
                let since_ns = sample.time_ns.saturating_sub(previous_sample_ns);
                previous_sample_ns = sample.time_ns;
                if layer.is_none() && sample.time_ns >= start_ns {
                    weights.add(context, &sample, since_ns);
                }
            }
        }
    }
    (answer, weights)
}

/// A thread's samples, or those of all the program's threads in its process, in order of time.
fn samples_for(
    context: &Context,
    thread: Id<Thread>,
    with_siblings: bool,
) -> impl Iterator<Item = Sample> {
    let threads = &context.trace.threads;
    let siblings =
        with_siblings.then(|| threads.iter()).into_iter().flatten().filter(|&(other, it)| {
            other != thread
                && it.process == threads[thread].process
                && !context.driver_threads[other.index()]
        });
    let each = siblings.map(|(other, _)| other).chain([thread]).map(|it| context.samples_of(it));
    each.kmerge_by(|a, b| a.time_ns < b.time_ns)
}

/// Lays one kind of interval over each thread's part in each question.
struct Overlay<'a> {
    /// For each thread, the questions about it by their places.
    threads: Vec<Vec<(usize, Cursor<Uncovered<'a>>)>>,
    /// For each thread, up to when its time has been charged.
    charged_ns: Vec<u64>,
}

impl<'a> Overlay<'a> {
    fn new(context: &'a Context, questions: &[Question<'a>], only_own_time: bool) -> Self {
        let mut threads: Vec<Vec<_>> = context.trace.threads.iter().map(|_| Vec::new()).collect();
        for (index, question) in questions.iter().enumerate() {
            for (&thread, times) in question.threads {
                let calls = context.calls.all_of(thread).filter(|_| only_own_time);
                let sets = question.excluded.iter().copied().chain(calls.map(|(_, set)| set));
                threads[thread.index()].push((index, Cursor::new(Uncovered::new(times, sets))));
            }
        }
        Self { charged_ns: vec![0; threads.len()], threads }
    }

    /// Calls `add` with each question that has time in `interval`, and with that time. Where a
    /// thread's intervals overlap, the first has the time.
    #[inline]
    fn charge(&mut self, thread: Id<Thread>, interval: Interval, mut add: impl FnMut(usize, u64)) {
        let charged_ns = &mut self.charged_ns[thread.index()];
        let rest = (interval.0.max(*charged_ns), interval.1);
        *charged_ns = interval.1.max(*charged_ns);
        for (index, times) in &mut self.threads[thread.index()] {
            if let time_ns @ 1.. = times.overlap_ns(rest) {
                add(*index, time_ns);
            }
        }
    }
}
