//! Acts a program out on an exact clock, and gives the trace that recording it would.

use crosscut_trace::{
    Activity, Call, Class, Command, Detail, Device, Exit, Function, FunctionKind, Id, Label,
    Location, Operation, Outcome, Process, Queue, Ready, Sample, Sampling, Site, Span, StackId,
    Stages, Table, Thread, ThreadState, Trace,
};

/// A microsecond, in nanoseconds.
pub const US: u64 = 1_000;
/// A millisecond, in nanoseconds. It is also the sampling period.
pub const MS: u64 = 1_000_000;
/// How long an enqueue call takes.
pub const ENQUEUE_NS: u64 = 2 * US;
/// From the start of an enqueue call until an idle device starts the command.
pub const LATENCY_NS: u64 = 10 * US;
/// From the end of the last command until a wait returns.
pub const WAKE_NS: u64 = 5 * US;

/// One thread of the process `app`, which feeds one in-order queue.
pub struct Script {
    /// The trace so far, for what the methods cannot act out.
    pub trace: Trace,
    /// The thread that acts.
    pub thread: Id<Thread>,
    /// The host's clock.
    pub now_ns: u64,
    queue: Id<Queue>,
    free_ns: u64,
    stack: Option<StackId>,
    scope: Option<StackId>,
    spans: Vec<Span>,
    /// The states in which a thread is not running. Those in between are filled in at the end.
    off_cpu: Vec<ThreadState>,
    /// When each thread ended.
    ends: Vec<(Id<Thread>, u64)>,
}

fn intern<T: PartialEq>(table: &mut Table<T>, row: T) -> Id<T> {
    table.rows().iter().position(|known| *known == row).map_or_else(|| table.push(row), Id::at)
}

impl Script {
    /// The trace of a program whose `main` does `act`.
    pub fn run(act: impl FnOnce(&mut Self)) -> Trace {
        Self::process(Trace::default(), None, act)
    }

    /// The merged trace of `ranks` such programs.
    pub fn ranks(ranks: u32, act: impl Fn(&mut Self, u32)) -> Trace {
        let add = |trace, rank| Self::process(trace, Some(rank), |script| act(script, rank));
        (0..ranks).fold(Trace::default(), add)
    }

    /// Adds a process to `trace`, with a device of its own. IDs count from 100.
    pub fn process(mut trace: Trace, rank: Option<u32>, act: impl FnOnce(&mut Self)) -> Trace {
        let mut sampling = Sampling::new("cpu-clock", "perf_event");
        sampling.period_ns = Some(MS);
        trace.run.sampling = Some(sampling);
        trace.run.exit = Some(Exit::Code(0));
        trace.run.command = vec!["./app".into()];
        let pid = 100 + trace.processes.len() as u32;
        let process = trace.processes.push(Process::new(pid, "app"));
        let mut device = Device::new("Model device");
        device.clock_error_ns = Some(500);
        let queue = trace.queues.push(Queue::new(process, trace.devices.push(device)));
        let thread = trace.threads.push(Thread::new(process, pid, "app"));
        let (now_ns, free_ns, stack, scope, spans, off_cpu, ends) = Default::default();
        let mut script =
            Self { trace, thread, now_ns, queue, free_ns, stack, scope, spans, off_cpu, ends };
        script.call_in(FunctionKind::System, "__libc_start_main", |s| s.call("main", act));

        script.ends.push((thread, script.now_ns));
        script.add_states();
        let Self { mut trace, now_ns, spans, .. } = script;
        trace.events.spans.extend(spans);
        trace.run.duration_ns = trace.run.duration_ns.max(now_ns);
        trace.processes[process].rank = rank;
        trace.processes[process].end_ns = Some(now_ns);
        trace
    }

    /// Does `act` inside a function of the program, on the line of `app.c` that is its name's length.
    pub fn call(&mut self, name: &str, act: impl FnOnce(&mut Self)) {
        self.call_in(FunctionKind::Program, name, act);
    }

    /// The same for anyone's function.
    pub fn call_in(&mut self, kind: FunctionKind, name: &str, act: impl FnOnce(&mut Self)) {
        let own = kind == FunctionKind::Program;
        let mut function = Function::new(name, if own { "app" } else { "libother.so" });
        function.kind = kind;
        function.file = own.then(|| "/src/app.c".into());
        self.enter(function, act);
    }

    /// The same for a function that was compiled into the program from `file`.
    pub fn call_from(&mut self, file: &str, name: &str, act: impl FnOnce(&mut Self)) {
        let mut function = Function::new(name, "app");
        function.file = Some(file.into());
        self.enter(function, act);
    }

    fn enter(&mut self, function: Function, act: impl FnOnce(&mut Self)) {
        let line = function.file.is_some().then_some(function.name.len() as u32);
        let mut location = Location::new(intern(&mut self.trace.functions, function));
        location.line = line;
        let outer = self.stack;
        self.stack = Some(self.trace.stacks.push(outer, location));
        act(self);
        self.stack = outer;
    }

    /// Does `act` inside a span.
    pub fn span(&mut self, name: &str, act: impl FnOnce(&mut Self)) {
        let (outer, index) = (self.scope, self.spans.len());
        let scope = self.trace.scopes.push(outer, intern(&mut self.trace.labels, Label::new(name)));
        self.spans.push(Span::new(self.thread, scope, self.now_ns, 0));
        self.scope = Some(scope);
        act(self);
        self.spans[index].end_ns = self.now_ns;
        self.scope = outer;
    }

    /// Runs on the CPU, with a sample in the middle of each millisecond.
    pub fn compute(&mut self, milliseconds: u64) {
        for _ in 0..milliseconds {
            let mut sample = Sample::new(self.thread, self.now_ns + MS / 2);
            sample.stack = self.stack;
            sample.scope = self.scope;
            self.trace.events.samples.push(sample);
            self.now_ns += MS;
        }
    }

    /// Lets time pass off the CPU.
    pub fn sleep(&mut self, ns: u64) {
        self.now_ns += ns;
    }

    /// Is blocked for `ns` in this system call, such as `read`. The trace then has the threads' states.
    pub fn block_in(&mut self, call: &str, ns: u64) {
        self.block_until_woken(call, self.now_ns + ns, None);
    }

    /// The same up to `until_ns`, when `waker` ends the wait.
    pub fn block_until_woken(&mut self, call: &str, until_ns: u64, waker: Option<Id<Thread>>) {
        self.call_in(FunctionKind::SystemCall, &format!("sys_{call}"), |s| {
            let mut state = ThreadState::new(s.thread, Activity::Blocked, s.now_ns, until_ns);
            state.stack = s.stack;
            state.scope = s.scope;
            state.woken_by = waker;
            s.off_cpu.push(state);
        });
        self.now_ns = until_ns;
    }

    /// Waits for a CPU for `ns`. The trace then has the threads' states.
    pub fn preempt(&mut self, ns: u64) {
        let mut state =
            ThreadState::new(self.thread, Activity::Preempted, self.now_ns, self.now_ns + ns);
        state.scope = self.scope;
        self.off_cpu.push(state);
        self.now_ns += ns;
    }

    /// Starts a thread that does `act`, with a clock of its own. This gives it, and when it ended.
    pub fn spawn(&mut self, name: &str, act: impl FnOnce(&mut Self)) -> (Id<Thread>, u64) {
        let Self { thread: parent, now_ns, stack, scope, .. } = *self;
        let tid = 1000 + self.trace.threads.len() as u32;
        let thread =
            self.trace.threads.push(Thread::new(self.trace.threads[parent].process, tid, name));
        let mut created = ThreadState::new(thread, Activity::Created, now_ns, now_ns);
        created.woken_by = Some(parent);
        self.off_cpu.push(created);

        self.thread = thread;
        self.stack = None;
        self.scope = None;
        self.call(name, act);
        let end_ns = self.now_ns;
        self.ends.push((thread, end_ns));
        self.thread = parent;
        self.now_ns = now_ns;
        self.stack = stack;
        self.scope = scope;
        (thread, end_ns)
    }

    /// Enqueues from now on to a new queue of the same device.
    pub fn new_queue(&mut self) {
        self.queue = self.trace.queues.push(self.trace.queues[self.queue].clone());
        self.free_ns = 0;
    }

    /// Enqueues a kernel that only communicates, and runs for `ns`.
    pub fn communicate(&mut self, kernel: &str, ns: u64) {
        let command = self.enqueue("KERNEL", Class::Communication, Some(kernel), Ok(ns));
        self.trace.events.commands.push(command);
    }

    /// Makes a call of the device API that takes `ns` and neither waits nor builds.
    pub fn driver_call(&mut self, name: &str, class: Class, ns: u64) {
        self.block(name, class, self.now_ns + ns, None);
    }

    /// Has the driver build the next kernel for `ns` before it starts.
    pub fn build_at_launch(&mut self, ns: u64) {
        self.free_ns = self.free_ns.max(self.now_ns) + ns;
    }

    /// Enqueues a kernel that runs for `ns`.
    pub fn launch(&mut self, kernel: &str, ns: u64) {
        let command = self.enqueue("NDRANGE_KERNEL", Class::Kernel, Some(kernel), Ok(ns));
        self.trace.events.commands.push(command);
    }

    /// Enqueues a kernel that runs for `ns`, once another queue's work has ended at `ready_ns`.
    pub fn launch_after(&mut self, ready_ns: u64, kernel: &str, ns: u64) {
        self.free_ns = self.free_ns.max(ready_ns);
        let mut command = self.enqueue("NDRANGE_KERNEL", Class::Kernel, Some(kernel), Ok(ns));
        command.ready = Ready::At(ready_ns);
        self.trace.events.commands.push(command);
    }

    /// Enqueues a kernel that gets no times.
    pub fn launch_untimed(&mut self, kernel: &str, outcome: Outcome) {
        let command = self.enqueue("NDRANGE_KERNEL", Class::Kernel, Some(kernel), Err(outcome));
        self.trace.events.commands.push(command);
    }

    /// Enqueues a transfer that runs for `ns`, at the `detailed` verbosity.
    pub fn copy(&mut self, bytes: u64, ns: u64) {
        let mut command = self.enqueue("WRITE_BUFFER", Class::Transfer, None, Ok(ns));
        let mut detail = Detail::default();
        detail.bytes = Some(bytes);
        command.detail = Some(intern(&mut self.trace.details, detail));
        self.trace.run.verbosity = crosscut_trace::ProfilingVerbosity::Detailed;
        self.trace.events.commands.push(command);
    }

    /// Waits for the queue.
    pub fn finish(&mut self) {
        let end_ns = self.free_ns.max(self.now_ns) + WAKE_NS;
        self.block("clFinish", Class::Wait, end_ns, None);
    }

    /// Compiles the source with this hash, for `ns`.
    pub fn build(&mut self, source: u64, ns: u64) {
        self.block("clBuildProgram", Class::Build, self.now_ns + ns, Some(source));
    }

    fn add_states(&mut self) {
        if self.off_cpu.is_empty() {
            return;
        }
        let mut capabilities = self.trace.run.capabilities();
        capabilities.blocked_stacks = true;
        self.trace.run.set_capabilities(capabilities);
        let states = &mut self.trace.events.thread_states;
        for &(thread, end_ns) in &self.ends {
            let mut since_ns = 0;
            for &state in self.off_cpu.iter().filter(|state| state.thread == thread) {
                if state.activity != Activity::Created && since_ns < state.start_ns {
                    states.push(ThreadState::new(
                        thread,
                        Activity::Running,
                        since_ns,
                        state.start_ns,
                    ));
                }
                states.push(state);
                since_ns = state.end_ns;
            }
            states.push(ThreadState::new(thread, Activity::Running, since_ns, end_ns));
        }
    }

    fn site(&mut self, kind: &str, class: Class, kernel: Option<&str>) -> Id<Site> {
        let mut operation = Operation::new(kind, class);
        operation.kernel = kernel.map(Into::into);
        let mut site = Site::new(self.thread, intern(&mut self.trace.operations, operation));
        site.stack = self.stack;
        site.scope = self.scope;
        site.queue = (!kind.starts_with("cl") || class == Class::Wait).then_some(self.queue);
        intern(&mut self.trace.sites, site)
    }

    fn block(&mut self, name: &str, class: Class, end_ns: u64, source: Option<u64>) {
        let mut call = Call::new(self.site(name, class, None), self.now_ns, end_ns);
        call.source_hash = source;
        self.trace.events.calls.push(call);
        self.now_ns = end_ns;
    }

    fn enqueue(
        &mut self,
        kind: &str,
        class: Class,
        kernel: Option<&str>,
        ns: Result<u64, Outcome>,
    ) -> Command {
        let enqueue_ns = self.now_ns;
        self.now_ns += ENQUEUE_NS;
        let timed = ns.map(|ns| {
            let start_ns = self.free_ns.max(enqueue_ns + LATENCY_NS);
            self.free_ns = start_ns + ns;
            let mut stages = Stages::new(start_ns, self.free_ns);
            stages.queued_ns = Some(enqueue_ns + US);
            stages.submit_ns = Some(start_ns - 3 * US);
            Outcome::Timed(stages)
        });
        Command::new(
            self.site(kind, class, kernel),
            enqueue_ns,
            self.now_ns,
            timed.unwrap_or_else(|outcome| outcome),
        )
    }
}
