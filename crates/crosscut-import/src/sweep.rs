//! Goes through one thread's events in order of time, and writes them with what was open around them.
//!
//! Two things nest independently: ranges, which give the scope, and Python frames, which give the
//! stack. The sweep stops at each moment at which either changes or a call, a sample or a link
//! begins. At a stop it first updates both, so a range holds what begins at its start but not what
//! begins at its end.
//!
//! The time between two changes is written as a thread state, if a Python function was running. That
//! lets analysis charge any stretch of time to a function, as it would with samples, but exactly.

use crosscut_trace::{
    Activity, Builder, Id, Label, Mark, Sample, Span, StackId, Thread, ThreadState,
};
use foldhash::HashMap;

use crate::{
    Frame, Interval, Range, RangeKind,
    backward::{self, Context, History},
    calls::CallWriter,
    clock::Clock,
    events::ThreadEvents,
    nesting::{Intervals, Nesting},
    places::HostThread,
};

/// The sweeps of one process's threads.
pub(crate) struct Sweep<'a> {
    pub(crate) builder: &'a mut Builder,
    pub(crate) clock: Clock,
    pub(crate) calls: CallWriter<'a>,
    /// For each link, its forward operator inside those around it, innermost first.
    pub(crate) forward_operators: HashMap<u64, Vec<Id<Label>>>,
    /// How many ranges and frames were closed early because too many overlapped.
    pub(crate) abandoned: u64,
}

/// What a thread has to do with the others of its process.
pub(crate) enum Role<'a> {
    /// It stands for the process. It keeps its history if the autograd engine will need that.
    Main(Option<&'a mut History>),
    /// It works for the thread with this history.
    AutogradEngine(&'a History),
    Other,
}

impl Sweep<'_> {
    pub(crate) fn run(&mut self, thread: &HostThread, mut role: Role<'_>) {
        let events = &thread.events;
        let no_history = History::default();
        let caller = if let Role::AutogradEngine(history) = role { history } else { &no_history };
        let mut position = Position::new(thread, caller, self.clock);
        let mut calls = events.calls.iter().peekable();
        let mut samples = events.samples.iter().peekable();
        let mut links = events.forward_links.iter().peekable();

        loop {
            let next_times = [
                position.ranges.next_change_ns(),
                position.frames.next_change_ns(),
                calls.peek().map(|call| call.time.start_ns),
                samples.peek().map(|sample| sample.time_ns),
                links.peek().map(|link| link.time_ns),
            ];
            let Some(now_ns) = next_times.into_iter().flatten().min() else { break };
            position.advance(now_ns, self.builder, &self.forward_operators);
            if let Role::Main(history) = &mut role {
                self.calls.write_without_launch(self.builder, thread.id, now_ns);
                if let Some(history) = history {
                    history.push(now_ns, position.context);
                }
            }

            while let Some(call) = calls.next_if(|call| call.time.start_ns == now_ns) {
                self.calls.write(self.builder, thread.id, position.of_call(now_ns), call);
            }
            while let Some(sample) = samples.next_if(|sample| sample.time_ns == now_ns) {
                let mut row = Sample::new(thread.id, self.clock.at(now_ns));
                row.weight = sample.weight;
                row.stack = sample.stack;
                row.scope = position.context.scope;
                self.builder.push(row);
            }
            while let Some(link) = links.next_if(|link| link.time_ns == now_ns) {
                self.forward_operators.insert(link.id, position.open_operators());
            }
        }

        if let Role::Main(_) = role {
            self.calls.write_without_launch(self.builder, thread.id, i64::MAX);
        }
        for instant in &events.instants {
            let mut mark = Mark::new(thread.id, instant.label, self.clock.at(instant.time_ns));
            mark.detail = instant.detail;
            self.builder.push(mark);
        }
        self.abandoned += position.ranges.abandoned + position.frames.abandoned;
    }
}

/// How far the sweep of a thread has come.
struct Position<'a> {
    thread: Id<Thread>,
    events: &'a ThreadEvents,
    /// The history of the thread that this one works for. Most threads have an empty one.
    caller: &'a History,
    clock: Clock,
    link_of_range: HashMap<usize, u64>,
    ranges: Nesting,
    frames: Nesting,
    context: Context,
    /// When `context` last changed.
    since_ns: i64,
}

impl<'a> Position<'a> {
    fn new(thread: &'a HostThread, caller: &'a History, clock: Clock) -> Self {
        let events = &thread.events;
        Self {
            thread: thread.id,
            events,
            caller,
            clock,
            link_of_range: backward::links_by_range(events),
            ranges: Nesting::new(events.ranges.first().map(|range| range.time)),
            frames: Nesting::new(events.frames.first().map(|frame| frame.time)),
            context: Context::default(),
            since_ns: i64::MIN,
        }
    }

    fn advance(
        &mut self,
        now_ns: i64,
        builder: &mut Builder,
        forward_operators: &HashMap<u64, Vec<Id<Label>>>,
    ) {
        let mut ranges = Ranges {
            ranges: &self.events.ranges,
            builder,
            thread: self.thread,
            caller: self.caller,
            clock: self.clock,
            link_of_range: &self.link_of_range,
            forward_operators,
        };
        self.ranges.advance(now_ns, &mut ranges);
        let mut frames = Frames { frames: &self.events.frames, builder, caller: self.caller };
        self.frames.advance(now_ns, &mut frames);

        // Between its operators, the engine's thread may be idle, and so works for nobody.
        let scope = self.ranges.node();
        let borrowed_stack = || scope.and_then(|_| self.caller.at(now_ns).stack);
        let context = Context { stack: self.frames.node().or_else(borrowed_stack), scope };
        if context != self.context {
            self.write_state(now_ns, builder);
            self.context = context;
            self.since_ns = now_ns;
        }
    }

    fn write_state(&self, until_ns: i64, builder: &mut Builder) {
        if self.context.stack.is_some() {
            let (start_ns, end_ns) = (self.clock.at(self.since_ns), self.clock.at(until_ns));
            let mut state = ThreadState::new(self.thread, Activity::Unknown, start_ns, end_ns);
            state.stack = self.context.stack;
            state.scope = self.context.scope;
            builder.push(state);
        }
    }

    /// The stack and the scope of a call that begins now.
    fn of_call(&self, now_ns: i64) -> Context {
        let stack_of_range = || self.open_ranges().next()?.stack;
        let borrowed = self.caller.at(now_ns);
        Context {
            stack: self.context.stack.or_else(stack_of_range).or(borrowed.stack),
            scope: self.context.scope.or(borrowed.scope),
        }
    }

    fn open_ranges(&self) -> impl Iterator<Item = &Range> {
        self.ranges.innermost_first().map(|index| &self.events.ranges[index])
    }

    /// The innermost open operators, up to the first range of another kind.
    fn open_operators(&self) -> Vec<Id<Label>> {
        /// No framework nests its operators deeper.
        const DEEPEST: usize = 64;
        let operators = self.open_ranges().take_while(|range| range.kind == RangeKind::Operator);
        operators.take(DEEPEST).map(|range| range.label).collect()
    }
}

/// A thread's ranges, which nest in the tree of scopes and are written as spans.
struct Ranges<'a> {
    ranges: &'a [Range],
    builder: &'a mut Builder,
    thread: Id<Thread>,
    caller: &'a History,
    clock: Clock,
    link_of_range: &'a HashMap<usize, u64>,
    forward_operators: &'a HashMap<u64, Vec<Id<Label>>>,
}

impl Intervals for Ranges<'_> {
    fn time(&self, index: usize) -> Option<Interval> {
        self.ranges.get(index).map(|range| range.time)
    }

    fn node(&mut self, parent: Option<StackId>, index: usize) -> StackId {
        let range = &self.ranges[index];
        let mut scope = parent.or_else(|| self.caller.at(range.time.start_ns).scope);
        let forward = self.link_of_range.get(&index).and_then(|id| self.forward_operators.get(id));
        for &operator in forward.into_iter().flatten().rev() {
            scope = Some(self.builder.scope(scope, operator));
        }
        self.builder.scope(scope, range.label)
    }

    fn begin(&mut self, index: usize, scope: StackId) {
        let Range { time, detail, .. } = self.ranges[index];
        let (start_ns, end_ns) = (self.clock.at(time.start_ns), self.clock.at(time.end_ns));
        let mut span = Span::new(self.thread, scope, start_ns, end_ns);
        span.unfinished = time.end_ns == Interval::UNFINISHED;
        span.detail = detail;
        self.builder.push(span);
    }
}

/// A thread's Python frames, which nest in the tree of stacks.
struct Frames<'a> {
    frames: &'a [Frame],
    builder: &'a mut Builder,
    caller: &'a History,
}

impl Intervals for Frames<'_> {
    fn time(&self, index: usize) -> Option<Interval> {
        self.frames.get(index).map(|frame| frame.time)
    }

    fn node(&mut self, parent: Option<StackId>, index: usize) -> StackId {
        let frame = &self.frames[index];
        let parent = parent.or_else(|| self.caller.at(frame.time.start_ns).stack);
        self.builder.stack(parent, frame.location)
    }
}
