//! Generates ranks, and describes events without their handles.

use std::path::PathBuf;

use crosscut_merge::Merge;
use crosscut_trace::*;

pub(crate) const EPOCH_NS: u64 = 1_700_000_000_000_000_000;

/// A rank whose every table lists `names` in that order, and which has events of each kind for each.
pub(crate) fn rank_with(number: u32, names: &[&str]) -> Trace {
    let mut trace = Trace::default();
    let run = &mut trace.run;
    (run.verbosity, run.exit) = (ProfilingVerbosity::Detailed, Some(Exit::Code(0)));
    (run.start_unix_ns, run.duration_ns) = (Some(EPOCH_NS), 1_000_000);
    run.command = vec!["app".into(), "--kernel=relax".into()];
    run.sampling.insert(Sampling::new("cpu-clock", "perf_event")).period_ns = Some(1000);

    let (mut stack, mut scope) = (None, None);
    for (at, &name) in (0..).step_by(100).zip(names) {
        let mut process = Process::new(number.wrapping_add(100), name);
        (process.rank, process.host, process.end_ns) = (Some(number), "node".into(), Some(900));
        let process = trace.processes.push(process);
        let thread = trace.threads.push(Thread::new(process, 7, name));
        let queue = trace.queues.push(Queue::new(process, trace.devices.push(Device::new(name))));
        let counter = trace.counters.push(Counter::new(name, process));
        let label = trace.labels.push(Label::new(name));
        let function = trace.functions.push(Function::new(format!("fn{}", name.len()), "app"));
        stack = Some(trace.stacks.push(stack, Location::new(function)));
        let own_scope = *scope.insert(trace.scopes.push(scope, label));
        let mut detail = Detail::default();
        detail.fields.push(("of".into(), name.into()));
        let detail = Some(trace.details.push(detail));
        let mut operation = Operation::new("NDRANGE_KERNEL", Class::Kernel);
        operation.kernel = Some(name.into());
        let mut site = Site::new(thread, trace.operations.push(operation));
        (site.queue, site.stack, site.scope) = (Some(queue), stack, scope);
        let site = trace.sites.push(site);

        let mut command =
            Command::new(site, at, at + 1, Outcome::Timed(Stages::new(at + 2, at + 9)));
        let (mut call, mut sample) = (Call::new(site, at, at + 9), Sample::new(thread, at));
        let (mut span, mut mark) =
            (Span::new(thread, own_scope, at, 800), Mark::new(thread, label, at));
        (command.detail, call.detail, span.detail, mark.detail) = (detail, detail, detail, detail);
        (sample.stack, sample.scope, span.counters) = (stack, scope, vec![(counter, 5)]);
        trace.events.commands.push(command);
        trace.events.calls.push(call);
        trace.events.samples.push(sample);
        trace.events.spans.push(span);
        trace.events.marks.push(mark);
        trace.events.readings.push(Reading::new(counter, at, 5));
    }
    trace
}

/// These ranks, each after `change`.
pub(crate) fn ranks(
    numbers: impl IntoIterator<Item = u32>,
    change: impl Fn(u32, &mut Trace),
) -> Vec<Trace> {
    let make = |number| {
        let mut trace = rank_with(number, &["relax", "exchange"]);
        change(number, &mut trace);
        trace
    };
    numbers.into_iter().map(make).collect()
}

/// Traces saved in a temporary folder.
pub(crate) struct Job {
    pub(crate) folder: tempfile::TempDir,
    pub(crate) paths: Vec<PathBuf>,
}

impl Job {
    pub(crate) fn new(traces: &[Trace]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let paths =
            Vec::from_iter((0..traces.len()).map(|n| folder.path().join(format!("run.{n}"))));
        for (trace, path) in traces.iter().zip(&paths) {
            trace.write(std::fs::File::create(path).unwrap()).unwrap();
        }
        Self { folder, paths }
    }

    pub(crate) fn plan(&self) -> Merge {
        Merge::plan(&self.paths).unwrap()
    }
}

pub(crate) fn merged(traces: &[Trace]) -> Trace {
    let (job, mut file) = (Job::new(traces), Vec::new());
    job.plan().write(&mut file).unwrap();
    Trace::read(file.as_slice()).unwrap()
}

#[track_caller]
pub(crate) fn assert_warnings(trace: &Trace, beginnings: &[&str]) {
    let warnings = &trace.run.warnings;
    assert_eq!(warnings.len(), beginnings.len(), "{warnings:#?}");
    assert!(
        warnings.iter().zip(beginnings).all(|(w, start)| w.starts_with(start)),
        "{warnings:#?}"
    );
}

/// Every event by its wall-clock time and the rows that it leads to, sorted.
pub(crate) fn spelled_out(trace: &Trace) -> Vec<String> {
    let wall = |ns: u64| trace.run.start_unix_ns.unwrap() + ns;
    let process = |id| {
        let p: &Process = &trace.processes[id];
        (p.rank, p.pid, &p.name, wall(p.start_ns), p.end_ns.map(wall))
    };
    let thread = |id: Id<Thread>| (process(trace.threads[id].process), &trace.threads[id].name);
    let counter = |id: Id<Counter>| (process(trace.counters[id].process), &trace.counters[id].name);
    let detail = |id: Option<Id<Detail>>| id.map(|id| &trace.details[id]);
    let stack =
        |id| Vec::from_iter(trace.stacks.frames(id).map(|at| &trace.functions[at.function]));
    let scope = |id| Vec::from_iter(trace.scopes.frames(id).map(|&label| &trace.labels[label]));
    let site = |id: Id<Site>| {
        let (site, queue) = (trace.sites[id], &trace.queues[trace.sites[id].queue.unwrap()]);
        let queue = (process(queue.process), &trace.devices[queue.device]);
        (
            thread(site.thread),
            &trace.operations[site.operation],
            queue,
            stack(site.stack),
            scope(site.scope),
        )
    };
    let mut lines = Vec::new();
    macro_rules! spell {
        ($series:ident, |$event:ident| $parts:expr) => {
            lines.extend(trace.events.$series.iter().map(|$event| format!("{:?}", $parts)))
        };
    }
    let ran = |outcome| match outcome {
        Outcome::Timed(at) => [at.start_ns, at.end_ns].map(wall),
        _ => unreachable!("every generated command is timed"),
    };
    spell!(commands, |c| (site(c.site), wall(c.enqueue_ns), ran(c.outcome), detail(c.detail)));
    spell!(calls, |c| (site(c.site), wall(c.start_ns), wall(c.end_ns), detail(c.detail)));
    spell!(samples, |s| (
        thread(s.thread),
        wall(s.time_ns),
        s.weight,
        stack(s.stack),
        scope(s.scope)
    ));
    spell!(spans, |s| {
        let place = (thread(s.thread), scope(Some(s.scope)), counter(s.counters[0].0));
        (place, wall(s.start_ns), wall(s.end_ns), detail(s.detail))
    });
    spell!(marks, |m| (
        thread(m.thread),
        &trace.labels[m.label],
        wall(m.time_ns),
        detail(m.detail)
    ));
    spell!(readings, |r| (counter(r.counter), wall(r.time_ns), r.value));
    lines.sort();
    lines
}
