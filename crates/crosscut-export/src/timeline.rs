//! Every event of a trace as a slice of time on a track.

mod merge;

use crosscut_frames::Category;
use crosscut_trace::{
    Command, Detail, EventId, Id, Label, Layer, Outcome, Process, Queue, Site, StackId, Thread,
    Trace,
};

pub(crate) use self::merge::Merger;
use crate::frames::FrameKey;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Track {
    Thread(Id<Thread>),
    Queue(Id<Queue>),
    /// Imported layers, which have totals but no start times.
    Layers,
}

impl Track {
    pub(crate) fn process(self, trace: &Trace) -> Option<Id<Process>> {
        match self {
            Self::Thread(id) => Some(trace.threads[id].process),
            Self::Queue(id) => Some(trace.queues[id].process),
            Self::Layers => None,
        }
    }

    pub(crate) fn name(self, trace: &Trace) -> String {
        match self {
            Self::Thread(id) => trace.threads[id].name.clone(),
            Self::Queue(id) => {
                format!(
                    "Queue {} on {}",
                    id.index() + 1,
                    trace.devices[trace.queues[id].device].name
                )
            }
            Self::Layers => "Layers (a layout of totals, not a timeline)".into(),
        }
    }
}

/// A process's name, after its rank if it has one.
pub(crate) fn process_name(trace: &Trace, process: Option<Id<Process>>) -> String {
    match process.map(|id| &trace.processes[id]) {
        Some(Process { rank: Some(rank), name, .. }) => format!("rank {rank}: {name}"),
        Some(process) => process.name.clone(),
        None => "Network".into(),
    }
}

/// What a slice shows. Slices of one subject can be merged without moving time between stacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Subject {
    /// A command from START to END.
    Run(Id<Site>),
    /// The enqueue call of a command that has no times.
    Untimed(Id<Site>),
    /// The enqueue call of a command that failed.
    Failed(Id<Site>),
    Call(Id<Site>),
    Span(Id<Thread>, StackId),
    Mark(Id<Thread>, Id<Label>),
    Layer(Id<Layer>),
}

impl Subject {
    pub(crate) fn track(self, trace: &Trace) -> Track {
        match self {
            Self::Run(site) | Self::Untimed(site) | Self::Failed(site) => {
                let site = &trace.sites[site];
                site.queue.map_or(Track::Thread(site.thread), Track::Queue)
            }
            Self::Call(site) => Track::Thread(trace.sites[site].thread),
            Self::Span(thread, _) | Self::Mark(thread, _) => Track::Thread(thread),
            Self::Layer(_) => Track::Layers,
        }
    }

    pub(crate) fn site(self) -> Option<Id<Site>> {
        match self {
            Self::Run(site) | Self::Untimed(site) | Self::Failed(site) | Self::Call(site) => {
                Some(site)
            }
            Self::Span(..) | Self::Mark(..) | Self::Layer(_) => None,
        }
    }

    pub(crate) fn label(self, trace: &Trace) -> (&str, &'static Category) {
        let frame = match self {
            Self::Run(site) | Self::Untimed(site) | Self::Failed(site) | Self::Call(site) => {
                FrameKey::Operation(trace.sites[site].operation)
            }
            Self::Span(_, scope) => FrameKey::Span(*trace.scopes.frame(scope)),
            Self::Mark(_, label) => FrameKey::Span(label),
            Self::Layer(layer) => FrameKey::Layer(layer),
        };
        (frame.name(trace), frame.category(trace))
    }
}

/// One event, or several neighbours merged.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slice {
    pub(crate) subject: Subject,
    pub(crate) start_ns: u64,
    pub(crate) end_ns: u64,
    /// How many events it stands for, and the sum of their lengths.
    pub(crate) count: u64,
    pub(crate) total_ns: u64,
    pub(crate) unfinished: bool,
    pub(crate) detail: Option<Id<Detail>>,
    /// The command, if it is a single one.
    pub(crate) command: Option<Command>,
    /// What its commands know it by, if it is a single call.
    pub(crate) call_id: Option<EventId>,
}

impl Slice {
    pub(crate) fn new(
        subject: Subject,
        start_ns: u64,
        end_ns: u64,
        detail: Option<Id<Detail>>,
    ) -> Self {
        let total_ns = end_ns.saturating_sub(start_ns);
        Self {
            subject,
            start_ns,
            end_ns,
            count: 1,
            total_ns,
            unfinished: false,
            detail,
            command: None,
            call_id: None,
        }
    }

    /// What else there is to say about it, as names with values.
    pub(crate) fn notes<'a>(&self, trace: &'a Trace) -> Vec<(&'a str, String)> {
        let mut notes = Vec::new();
        let mut note =
            |name, value: Option<&str>| notes.extend(value.map(|v| (name, v.to_owned())));
        match self.subject {
            Subject::Untimed(_) => note("outcome", Some("untimed; this is its enqueue call")),
            Subject::Failed(_) => note("outcome", Some("failed; this is its enqueue call")),
            Subject::Span(_, scope) => {
                let label = &trace.labels[*trace.scopes.frame(scope)];
                note("domain", label.domain.as_deref());
                note("category", label.category.as_deref());
                note("outcome", self.unfinished.then_some("unfinished"));
            }
            Subject::Layer(layer) => {
                note("type", trace.layers[layer].kind.as_deref());
                note("precision", trace.layers[layer].precision.as_deref());
            }
            _ => {}
        }
        if let Some(detail) = self.detail.map(|id| &trace.details[id]) {
            notes.extend(detail.bytes.map(|bytes| ("bytes", bytes.to_string())));
            notes.extend(detail.fields.iter().map(|(name, value)| (name.as_str(), value.clone())));
        }
        notes
    }
}

pub(crate) fn timed_layers(trace: &Trace) -> impl Iterator<Item = (Id<Layer>, &Layer, u64)> {
    trace.layers.iter().filter_map(|(id, layer)| Some((id, layer, layer.total_ns?)))
}

/// Every event but samples and readings. Layers are laid end to end, each as long as its total.
pub(crate) fn slices(trace: &Trace) -> impl Iterator<Item = Slice> {
    let events = &trace.events;
    let commands = events.commands.iter().map(|command| {
        let (subject, start_ns, end_ns) = match command.outcome {
            Outcome::Timed(at) => (Subject::Run(command.site), at.start_ns, at.end_ns),
            Outcome::Failed => {
                (Subject::Failed(command.site), command.enqueue_ns, command.return_ns)
            }
            _ => (Subject::Untimed(command.site), command.enqueue_ns, command.return_ns),
        };
        Slice { command: Some(command), ..Slice::new(subject, start_ns, end_ns, command.detail) }
    });
    let calls = events.calls.iter().map(|call| Slice {
        call_id: call.id,
        ..Slice::new(Subject::Call(call.site), call.start_ns, call.end_ns, call.detail)
    });
    let spans = events.spans.iter().map(|span| Slice {
        unfinished: span.unfinished,
        ..Slice::new(
            Subject::Span(span.thread, span.scope),
            span.start_ns,
            span.end_ns,
            span.detail,
        )
    });
    let marks = events.marks.iter().map(|mark| {
        Slice::new(Subject::Mark(mark.thread, mark.label), mark.time_ns, mark.time_ns, mark.detail)
    });
    let layers = timed_layers(trace).scan(0u64, |now_ns, (id, layer, total_ns)| {
        let start_ns = std::mem::replace(now_ns, now_ns.saturating_add(total_ns));
        let count = layer.iterations.unwrap_or(1);
        Some(Slice { count, ..Slice::new(Subject::Layer(id), start_ns, *now_ns, layer.detail) })
    });
    spans.chain(calls).chain(marks).chain(commands).chain(layers)
}
