//! The columns of each table. `docs/sql.md` describes them.

use crosscut_trace::{
    Call, Class, Command, FunctionKind, Launch, Location, Operation, Outcome, Sample, Site, Span,
    StackId, Stages, Trace,
};

use crate::{
    column::Column,
    context::{Context, json_object},
};

/// One frame of one stack.
pub(crate) struct Frame {
    pub(crate) stack: StackId,
    /// 0 for the outermost.
    pub(crate) depth: usize,
    pub(crate) location: Location,
}

pub(crate) fn commands<'a>(context: &'a Context) -> Vec<Column<'a, Command>> {
    let trace = context.trace;
    let site = move |command: &Command| trace.sites[command.site];
    let operation =
        move |command: &Command| -> &'a Operation { &trace.operations[site(command).operation] };
    let queue = move |command: &Command| site(command).queue;
    let mut columns = vec![
        Column::text("name", move |it| Some(operation(it).name())),
        Column::text("type", move |it| Some(&operation(it).kind)),
        Column::text("class", move |it| Some(class_name(operation(it).class))),
        Column::text("outcome", |it: &Command| Some(outcome_name(it.outcome))),
        Column::integer("start_ns", |it| Some(stages(it)?.start_ns)),
        Column::integer("end_ns", |it| Some(stages(it)?.end_ns)),
        Column::integer("device_ns", |it| {
            stages(it).map(|at| at.end_ns.saturating_sub(at.start_ns))
        }),
        Column::integer("launch_ns", |it: &Command| {
            (it.launch != Launch::Unknown).then_some(it.enqueue_ns)
        }),
        Column::integer("enqueue_ns", Command::own_enqueue_ns),
        Column::integer("queued_ns", |it| {
            stages(it).and_then(|at| Some(at.submit_ns?.saturating_sub(at.queued_ns?)))
        }),
        Column::integer("submitted_ns", |it| {
            stages(it).and_then(|at| Some(at.start_ns.saturating_sub(at.submit_ns?)))
        }),
        Column::text("device", move |it| {
            Some(&trace.devices[trace.queues[queue(it)?].device].name)
        }),
        Column::integer("queue", move |it| Some(queue(it)?.index() as u64 + 1)),
    ];
    columns.extend(context.detail_columns(|it: &Command| it.detail));
    columns.extend(site_columns(context, site));
    columns
}

pub(crate) fn calls<'a>(context: &'a Context) -> Vec<Column<'a, Call>> {
    let trace = context.trace;
    let site = move |call: &Call| trace.sites[call.site];
    let operation = move |call: &Call| -> &'a Operation { &trace.operations[site(call).operation] };
    let mut columns = vec![
        Column::text("name", move |it| Some(&operation(it).kind)),
        Column::text("class", move |it| Some(class_name(operation(it).class))),
    ];
    columns.extend(time_columns(|it: &Call| (it.start_ns, it.end_ns)));
    columns.extend(context.detail_columns(|it: &Call| it.detail));
    columns.extend(site_columns(context, site));
    columns
}

pub(crate) fn spans<'a>(context: &'a Context) -> Vec<Column<'a, Span>> {
    let trace = context.trace;
    let label = move |span: &Span| &trace.labels[*trace.scopes.frame(span.scope)];
    let counters = move |span: &Span| {
        json_object(
            span.counters.iter().map(|&(counter, growth)| (&trace.counters[counter].name, growth)),
        )
    };
    let mut columns = vec![
        Column::text("name", move |it| Some(&label(it).name)),
        Column::text("domain", move |it| label(it).domain.as_ref()),
    ];
    columns.extend(time_columns(|it: &Span| (it.start_ns, it.end_ns)));
    columns.extend([
        Column::flag("unfinished", |it: &Span| it.unfinished),
        Column::flag("resumed", |it: &Span| it.resumed),
        Column::text("counters", counters),
    ]);
    columns.extend(context.detail_columns(|it: &Span| it.detail));
    columns.extend(context.span_columns(move |it: &Span| trace.scopes.parent(it.scope)));
    columns.extend(context.thread_columns(|it: &Span| it.thread));
    columns
}

pub(crate) fn samples<'a>(context: &'a Context) -> Vec<Column<'a, Sample>> {
    let trace = context.trace;
    let period_ns = trace.run.sampling.as_ref().and_then(|sampling| sampling.period_ns);
    let mut columns = vec![
        Column::integer("time_ns", |it: &Sample| it.time_ns),
        Column::integer("weight", |it: &Sample| u64::from(it.weight)),
        Column::integer("cpu_ns", move |it: &Sample| {
            Some(period_ns?.saturating_mul(it.weight.into()))
        }),
    ];
    columns.extend(frame_columns(trace, move |it: &Sample| Some(*trace.stacks.frame(it.stack?))));
    columns.extend(context.code_columns(|it: &Sample| it.stack));
    columns.extend(context.span_columns(|it: &Sample| it.scope));
    columns.extend(context.thread_columns(|it: &Sample| it.thread));
    columns
}

pub(crate) fn stacks<'a>(context: &'a Context) -> Vec<Column<'a, Frame>> {
    let trace = context.trace;
    let mut columns = vec![
        Column::integer("stack_id", |it: &Frame| context.stack_id(it.stack)),
        Column::integer("depth", |it: &Frame| it.depth as u64),
    ];
    columns.extend(frame_columns(trace, |it: &Frame| Some(it.location)));
    columns.extend([
        Column::text("kind", move |it: &Frame| {
            Some(kind_name(trace.functions[it.location.function].kind))
        }),
        Column::flag("inlined", |it: &Frame| it.location.inline_depth > 0),
    ]);
    columns
}

fn site_columns<'a, R>(
    context: &'a Context,
    site: impl Fn(&R) -> Site + Copy + 'a,
) -> impl Iterator<Item = Column<'a, R>> {
    let code = context.code_columns(move |row| site(row).stack);
    let spans = context.span_columns(move |row| site(row).scope);
    let thread = context.thread_columns(move |row| site(row).thread);
    code.into_iter().chain(spans).chain(thread)
}

fn time_columns<'a, R: 'a>(times: fn(&R) -> (u64, u64)) -> [Column<'a, R>; 3] {
    let length = move |row: &R| {
        let (start_ns, end_ns) = times(row);
        end_ns.saturating_sub(start_ns)
    };
    [
        Column::integer("start_ns", move |row| times(row).0),
        Column::integer("end_ns", move |row| times(row).1),
        Column::integer("duration_ns", length),
    ]
}

fn frame_columns<'a, R>(
    trace: &'a Trace,
    location: impl Fn(&R) -> Option<Location> + Copy + 'a,
) -> [Column<'a, R>; 4] {
    let function = move |row: &R| Some(&trace.functions[location(row)?.function]);
    [
        Column::text("function", move |row| Some(&function(row)?.name)),
        Column::text("module", move |row| Some(&function(row)?.module)),
        Column::text("file", move |row| function(row)?.file.as_ref()),
        Column::integer("line", move |row| location(row)?.line.map(u64::from)),
    ]
}

fn stages(command: &Command) -> Option<Stages> {
    match command.outcome {
        Outcome::Timed(stages) => Some(stages),
        _ => None,
    }
}

fn outcome_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Timed(_) => "timed",
        Outcome::Failed => "failed",
        _ => "untimed",
    }
}

fn class_name(class: Class) -> &'static str {
    match class {
        Class::Kernel => "kernel",
        Class::Transfer => "transfer",
        Class::Communication => "communication",
        Class::Wait => "wait",
        Class::Build => "build",
        Class::Launch => "launch",
        _ => "other",
    }
}

fn kind_name(kind: FunctionKind) -> &'static str {
    match kind {
        FunctionKind::Program => "program",
        FunctionKind::Managed => "managed",
        FunctionKind::System | FunctionKind::SystemCall => "system",
        FunctionKind::Driver => "driver",
        FunctionKind::Kernel => "kernel",
        FunctionKind::Profiler => "profiler",
        _ => "other",
    }
}
