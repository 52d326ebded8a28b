//! Names the parts of the critical path.

use std::cmp::Reverse;

use crosscut_trace::{Class, Function, Id, Label, Operation, Site, Source, StackId};
use itertools::Itertools;
use serde::Serialize;

use super::walk::{Piece, Trail};
use crate::{
    Place, blocked,
    context::Context,
    host_time::{self, ByCode, HostTime, Question},
    tally::{Sums, sum},
    thread_calls::CallKind,
};

/// The chain of work, on threads and devices, that decided how long the run took.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CriticalPath {
    /// The wall time.
    pub total_ns: u64,
    /// Its parts, longest first. They add up to the total.
    pub parts: Vec<PathPart>,
}

/// The time on the critical path that has one kind and name.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PathPart {
    /// What was going on.
    pub kind: PathKind,
    /// The command, call, function or span; or else a few words.
    pub name: String,
    /// Its time on the path.
    pub time_ns: u64,
    /// The wall time that would be saved if it took none, which is less where other work is hidden
    /// behind it. Only the longest few have it.
    pub gain_ns: Option<u64>,
    /// A few words on what was being done, such as `asleep (clock_nanosleep)`.
    pub doing: String,
    /// Where most of it comes from.
    #[serde(flatten)]
    pub place: Place,
    #[serde(skip)]
    pub(crate) subject: Option<Subject>,
}

/// What a part of the critical path was spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PathKind {
    /// A device ran a command.
    Command,
    /// A thread ran the program's code or a library's.
    Running,
    /// A thread was blocked, and not on another that is known.
    Blocked,
    /// A thread waited for a CPU.
    Preempted,
    /// Device code was being compiled.
    Build,
    /// The driver's overhead: launching a command, reporting its end, or any other call.
    Latency,
    /// The trace does not say.
    Unknown,
}

/// What would have to be faster for a part to be shorter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Subject {
    Command(Id<Operation>),
    Launch(Id<Operation>),
    FirstLaunch(Id<Operation>),
    Call(Id<Operation>),
    /// The time in which this function answers for a running or traced thread.
    Code(Id<Function>),
    /// Blocks in this stack's call, on its line.
    Blocked(StackId),
    /// The time in which a span of this name is the innermost.
    Span(Id<Label>),
}

struct Parts<'a> {
    context: &'a Context<'a>,
    parts: Vec<PathPart>,
}

pub(super) fn name<S: Source>(
    source: &S,
    context: &Context,
    trail: Trail,
) -> Result<CriticalPath, S::Error> {
    let question = Question { threads: &trail.work, excluded: &[], counts_siblings: false };
    let work = host_time::explain(source, context, &[question])?.remove(0);

    let mut parts = Parts { context, parts: Vec::new() };
    parts.add_pieces(&trail.pieces, &work);
    parts.add_own_work(&work);
    let total_ns = context.window.times.total_ns();
    let rest_ns = total_ns.saturating_sub(sum(parts.parts.iter().map(|part| part.time_ns)));
    parts.add(PathKind::Unknown, "unknown", rest_ns, "not seen in the trace");

    let mut parts = parts.parts;
    parts.retain(|part| part.time_ns > 0);
    parts.sort_by_key(|part| Reverse(part.time_ns));
    Ok(CriticalPath { total_ns, parts })
}

impl Parts<'_> {
    fn add(&mut self, kind: PathKind, name: &str, time_ns: u64, doing: &str) -> &mut PathPart {
        let (name, doing, place) = (name.into(), doing.into(), Place::default());
        self.parts.push(PathPart {
            kind,
            name,
            time_ns,
            gain_ns: None,
            doing,
            place,
            subject: None,
        });
        let last = self.parts.len() - 1;
        &mut self.parts[last]
    }

    /// Adds the commands, the driver's delays, and the calls in the threads' work.
    fn add_pieces(&mut self, pieces: &Sums<Piece>, work: &HostTime) {
        let sites_of = |site_of: fn(Piece) -> Option<Id<Site>>| {
            pieces.iter().filter_map(move |(piece, ns)| Some((site_of(piece)?, ns)))
        };
        let runs = sites_of(|piece| if let Piece::Run(site) = piece { Some(site) } else { None });
        self.add_sites(runs, Subject::Command, |_| (PathKind::Command, "on the device"));
        let builds =
            sites_of(|piece| if let Piece::Build(site) = piece { Some(site) } else { None });
        self.add_sites(builds, Subject::FirstLaunch, |_| {
            (PathKind::Build, "building at its first launch")
        });
        let launches =
            sites_of(|piece| if let Piece::Launch(site) = piece { Some(site) } else { None });
        self.add_sites(launches, Subject::Launch, |_| (PathKind::Latency, "waiting to start"));

        let wake_ups = sites_of(|piece| if let Piece::WakeUp(site) = piece { site } else { None });
        self.add_sites(wake_ups.chain(work.calls.iter()), Subject::Call, |class| match class {
            Class::Build => (PathKind::Build, "building"),
            Class::Wait => (PathKind::Latency, "returning from a wait"),
            _ => (PathKind::Latency, "in the driver"),
        });
        let in_calls_ns = sum(CallKind::ALL.map(|kind| work.in_calls_ns(kind)));
        self.add(
            PathKind::Latency,
            "enqueues",
            in_calls_ns.saturating_sub(work.calls.total()),
            "in the driver",
        );
        self.add(
            PathKind::Latency,
            "callbacks",
            pieces.get(Piece::WakeUp(None)),
            "returning from a wait",
        );
    }

    /// Adds one part for each operation, at the place that has most of its time.
    fn add_sites(
        &mut self,
        times: impl Iterator<Item = (Id<Site>, u64)>,
        subject: fn(Id<Operation>) -> Subject,
        describe: impl Fn(Class) -> (PathKind, &'static str),
    ) {
        let context = self.context;
        let operation_of = |site: Id<Site>| context.canonical.operation(&context.trace.sites[site]);
        let sites = times.collect::<Sums<_>>().ranked();
        let totals: Sums<_> = sites.iter().map(|&(site, ns)| (operation_of(site), ns)).collect();
        for &(site, _) in sites.iter().unique_by(|&&(site, _)| operation_of(site)) {
            let id = operation_of(site);
            let operation = &context.trace.operations[id];
            let (kind, doing) = describe(operation.class);
            let part = self.add(kind, operation.name(), totals.get(id), doing);
            part.place = Place::of(context, &context.trace.sites[site]);
            part.subject = Some(subject(id));
        }
    }

    fn add_own_work(&mut self, work: &HostTime) {
        let context = self.context;
        for (row, stack) in blocked::by_place_with_stacks(context, work.blocked.iter()) {
            let name = row.place.function.as_ref().or(row.call.as_ref()).map_or("blocked", |it| it);
            let part = self.add(PathKind::Blocked, name, row.time_ns, &row.describe());
            part.place = row.place;
            part.subject = stack.map(Subject::Blocked);
        }
        self.add(PathKind::Preempted, "preempted", work.preempted_ns, "waiting for a CPU");

        let mut sampled_ns = 0;
        if let Some(running) = &work.running {
            self.add_functions(PathKind::Running, &running.code, "on a CPU");
            self.add(PathKind::Running, "MPI", running.mpi_ns, "on a CPU");
            self.add(PathKind::Latency, "other driver calls", running.driver_ns, "in the driver");
            sampled_ns = running.code.functions.total() + running.mpi_ns + running.driver_ns;
        } else if work.traced.functions.total() > 0 {
            self.add_functions(PathKind::Unknown, &work.traced, "on the host");
        } else if !work.has_states {
            for (label, time_ns) in context.by_innermost_label(&work.scopes).ranked() {
                let name = &context.trace.labels[label].name;
                self.add(PathKind::Unknown, name, time_ns, "on the host").subject =
                    Some(Subject::Span(label));
            }
        }
        let includes_kernel =
            context.trace.run.sampling.as_ref().is_none_or(|it| it.includes_kernel);
        let name = if includes_kernel { "not sampled" } else { "in the OS or not sampled" };
        self.add(PathKind::Running, name, work.on_cpu_ns.saturating_sub(sampled_ns), "on a CPU");
    }

    fn add_functions(&mut self, kind: PathKind, code: &ByCode, doing: &str) {
        let context = self.context;
        let stacks = code.chief_stacks(context);
        for (function, time_ns) in code.functions.ranked() {
            let part = self.add(kind, &context.trace.functions[function].name, time_ns, doing);
            part.place = Place::new(context, stacks.get(&function).copied(), None);
            part.subject = Some(Subject::Code(function));
        }
    }
}
