//! Says what held a host up, and picks the cure that fits.

use std::{cmp::Reverse, num::Saturating};

use crosscut_trace::{Id, Label, StackId};
use itertools::Itertools;

use super::Habits;
use crate::{
    Cause, Place, Reason, blocked, calls,
    context::Context,
    host_time::HostTime,
    tally::{Sums, sum},
    tree,
    units::time,
};

/// What the names of PyTorch's loaders, and of the spans and files around them, contain.
const DATA_LOADER: [&str; 2] = ["DataLoader", "utils/data/dataloader.py"];
const MOST_NAMED: usize = 3;

const FOR_CODE: &str =
    "Speed that host work up, move it to the device, or enqueue the next batch before doing it.";
const FOR_SLEEP: &str = "Shorten that sleep or do without it, or enqueue the next batch before it.";
const FOR_IO: &str = "Read ahead on another thread, or enqueue the next batch before that I/O.";
const FOR_LOCK: &str =
    "Find what holds that lock or thread up, or enqueue the next batch before waiting for it.";
const FOR_PREEMPTION: &str =
    "Give that thread a CPU of its own: stop other programs, or start fewer threads.";
const FOR_CALLS: &str =
    "Take that call out of the loop: create buffers and other objects once, and use them again.";
const FOR_LOADER: &str = "Load data ahead of the device: give the data loader more workers and pinned memory, or \
                          prepare the data beforehand.";

pub(super) struct Verdict {
    /// The end of the finding's sentence.
    pub(super) text: String,
    /// The place that is most to blame.
    pub(super) place: Place,
    pub(super) cure: &'static str,
}

/// One thing that the host spent time on.
struct Culprit {
    time_ns: u64,
    /// What follows that time in the sentence.
    text: String,
    place: Place,
    cure: &'static str,
}

/// `cost_ns` is the part of `host` that the finding charges.
pub(super) fn verdict(
    context: &Context,
    habits: &Habits,
    host: &HostTime,
    cost_ns: u64,
) -> Verdict {
    let trace = context.trace;
    let mut culprits = in_code(context, host, cost_ns);
    culprits.extend(
        off_cpu(context, host)
            .chain(in_calls(context, habits, host))
            .filter(|it| it.time_ns >= cost_ns / 10),
    );
    culprits.sort_by_key(|culprit| Reverse(culprit.time_ns));
    culprits.truncate(MOST_NAMED);

    let span = innermost_span_with(context, host, cost_ns / 2)
        .map(|label| trace.labels[label].name.clone());
    let under = Place { span: span.clone(), ..Place::default() };
    let named = culprits.iter().map(|it| format!("{}{}", time(it.time_ns), it.text)).join(", ");
    let mut text = if named.is_empty() { under.to_string() } else { format!("{under}: {named}") };
    let mut cure = culprits.first().map_or(FOR_CODE, |culprit| culprit.cure);
    if let Some(loader_ns) = Some(in_data_loader_ns(context, host)).filter(|&ns| ns >= cost_ns / 3)
    {
        text += &format!(". The data loader took {} of that", time(loader_ns.min(cost_ns)));
        cure = FOR_LOADER;
    }
    let place = culprits.into_iter().map(|it| it.place).find(|place| place.function.is_some());
    Verdict { text, place: Place { span, caller: None, ..place.unwrap_or_default() }, cure }
}

/// The functions that have a tenth of the time in code, or else all of them together.
fn in_code(context: &Context, host: &HostTime, cost_ns: u64) -> Vec<Culprit> {
    let code = host.code();
    let code_ns = host.running.as_ref().map_or(code.functions.total(), |it| it.code_ns);
    let stacks = code.chief_stacks(context);
    let culprit = |(function, time_ns)| {
        let place = match stacks.get(&function) {
            Some(&stack) => Place::new(context, Some(stack), None),
            None => Place {
                function: Some(context.trace.functions[function].name.clone()),
                ..Place::default()
            },
        };
        Culprit { time_ns, text: place.to_string(), place, cure: FOR_CODE }
    };
    let ranked = code.functions.ranked();
    let notable =
        ranked.iter().copied().take_while(|&(_, ns)| ns >= (code_ns / 10).max(cost_ns / 50));
    let mut culprits: Vec<_> = notable.map(culprit).collect();
    if let (None, Some(&leader)) =
        (culprits.first(), ranked.first().filter(|_| code_ns >= cost_ns / 20))
    {
        let leader = culprit(leader).place.code().unwrap_or_default();
        let text = format!(" in many functions, led by {leader}");
        culprits.push(Culprit { time_ns: code_ns, text, place: Place::default(), cure: FOR_CODE });
    }
    culprits
}

fn off_cpu(context: &Context, host: &HostTime) -> impl Iterator<Item = Culprit> {
    let blocked = blocked::by_place(context, host.blocked.iter()).into_iter().map(|row| {
        let cure = match row.reason {
            Reason::Sleep => FOR_SLEEP,
            Reason::Io => FOR_IO,
            Reason::Lock | Reason::Child => FOR_LOCK,
            _ => FOR_CODE,
        };
        let place = Place { span: None, caller: None, ..row.place.clone() };
        Culprit { time_ns: row.time_ns, text: format!(" {}{place}", row.describe()), place, cure }
    });
    let placeless = |time_ns, text: &str, cure| Culprit {
        time_ns,
        text: format!(" {text}"),
        place: Place::default(),
        cure,
    };
    let preempted = placeless(host.preempted_ns, "preempted by other threads", FOR_PREEMPTION);

    let known_ns = host.blocked.total() + host.preempted_ns;
    let rest = host.running.as_ref().map(|running| {
        let rest_ns = host.own_ns - known_ns - running.total_ns();
        let in_kernel = context.trace.run.sampling.as_ref().is_some_and(|it| it.includes_kernel);
        let was_running = host.on_cpu_ns.saturating_sub(running.total_ns()) > rest_ns / 2;
        placeless(
            rest_ns,
            if was_running { "in the OS" } else { Cause::OffCpu.describe(in_kernel) },
            FOR_CODE,
        )
    });
    blocked.chain([preempted]).chain(rest)
}

fn in_calls(context: &Context, habits: &Habits, host: &HostTime) -> impl Iterator<Item = Culprit> {
    calls::by_place(context, habits.among(context, host)).into_iter().map(|call| {
        let place = Place { span: None, caller: None, ..call.place };
        Culprit {
            time_ns: call.time_ns,
            text: format!(" in {}{place}", call.name),
            place,
            cure: FOR_CALLS,
        }
    })
}

/// The time under a data loader's span or, where more is found so, blocked beneath its code.
fn in_data_loader_ns(context: &Context, host: &HostTime) -> u64 {
    let trace = context.trace;
    let is_loader = |name: &str| DATA_LOADER.iter().any(|part| name.contains(part));
    let has_span = |scope: StackId| {
        trace.scopes.frames(scope).any(|&label| is_loader(&trace.labels[label].name))
    };
    let has_frame = |stack: Option<StackId>| {
        let mut files = trace
            .stacks
            .frames(stack)
            .filter_map(|at| trace.functions[at.function].file.as_deref());
        files.any(is_loader)
    };
    let in_span_ns =
        sum(host.scopes.iter().filter(|&(scope, _)| has_span(scope)).map(|(_, ns)| ns));
    let blocked_ns =
        sum(host.blocked.iter().filter(|&((stack, _), _)| has_frame(stack)).map(|(_, ns)| ns));
    in_span_ns.max(blocked_ns)
}

/// Of the spans that were open for `least_ns` of some time, the one that was open least. A data
/// loader's span is seldom innermost, since the operators that it calls are spans too.
fn innermost_span_with(context: &Context, host: &HostTime, least_ns: u64) -> Option<Id<Label>> {
    let scopes = &context.trace.scopes;
    let mut beneath: Vec<_> =
        scopes.iter().map(|(id, ..)| Saturating(host.scopes.get(id))).collect();
    tree::accumulate(scopes, &mut beneath);
    let key = |&label: &_| context.canonical.label(label);
    let outermost = tree::outermost(scopes, context.trace.labels.len(), |it| key(it).index());
    let counted =
        || scopes.iter().filter(|(id, ..)| outermost[id.index()] && beneath[id.index()].0 > 0);
    let labels: Sums<_> =
        counted().map(|(id, _, label)| (key(label), beneath[id.index()].0)).collect();

    // A scope comes after its parent, which settles a tie for the inner one.
    let candidates =
        counted().map(|(id, _, label)| (labels.get(key(label)), Reverse(id), key(label)));
    candidates.filter(|&(open_ns, ..)| open_ns >= least_ns).min().map(|(.., label)| label)
}
