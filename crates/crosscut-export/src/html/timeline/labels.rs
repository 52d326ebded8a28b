//! The words and the colour of each bar.

use crosscut_analysis::{OwnCode, StepKind, names};
use crosscut_trace::{Detail, Function, FunctionKind, Id, Location, Site, StackId, Trace};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use super::{events::Topic, track_id, track_of_step};
use crate::{
    frames::FrameKey,
    html::{bounded, colour::Colour, short_name},
    timeline::{Slice, Subject},
};

#[derive(Serialize)]
pub(super) struct Label {
    name: String,
    /// What a bar has room for, if the name is long.
    #[serde(skip_serializing_if = "Option::is_none")]
    short: Option<String>,
    colour: Colour,
    /// Where it is from, and its parameters.
    note: String,
    /// For a step of the critical path, the track that it is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    track: Option<String>,
}

impl Label {
    fn new(name: &str, colour: Colour, notes: impl IntoIterator<Item = String>) -> Self {
        let short = short_name(name, colour);
        let note = notes.into_iter().filter(|note| !note.is_empty()).join("; ");
        Self { name: bounded(name), short, colour, note: bounded(&note), track: None }
    }
}

/// Numbers the labels that are in use.
pub(super) struct Labels<'a> {
    trace: &'a Trace,
    own_code: OwnCode<'a>,
    used: IndexSet<(Topic, Option<Id<Detail>>), RandomState>,
}

impl<'a> Labels<'a> {
    pub(super) fn new(trace: &'a Trace) -> Self {
        Self { trace, own_code: OwnCode::of(trace), used: IndexSet::default() }
    }

    pub(super) fn index(&mut self, topic: Topic, detail: Option<Id<Detail>>) -> usize {
        self.used.insert_full((topic, detail)).0
    }

    pub(super) fn finish(self) -> Vec<Label> {
        self.used.iter().map(|&(topic, detail)| self.label(topic, detail)).collect()
    }

    fn label(&self, topic: Topic, detail: Option<Id<Detail>>) -> Label {
        match topic {
            Topic::Event(subject) => self.event(subject, detail),
            Topic::Enqueue(site) => {
                let name = format!("enqueue {}", self.operation(site));
                Label::new(&name, Colour::Driver, [self.origin("called", site)])
            }
            Topic::Sampled(None) => Label::new("[no stack]", Colour::Other, ["sampled".into()]),
            Topic::Sampled(Some(function)) => {
                self.code(function, "sampled, with the libraries that it calls")
            }
            Topic::Traced(function) => {
                self.code(function, "traced, with the libraries that it calls")
            }
            Topic::Blocked(stack) => self.blocked(stack),
            Topic::Preempted => {
                Label::new("preempted", Colour::Preempted, ["waiting for a CPU".into()])
            }
            Topic::Path(step) => {
                let track = track_of_step(self.trace, step).map(track_id);
                Label { track, ..self.step(step) }
            }
        }
    }

    fn event(&self, subject: Subject, detail: Option<Id<Detail>>) -> Label {
        let trace = self.trace;
        let (name, category) = subject.label(trace);
        let (colour, origin) = match subject {
            Subject::Call(site) => {
                let class = trace.operations[trace.sites[site].operation].class;
                (Colour::of_call(class), Some(self.origin("called", site)))
            }
            Subject::Run(site) => (Colour::of_frame(category), Some(self.origin("enqueued", site))),
            Subject::Untimed(site) | Subject::Failed(site) => {
                (Colour::Other, Some(self.origin("enqueued", site)))
            }
            _ => (Colour::of_frame(category), None),
        };
        let parameters = Slice::new(subject, 0, 0, detail).notes(trace).into_iter();
        let parameters = parameters.map(|(name, value)| format!("{name}: {value}"));
        Label::new(name, colour, origin.into_iter().chain(parameters))
    }

    fn code(&self, id: Id<Function>, how: &str) -> Label {
        let function = &self.trace.functions[id];
        let place = function.file.as_ref().map(|file| names::file_line(file, function.first_line));
        let category = FrameKey::Code(Location::new(id)).category(self.trace);
        let notes = [place.unwrap_or_else(|| function.module.clone()), how.into()];
        Label::new(&function.name, Colour::of_frame(category), notes)
    }

    fn blocked(&self, stack: Option<StackId>) -> Label {
        let trace = self.trace;
        let innermost = stack.map(|stack| &trace.functions[trace.stacks.frame(stack).function]);
        let name = match innermost.filter(|function| function.kind == FunctionKind::SystemCall) {
            Some(call) => format!("blocked in {}", call.name.trim_start_matches("sys_")),
            None => "blocked".into(),
        };
        Label::new(&name, Colour::Waiting, self.place(stack))
    }

    fn step(&self, step: StepKind) -> Label {
        let (name, doing) = match step {
            StepKind::Thread(thread) => {
                let thread = &self.trace.threads[thread];
                (format!("{} {}", thread.name, thread.tid), "this thread's own work")
            }
            StepKind::Command(site) => (self.operation(site).into(), "on the device"),
            StepKind::Build(site) => {
                (format!("building {}", self.operation(site)), "at its first launch")
            }
            StepKind::Launch(site) => {
                (format!("starting {}", self.operation(site)), "the launch's latency")
            }
            StepKind::WakeUp(Some(site)) => {
                (format!("returning from {}", self.operation(site)), "the wait's latency")
            }
            StepKind::WakeUp(None) => ("waking up".into(), "the wait's latency"),
            _ => ("unknown".into(), "not seen in the trace"),
        };
        Label::new(&name, Colour::Path, [format!("on the critical path: {doing}")])
    }

    fn operation(&self, site: Id<Site>) -> &'a str {
        self.trace.operations[self.trace.sites[site].operation].name()
    }

    /// Such as `enqueued in step (solver.c:41) under span "solve"`, or nothing.
    fn origin(&self, verb: &str, site: Id<Site>) -> String {
        let trace = self.trace;
        let Site { stack, scope, .. } = trace.sites[site];
        let span = scope.map(|scope| &trace.labels[*trace.scopes.frame(scope)].name);
        let span = span.map(|name| format!("under span \"{name}\""));
        match self.place(stack).into_iter().chain(span).join(" ") {
            place if place.is_empty() => place,
            place => format!("{verb} {place}"),
        }
    }

    /// Such as `in step (solver.c:41)`.
    fn place(&self, stack: Option<StackId>) -> Option<String> {
        let frame = self.own_code.frame(stack)?;
        let function = &self.trace.functions[frame.function];
        let name = names::short(&function.name);
        Some(match &function.file {
            Some(file) => format!("in {name} ({})", names::file_line(file, frame.line)),
            None => format!("in {name}"),
        })
    }
}
