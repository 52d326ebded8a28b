//! Walks back from the end of the run along the causes.
//!
//! The walk keeps the time up to which the run is still to be explained. Each piece moves that time
//! back and takes what it passes, so the pieces tile the window even where events overlap.

use std::collections::BTreeMap;

use crosscut_trace::{Id, Site, Thread};

use super::{
    ends::End,
    graph::{Graph, Kind, NodeId, OnThread},
    link::Linker,
};
use crate::{
    context::Context,
    intervals::{Collector, Interval, ThreadTimes},
    tally::Sums,
};

/// What a piece of the path is, apart from a thread's own work.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Piece {
    Run(Id<Site>),
    /// The driver built a kernel at its first launch.
    Build(Id<Site>),
    /// From when a command could have started until it did.
    Launch(Id<Site>),
    /// From when a wait could have ended until it did.
    WakeUp(Option<Id<Site>>),
    Unknown,
}

/// The path, before its threads' own work has been looked into.
pub(super) struct Trail {
    pub(super) pieces: Sums<Piece>,
    pub(super) work: ThreadTimes,
}

pub(super) struct Walk<'a, V> {
    context: &'a Context<'a>,
    /// This is shown each piece with its times.
    observer: V,
    /// The parts of the window that begin before `now_ns`.
    window: Vec<Interval>,
    now_ns: u64,
    /// The node to visit next.
    next: Option<NodeId>,
    pieces: Sums<Piece>,
    work: BTreeMap<Id<Thread>, Collector>,
    /// The work that the walk is in the middle of.
    latest_work: Option<(Id<Thread>, Interval)>,
}

impl<'a, V: FnMut(Piece, Interval)> Walk<'a, V> {
    /// Starts at the last node of the rank that ends last.
    pub(super) fn new(context: &'a Context<'a>, last: &Linker, ends: &[End], observer: V) -> Self {
        let last_nodes = ends.iter().filter_map(|end| match end.time_ns {
            Some(_) => last.last_on_thread(end.thread),
            None => {
                end.last_runs(context.trace, last).max_by_key(|&run| last.graph.node(run).at_ns)
            }
        });
        let mut walk = Self {
            context,
            observer,
            window: context.window.times.iter().collect(),
            now_ns: u64::MAX,
            next: last_nodes.max_by_key(|&node| last.graph.node(node).at_ns),
            pieces: Sums::default(),
            work: BTreeMap::new(),
            latest_work: None,
        };
        walk.take(Piece::Unknown, walk.next.map_or(0, |node| last.graph.node(node).at_ns));
        walk
    }

    pub(super) fn is_over(&self) -> bool {
        self.next.is_none() || self.window.is_empty()
    }

    /// Goes on through one slice, after the one that follows it.
    pub(super) fn through(&mut self, graph: &Graph) {
        while let Some(id) = self.next {
            if let Some(&earlier) = graph.carried.get(id as usize) {
                self.next = Some(earlier);
                return;
            }
            self.next = self.visit(graph, id);
        }
    }

    pub(super) fn finish(mut self) -> Trail {
        self.take(Piece::Unknown, 0);
        self.store_work();
        let times = &self.context.window.times;
        let work =
            self.work.into_iter().map(|(thread, work)| (thread, work.finish().within(times)));
        let mut work = work.collect();
        self.context.handoffs.pass_to_workers(&mut work);
        Trail { pieces: self.pieces, work }
    }

    /// Takes the pieces that lead up to a node, and gives the node before those.
    fn visit(&mut self, graph: &Graph, id: NodeId) -> Option<NodeId> {
        let node = graph.node(id);
        let met_ns = node.cause.map(|cause| graph.node(cause).at_ns);
        let unless_unexplained = |piece| if node.is_unexplained { Piece::Unknown } else { piece };
        match node.kind {
            Kind::Run { site, build_ns, .. } => {
                self.take(Piece::Run(site), node.from_ns);
                self.take(Piece::Build(site), node.from_ns - build_ns);
                self.take(unless_unexplained(Piece::Launch(site)), met_ns?);
                node.cause
            }
            Kind::Wait { on, site, .. } => {
                self.take(unless_unexplained(Piece::WakeUp(site)), met_ns.unwrap_or(node.from_ns));
                node.cause.or_else(|| self.take_work(graph, on))
            }
            Kind::Point(on) => self.take_work(graph, on),
        }
    }

    fn take(&mut self, piece: Piece, from_ns: u64) {
        if let time_ns @ 1.. = self.go_back(from_ns, Some(piece)) {
            self.pieces.add(piece, time_ns);
        }
    }

    /// Takes a thread's own work, back to its previous node.
    fn take_work(&mut self, graph: &Graph, on: OnThread) -> Option<NodeId> {
        let to_ns = self.now_ns;
        self.go_back(graph.work_began_ns(on), None);
        match &mut self.latest_work {
            Some((thread, (start_ns, _))) if *thread == on.thread && *start_ns == to_ns => {
                *start_ns = self.now_ns;
            }
            _ => {
                self.store_work();
                self.latest_work = Some((on.thread, (self.now_ns, to_ns)));
            }
        }
        on.previous
    }

    fn store_work(&mut self) {
        if let Some((thread, interval)) = self.latest_work.take() {
            self.work.entry(thread).or_default().push(interval);
        }
    }

    /// Moves back to `time_ns`, unless that is later, and gives how much of the window was passed.
    /// That time belongs to `piece` or, without one, to a thread's own work.
    fn go_back(&mut self, time_ns: u64, piece: Option<Piece>) -> u64 {
        let to_ns = self.now_ns;
        self.now_ns = time_ns.min(to_ns);
        let mut passed_ns = 0;
        while let Some(&(start_ns, end_ns)) = self.window.last() {
            let passed = (start_ns.max(self.now_ns), end_ns.min(to_ns));
            passed_ns += passed.1.saturating_sub(passed.0);
            if let Some(piece) = piece.filter(|_| passed.0 < passed.1) {
                (self.observer)(piece, passed);
            }
            if start_ns < self.now_ns {
                break;
            }
            self.window.pop();
        }
        passed_ns
    }
}
