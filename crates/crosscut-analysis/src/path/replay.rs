//! Plays a run again with some of its durations changed.
//!
//! Each node happens as soon as its edges allow. The order of everything stays as it was, and so does
//! every duration that the scenario does not name. So a replay cannot know that kernels which no
//! longer overlap would run faster, or that a loop which polls would make fewer rounds.

use std::collections::BTreeMap;

use crosscut_trace::{Id, Site, Thread};

use super::{
    ends::End,
    graph::{Graph, Kind, Node, NodeId, OnThread},
    link::Linker,
};
use crate::{
    context::Context,
    intervals::{Cursor, Interval, Intervals, Iter, ThreadTimes},
    thread_calls::CallKind,
};

/// A change to a run. A *scale* multiplies a duration, so 0 removes it and 0.5 halves it.
#[derive(Default)]
pub(crate) struct Scenario {
    /// For each site; empty if none changes.
    sites: Vec<SiteScale>,
    /// For each thread, the times in which its own work is scaled. They do not overlap.
    work: BTreeMap<Id<Thread>, Vec<(Intervals, f64)>>,
    /// The kinds of call that take no time. Their times can be too many to copy.
    removed_calls: Vec<CallKind>,
}

/// How the events of one site change.
#[derive(Clone, Copy)]
pub(crate) struct SiteScale {
    /// Its commands' time on the device.
    pub(crate) run: f64,
    /// Their delay in starting, or its waits' delay in ending.
    pub(crate) latency: f64,
    /// The building of its kernel at a first launch.
    pub(crate) build: f64,
    /// Whether its calls no longer wait.
    pub(crate) skips_wait: bool,
}

impl SiteScale {
    const UNCHANGED: Self = Self { run: 1.0, latency: 1.0, build: 1.0, skips_wait: false };
}

/// The wall time that a scenario saves. It is negative if the run gets longer.
#[derive(Clone, Copy)]
pub(crate) struct Saving {
    /// Of the whole job, which ends with its slowest rank.
    pub(crate) wall_ns: i64,
    /// The mean over its ranks.
    pub(crate) mean_ns: i64,
}

impl Scenario {
    /// Lets `change` alter each site that is `wanted`.
    pub(crate) fn change_sites(
        &mut self,
        context: &Context,
        wanted: impl Fn(Id<Site>, &Site) -> bool,
        change: impl Fn(&mut SiteScale),
    ) {
        self.sites.resize(context.trace.sites.len(), SiteScale::UNCHANGED);
        for (id, _) in context.trace.sites.iter().filter(|&(id, site)| wanted(id, site)) {
            change(&mut self.sites[id.index()]);
        }
    }

    /// Scales what each thread does in its times, apart from waiting. Scales multiply where times overlap.
    pub(crate) fn scale_work(&mut self, context: &Context, times: ThreadTimes, scale: f64) {
        let mut by_leader = BTreeMap::<_, Vec<Intervals>>::new();
        for (thread, times) in times {
            by_leader.entry(context.handoffs.leader(thread)).or_default().push(times);
        }
        for (leader, sets) in by_leader {
            let mut rest = Intervals::union(&sets).into_owned();
            let work = self.work.entry(leader).or_default();
            for (times, old_scale) in std::mem::take(work) {
                work.push((times.within(&rest), old_scale * scale));
                work.push((times.within(&rest.complement()), old_scale));
                rest = rest.within(&times.complement());
            }
            work.push((rest, scale));
            work.retain(|(times, _)| times.total_ns() > 0);
        }
    }

    pub(crate) fn remove_calls(&mut self, kind: CallKind) {
        self.removed_calls.push(kind);
    }

    #[inline]
    fn of_site(&self, site: Option<Id<Site>>) -> SiteScale {
        site.and_then(|site| self.sites.get(site.index())).copied().unwrap_or(SiteScale::UNCHANGED)
    }
}

pub(super) struct Replay<'a> {
    context: &'a Context<'a>,
    scenario: &'a Scenario,
    /// For each thread, the scaled times that are still ahead.
    work: Vec<Vec<(Cursor<Iter<'a>>, f64)>>,
    /// When each node of the latest slice is over now.
    times_ns: Vec<f64>,
}

impl<'a> Replay<'a> {
    pub(super) fn new(context: &'a Context<'a>, scenario: &'a Scenario) -> Self {
        let mut work: Vec<Vec<_>> = context.trace.threads.iter().map(|_| Vec::new()).collect();
        for (thread, sets) in &scenario.work {
            work[thread.index()].extend(sets.iter().map(|(times, scale)| (times.cursor(), *scale)));
        }
        for (thread, _) in context.trace.threads.iter() {
            let calls = scenario.removed_calls.iter().map(|&kind| context.calls.of(thread, kind));
            work[context.handoffs.leader(thread).index()]
                .extend(calls.map(|it| (it.cursor(), 0.0)));
        }
        Self { context, scenario, work, times_ns: Vec::new() }
    }

    /// Goes on through one slice, after the one before it.
    pub(super) fn through(&mut self, graph: &Graph) {
        self.times_ns = graph.carried.iter().map(|&node| self.time_ns(node)).collect();
        self.times_ns.reserve(graph.nodes.len());
        for node in &graph.nodes[graph.carried.len()..] {
            let time_ns = self.play(graph, node);
            self.times_ns.push(time_ns);
        }
    }

    /// Call this after the last slice.
    pub(super) fn saving(&self, last: &Linker, ends: &[End]) -> Saving {
        let (mut old_ns, mut new_ns, mut saved_ns) = (0.0, 0.0, 0.0);
        for end in ends {
            let nodes = || {
                last.last_on_thread(end.thread)
                    .into_iter()
                    .chain(end.last_runs(self.context.trace, last))
            };
            let rank_old_ns =
                nodes().map(|node| last.graph.node(node).at_ns as f64).fold(0.0, f64::max);
            let rank_new_ns = nodes().map(|node| self.time_ns(node)).fold(0.0, f64::max);
            old_ns = rank_old_ns.max(old_ns);
            new_ns = rank_new_ns.max(new_ns);
            saved_ns += rank_old_ns - rank_new_ns;
        }
        Saving {
            wall_ns: (old_ns - new_ns).round() as i64,
            mean_ns: (saved_ns / ends.len().max(1) as f64).round() as i64,
        }
    }

    #[inline]
    fn time_ns(&self, node: NodeId) -> f64 {
        self.times_ns[node as usize]
    }

    #[inline]
    fn play(&mut self, graph: &Graph, node: &Node) -> f64 {
        match node.kind {
            Kind::Point(on) => self.after_work(graph, on, node.at_ns),
            Kind::Run { site, build_ns, .. } => {
                let scale = self.scenario.of_site(Some(site));
                let start_ns = self.after_edges(graph, node, scale) + build_ns as f64 * scale.build;
                start_ns + (node.at_ns - node.from_ns) as f64 * scale.run
            }
            Kind::Wait { on, site, least_ns } => {
                let scale = self.scenario.of_site(site);
                let start_ns = self.after_work(graph, on, node.from_ns);
                if scale.skips_wait {
                    return start_ns;
                }
                self.after_edges(graph, node, scale).max(start_ns + least_ns as f64 * scale.latency)
            }
        }
    }

    #[inline]
    fn after_edges(&self, graph: &Graph, node: &Node, scale: SiteScale) -> f64 {
        let edges = graph.edges_of(node).iter();
        edges
            .map(|edge| self.time_ns(edge.from) + edge.lag_ns as f64 * scale.latency)
            .fold(0.0, f64::max)
    }

    /// When a thread now ends the work that it did from its previous node until `to_ns`.
    #[inline]
    fn after_work(&mut self, graph: &Graph, on: OnThread, to_ns: u64) -> f64 {
        let work: Interval = (graph.work_began_ns(on), to_ns);
        let mut is_ns = work.1.saturating_sub(work.0) as f64;
        for (times, scale) in &mut self.work[on.thread.index()] {
            is_ns += times.overlap_ns(work) as f64 * (*scale - 1.0);
        }
        on.previous.map_or(0.0, |previous| self.time_ns(previous)) + is_ns.max(0.0)
    }
}
