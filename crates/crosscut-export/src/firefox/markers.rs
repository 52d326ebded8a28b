//! The markers of one track, and the schemas by which the viewer shows them.

use crosscut_frames::Category;
use crosscut_trace::{Activity, Outcome, StackId, Stages, ThreadState, Trace};
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::{frames::Strings, milliseconds};
use crate::{
    categories,
    timeline::{Slice, Subject},
};

const INSTANT: u8 = 0;
const INTERVAL: u8 = 1;
/// The type of the markers for time off the CPU.
const THREAD_STATE: &str = "ThreadState";

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Markers {
    length: usize,
    name: Vec<usize>,
    category: Vec<u8>,
    phase: Vec<u8>,
    start_time: Vec<f64>,
    end_time: Vec<Option<f64>>,
    data: Vec<Data>,
}

#[derive(Default, Serialize)]
struct Data {
    r#type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    queued: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    submitted: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<usize>,
}

#[derive(Serialize)]
struct Cause {
    #[serde(skip)]
    shared: StackId,
    stack: usize,
}

pub(super) fn schemas(trace: &Trace) -> Vec<Value> {
    let schema = |name, in_overview| {
        let display = ["marker-chart", "marker-table", "timeline-overview"];
        let text = |key, label| json!({"key": key, "label": label, "format": "unique-string", "searchable": true});
        let duration = |key, label| json!({"key": key, "label": label, "format": "duration"});
        json!({
            "name": name,
            "display": display[..if in_overview { 3 } else { 2 }],
            "chartLabel": if name == "Stage" { "{marker.data.command}" } else { "{marker.name}" },
            "tableLabel": "{marker.data.command}{marker.data.notes}",
            "fields": [
                text("command", "Command"),
                duration("queued", "Queued"),
                duration("submitted", "Submitted"),
                {"key": "count", "label": "Stands for", "format": "integer"},
                duration("total", "Their total time"),
                text("notes", "Details"),
            ],
        })
    };
    let types =
        [("Command", true), ("Stage", false), ("Call", true), ("Span", false), ("Mark", true)];
    let has_states = trace.events.thread_states.iter().any(|it| it.activity != Activity::Unknown);
    let types = types.into_iter().chain(has_states.then_some((THREAD_STATE, true)));
    types.map(|(name, in_overview)| schema(name, in_overview)).collect()
}

impl Markers {
    fn push(
        &mut self,
        name: usize,
        category: &Category,
        (start, end): (u64, Option<u64>),
        data: Data,
    ) {
        self.length += 1;
        self.name.push(name);
        self.category.push(categories::index(category));
        self.phase.push(if end.is_some() { INTERVAL } else { INSTANT });
        self.start_time.push(milliseconds(start));
        self.end_time.push(end.map(milliseconds));
        self.data.push(data);
    }

    pub(super) fn add<'a>(
        &mut self,
        trace: &'a Trace,
        strings: &mut Strings<'a>,
        slice: &Slice,
        stack: Option<StackId>,
        with_stages: bool,
    ) {
        let (name, category) = slice.subject.label(trace);
        let name = strings.index(name);
        let (r#type, has_length) = match slice.subject {
            Subject::Run(_) | Subject::Layer(_) => ("Command", true),
            Subject::Untimed(_) | Subject::Failed(_) => ("Command", false),
            Subject::Call(_) => ("Call", true),
            Subject::Span(..) => ("Span", true),
            Subject::Mark(..) => ("Mark", false),
        };
        let stages = match slice.command.map(|command| command.outcome) {
            Some(Outcome::Timed(Stages { queued_ns, submit_ns, start_ns, .. })) => {
                [queued_ns.zip(submit_ns), submit_ns.zip(Some(start_ns))]
            }
            _ => [None, None],
        };
        for (stage, times) in ["Queued", "Submitted"].into_iter().zip(stages) {
            if let Some((from_ns, to_ns)) = times.filter(|_| with_stages) {
                let data = Data { r#type: "Stage", command: Some(name), ..Data::default() };
                self.push(strings.index(stage), &categories::OTHER, (from_ns, Some(to_ns)), data);
            }
        }
        let [queued, submitted] =
            stages.map(|at| at.map(|(from, to)| milliseconds(to.saturating_sub(from))));
        let notes =
            slice.notes(trace).iter().map(|(name, value)| format!("{name}: {value}")).join(", ");
        let merged = slice.count > 1;
        let data = Data {
            r#type,
            cause: stack.map(|shared| Cause { shared, stack: 0 }),
            command: None,
            queued,
            submitted,
            count: merged.then_some(slice.count),
            total: (merged && has_length).then(|| milliseconds(slice.total_ns)),
            notes: (!notes.is_empty()).then(|| strings.index(notes)),
        };
        self.push(name, category, (slice.start_ns, has_length.then_some(slice.end_ns)), data);
    }

    /// Adds a time in which a thread was blocked or preempted, named after the call that it was in.
    pub(super) fn add_state<'a>(
        &mut self,
        trace: &'a Trace,
        strings: &mut Strings<'a>,
        state: &ThreadState,
    ) {
        let call =
            state.stack.map(|stack| &trace.functions[trace.stacks.frame(stack).function].name);
        let (name, category) = match (state.activity, call) {
            (Activity::Preempted, _) => ("Preempted".into(), &categories::OTHER),
            (_, Some(call)) => (format!("Blocked in {call}"), &categories::SYSTEM),
            (_, None) => ("Blocked".into(), &categories::SYSTEM),
        };
        let waker = state.woken_by.map(|id| &trace.threads[id]);
        let waker = waker.map(|thread| format!("woken by {} ({})", thread.name, thread.tid));
        let notes =
            waker.or_else(|| state.approximate.then(|| "somewhere between two polls".into()));
        let data = Data {
            r#type: THREAD_STATE,
            cause: state.stack.map(|shared| Cause { shared, stack: 0 }),
            notes: notes.map(|notes| strings.index(notes)),
            ..Data::default()
        };
        self.push(strings.index(name), category, (state.start_ns, Some(state.end_ns)), data);
    }

    /// Turns each shared stack into a position in the track's own table.
    pub(super) fn resolve_stacks(&mut self, mut index: impl FnMut(StackId) -> usize) {
        for cause in self.data.iter_mut().filter_map(|data| data.cause.as_mut()) {
            cause.stack = index(cause.shared);
        }
    }
}
