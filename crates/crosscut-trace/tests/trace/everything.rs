//! The traces that the golden files hold: every table, series, field and variant of each format.
//!
//! Names of annotations begin with `NAMED`, and parameters with `DETAILED`.

use crosscut_trace::*;

pub(crate) const GOLDEN: &[u8] = include_bytes!("../golden/v2.crosscut");
pub(crate) const GOLDEN_FILES: [&[u8]; 2] = [include_bytes!("../golden/v1.crosscut"), GOLDEN];

/// `value` after `change`: what a struct literal would be, were the model exhaustive.
pub(crate) fn with<T>(mut value: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut value);
    value
}

pub(crate) fn everything() -> Trace {
    with(everything_of_format_1(), add_format_2)
}

pub(crate) fn everything_of_format_1() -> Trace {
    let mut trace = with(Trace::default(), |trace| trace.run = run());
    add_tables(&mut trace);
    add_events(&mut trace);
    trace
}

fn run() -> Run {
    with(Run::default(), |run| {
        run.origin = Origin::Merged;
        run.command = vec!["./solver".into(), "--kernel=NAMED_saxpy".into()];
        run.verbosity = ProfilingVerbosity::Detailed;
        run.start_unix_ns = Some(1_700_000_000_000_000_000);
        run.wall_clock_error_ns = Some(250_000);
        run.duration_ns = 9_000_000;
        run.exit = Some(Exit::Signal(15));
        run.sampling = Some(with(Sampling::new("cpu-clock", "perf_event"), |sampling| {
            (sampling.period_ns, sampling.includes_kernel) = (Some(1_000_000), true);
        }));
        run.ranks = Some(4);
        (run.lost.samples, run.lost.commands, run.lost.spans) = (1, 2, 3);
        run.warnings = vec!["the disk filled".into()];
    })
}

fn add_tables(trace: &mut Trace) {
    let process = trace.processes.push(with(Process::new(4242, "sölver"), |p| {
        (p.host, p.rank, p.start_ns, p.end_ns) = ("node7".into(), Some(3), 5, Some(8_000_000));
    }));
    trace.threads.push(Thread::new(process, 4242, "main"));
    let thread = trace.threads.push(Thread::new(process, 4243, "worker"));
    let device = trace.devices.push(with(Device::new("cpu"), |device| {
        (device.clock_error_ns, device.is_host) = (Some(700), true);
    }));
    let queue = trace.queues.push(with(Queue::new(process, device), |q| q.out_of_order = true));

    let mut stack = None;
    use FunctionKind::*;
    for (depth, kind) in (0..).zip([Truncated, System, Program, Managed, Profiler, Driver, Kernel])
    {
        let name = if kind == Kernel { "NAMED_saxpy".into() } else { format!("code{depth}") };
        let function =
            trace.functions.push(with(Function::new(&name, format!("{name}.so")), |f| {
                (f.file, f.kind) = (Some(format!("/cache/{name}.c")), kind);
            }));
        let location = with(Location::new(function), |location| {
            (location.line, location.inline_depth) = (Some(300 + u32::from(depth)), depth % 2);
        });
        stack = Some(trace.stacks.push(stack, location));
    }

    let outer = trace.labels.push(Label::new("NAMED_step"));
    let inner = trace.labels.push(with(Label::new("NAMED_relax"), |label| {
        (label.domain, label.category) = (Some("NAMED_domain".into()), Some("NAMED_group".into()));
    }));
    let scope = trace.scopes.intern([outer, inner]);

    for (kind, class) in [
        ("NDRANGE_KERNEL", Class::Kernel),
        ("READ_BUFFER", Class::Transfer),
        ("MARKER", Class::Other),
        ("clFinish", Class::Wait),
        ("clBuildProgram", Class::Build),
    ] {
        let operation = trace.operations.push(with(Operation::new(kind, class), |operation| {
            operation.kernel = (class == Class::Kernel).then(|| "NAMED_saxpy".into());
        }));
        trace.sites.push(with(Site::new(thread, operation), |site| {
            site.queue = (class != Class::Build).then_some(queue);
            (site.stack, site.scope) = (stack, scope);
        }));
    }

    let detail = trace.details.push(with(Detail::default(), |detail| {
        detail.bytes = Some(4096);
        detail.fields = vec![("DETAILED_key".into(), "DETAILED_value".into())];
    }));
    trace.counters.push(with(Counter::new("page-faults", process), |c| {
        (c.source, c.total, c.in_spans) = ("perf_event".into(), Some(77), true);
    }));
    trace.counters.push(with(Counter::new("cycles", process), |c| {
        (c.unavailable, c.estimated) = (Some("no PMU".into()), true);
    }));
    trace.layers.push(with(Layer::new("NAMED_quantize"), |layer| {
        (layer.kind, layer.precision) = (Some("DETAILED_type".into()), Some("DETAILED_8".into()));
        (layer.iterations, layer.total_ns, layer.median_ns) = (Some(10), Some(5000), Some(490));
        (layer.is_reformat, layer.detail) = (true, Some(detail));
    }));
}

fn add_events(trace: &mut Trace) {
    let (thread, counter, detail) = (Id::at(1), Id::at(0), Some(Id::at(0)));
    let stack = trace.stacks.iter().last().map(|(stack, ..)| stack);
    let scopes: Vec<_> = trace.scopes.iter().map(|(scope, ..)| scope).collect();
    let stages = with(Stages::new(1400, 2500), |at| {
        (at.queued_ns, at.submit_ns) = (Some(1050), Some(1200));
    });
    let events = &mut trace.events;
    events.commands.extend([
        with(Command::new(Id::at(0), 1000, 1100, Outcome::Timed(stages)), |c| c.detail = detail),
        Command::new(Id::at(1), 1300, 1350, Outcome::Untimed),
        Command::new(Id::at(2), 1360, 1390, Outcome::Failed),
    ]);
    events.calls.extend([
        with(Call::new(Id::at(4), 100, 900), |call| {
            (call.source_hash, call.detail) = (Some(u64::MAX), detail);
        }),
        Call::new(Id::at(3), 1400, 2600),
    ]);
    events.samples.extend([
        with(Sample::new(thread, 2000), |s| {
            (s.weight, s.stack, s.scope) = (4, stack, Some(scopes[1]))
        }),
        Sample::new(Id::at(0), 1500),
    ]);
    events.spans.extend([
        with(Span::new(thread, scopes[0], 50, 8_000_000), |span| span.unfinished = true),
        with(Span::new(thread, scopes[1], 60, 2700), |span| {
            (span.resumed, span.detail, span.counters) = (true, detail, vec![(counter, 12)]);
        }),
    ]);
    events.marks.push(with(Mark::new(thread, Id::at(1), 2650), |mark| mark.detail = detail));
    events.readings.push(Reading::new(counter, 3000, 41));
}

fn add_format_2(trace: &mut Trace) {
    let notice = Notice::new("untimed-commands", "commands untimed: 1");
    trace.run.add_notice(notice.about("cpu").because("no START").with_figure("count", 1));
    trace.run.set_capabilities(with(Capabilities::default(), |it| {
        (it.host_calls, it.wall_time, it.per_iteration) = (true, true, true);
    }));

    let thread = Id::at(1);
    let operation = trace.operations.push(Operation::new("cuGraphLaunch", Class::Launch));
    let launch_site = trace.sites.push(Site::new(thread, operation));
    let first_id = Builder::default().reserve_ids(8);
    let id = |place: u64| first_id.plus(place);
    let events = &mut trace.events;

    let mut calls: Vec<_> = events.calls.iter().collect();
    calls.push(Call::new(launch_site, 2700, 2800));
    let identified =
        calls.into_iter().zip(5..).map(|(call, n)| with(call, |it| it.id = Some(id(n))));
    events.calls = identified.collect();

    let mut commands: Vec<_> = events.commands.iter().collect();
    let submitted = with(Stages::new(2900, 3000), |it| it.submit_ns = Some(2850));
    commands.extend([
        with(Command::new(Id::at(0), 2700, 2800, Outcome::Timed(submitted)), |it| {
            (it.launch, it.ready) = (Launch::Shared(id(7)), Ready::At(2500));
        }),
        with(Command::new(Id::at(1), 3100, 3100, Outcome::Timed(Stages::new(3100, 3200))), |it| {
            (it.launch, it.ready) = (Launch::Unknown, Ready::Unknown);
        }),
    ]);
    let identified =
        commands.into_iter().zip(0..).map(|(it, n)| with(it, |it| it.id = Some(id(n))));
    events.commands = identified.collect();

    events.dependencies.extend([
        Dependency::new(id(3), 2700, Some(id(0))),
        Dependency::new(id(4), 3100, None),
        Dependency::new(id(6), 1400, Some(id(0))),
    ]);
    let sample = events.samples.iter().next().unwrap();
    events.thread_states.extend([
        ThreadState::new(thread, Activity::Running, 50, 1400),
        with(ThreadState::new(thread, Activity::Blocked, 1400, 2550), |it| {
            (it.stack, it.scope) = (sample.stack, sample.scope);
        }),
        ThreadState::new(thread, Activity::Preempted, 2550, 2600),
    ]);
}
