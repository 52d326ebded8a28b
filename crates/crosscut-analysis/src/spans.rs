//! Totals by span.
//!
//! Host time comes from the spans themselves. Device time comes from the scope of each site, and is
//! added up the tree of scopes. In both, a span inside another of its name counts once.

use std::{cmp::Reverse, collections::BTreeMap};

use crosscut_trace::{Id, Source, Span};
use foldhash::HashMap;
use serde::Serialize;

use crate::{
    Distribution, Spread,
    context::Context,
    durations::Durations,
    intervals::{Collector, ThreadTimes},
    layers,
    self_time::{SelfTime, Stretch},
    tally::{Sums, Work, add, add_measured},
    tree,
};

/// All spans of one name and domain, or all imported layers of one name.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SpanRow {
    /// Its own text.
    pub name: String,
    /// Its NVTX domain.
    pub domain: Option<String>,
    /// How many times it began; for a layer, the iterations.
    pub count: Option<u64>,
    /// How many were never closed.
    pub unfinished: u64,
    /// How many commands were enqueued beneath it.
    pub commands: Option<u64>,
    /// The host's time in it. Recursion counts once.
    pub total_ns: Option<u64>,
    /// The time in which it was the innermost span.
    pub self_ns: Option<u64>,
    /// The device time of everything enqueued beneath it.
    pub device_ns: Option<u64>,
    /// How much each counter grew in it.
    pub counters: BTreeMap<String, Option<u64>>,
    /// How the host's time varies between its instances, unless they are asynchronous. A layer has
    /// only the median of its device time.
    #[serde(flatten)]
    pub distribution: Distribution,
    /// How `total_ns` varies between ranks.
    pub across_ranks: Option<Spread>,
    /// A layer's type, such as `CaskConvolution`, if all layers of its name agree.
    pub layer_type: Option<String>,
    /// The precision that a layer computes in, if all layers of its name agree.
    pub precision: Option<String>,
    /// Whether some instances lack a counter that others have.
    #[serde(skip)]
    pub(crate) partly_counted: bool,
    #[serde(skip)]
    pub(crate) device_variance: f64,
}

#[derive(Clone, Default)]
struct Group<'a> {
    durations: Durations,
    resumed: bool,
    unfinished: u64,
    total_ns: u64,
    self_ns: u64,
    by_rank: Sums<usize>,
    work: Work,
    /// The instances that are not recursive, and for each counter how many of them read it.
    outer: u64,
    counters: BTreeMap<&'a str, (u64, Option<u64>)>,
}

impl<'a> Group<'a> {
    fn add(&mut self, context: &Context<'a>, span: &Span, recursive: bool) {
        let length_ns = span.end_ns.saturating_sub(span.start_ns);
        self.resumed |= span.resumed;
        if !span.resumed {
            self.durations.push(length_ns);
        }
        self.unfinished += u64::from(span.unfinished);
        if recursive {
            return;
        }
        self.outer += 1;
        add(&mut self.total_ns, length_ns);
        context.ranks.charge(&mut self.by_rank, span.thread, length_ns);
        for &(counter, growth) in &span.counters {
            let name = &context.trace.counters[counter].name;
            let (readers, total) = self.counters.entry(name).or_default();
            *readers += 1;
            add_measured(total, Some(growth));
        }
    }
}

pub(crate) fn spans<S: Source>(source: &S, context: &Context) -> Result<Vec<SpanRow>, S::Error> {
    let trace = context.trace;
    // Without launches, a span that seems to have enqueued nothing may have enqueued anything.
    let has_launches = trace.run.capabilities().host_calls;
    let timed = context.timing_worked() && has_launches;
    let asked = trace.counters.rows().iter().filter(|counter| counter.in_spans);
    let unread: BTreeMap<_, _> = asked.map(|counter| (counter.name.clone(), None)).collect();
    let row = |(index, group): (usize, Group)| {
        let label = &trace.labels[Id::at(index)];
        let mut counters = unread.clone();
        counters.extend(group.counters.iter().map(|(&name, &(_, total))| (name.into(), total)));
        SpanRow {
            name: label.name.clone(),
            domain: label.domain.clone(),
            count: Some(group.durations.count()),
            unfinished: group.unfinished,
            commands: Some(group.work.count).filter(|&count| count > 0 || has_launches),
            total_ns: Some(group.total_ns),
            self_ns: Some(group.self_ns),
            device_ns: group.work.device_ns(timed),
            counters,
            across_ranks: context.ranks.spread(&group.by_rank),
            layer_type: None,
            precision: None,
            partly_counted: group.counters.values().any(|&(readers, _)| readers < group.outer),
            device_variance: group.work.variance,
            distribution: if group.resumed {
                Distribution::default()
            } else {
                Distribution::of(group.durations)
            },
        }
    };
    let groups = group(source, context)?.into_iter().enumerate();
    let mut rows: Vec<_> =
        groups.filter(|(_, group)| group.outer + group.work.count > 0).map(row).collect();
    rows.extend(layers::as_spans(trace));
    rows.sort_by_key(|row| Reverse(row.total_ns.max(row.device_ns)));
    Ok(rows)
}

fn group<'a, S: Source>(source: &S, context: &Context<'a>) -> Result<Vec<Group<'a>>, S::Error> {
    let (trace, scopes) = (context.trace, &context.trace.scopes);
    let key = |&label: &_| context.canonical.label(label).index();
    let mut groups = vec![Group::default(); trace.labels.len()];

    let mut open_until = HashMap::default();
    let mut self_time = SelfTime::new(trace);
    let add_stretch = |groups: &mut [Group], Stretch { scope, interval: (start, end), .. }| {
        add(&mut groups[key(scopes.frame(scope))].self_ns, end - start);
    };
    source.for_each(|span: Span| {
        let key = key(scopes.frame(span.scope));
        let until_ns = open_until.entry((span.thread, key)).or_insert(0);
        let is_recursive = span.start_ns < *until_ns && span.end_ns <= *until_ns;
        *until_ns = span.end_ns.max(*until_ns);
        groups[key].add(context, &span, is_recursive);
        self_time.add(&span, |stretch| add_stretch(&mut groups, stretch));
    })?;
    self_time.finish(|stretch| add_stretch(&mut groups, stretch));

    let mut work = vec![Work::default(); scopes.len()];
    for (site, totals) in context.sites() {
        if let Some(scope) = site.scope {
            work[scope.index()] += totals.work;
        }
    }
    tree::accumulate(scopes, &mut work);
    let outermost = tree::outermost(scopes, groups.len(), key);
    for (scope, _, label) in scopes.iter().filter(|(scope, ..)| outermost[scope.index()]) {
        groups[key(label)].work += work[scope.index()];
    }
    Ok(groups)
}

/// When any of the spans that are `wanted` was open, on each thread that has one.
pub(crate) fn open_times<S: Source>(
    source: &S,
    wanted: impl Fn(&Span) -> bool,
) -> Result<ThreadTimes, S::Error> {
    let mut threads = BTreeMap::<_, Collector>::new();
    source.for_each(|span: Span| {
        if wanted(&span) {
            threads.entry(span.thread).or_default().push((span.start_ns, span.end_ns));
        }
    })?;
    Ok(threads.into_iter().map(|(thread, times)| (thread, times.finish())).collect())
}
