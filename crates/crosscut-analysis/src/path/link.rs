//! Turns steps into nodes, and finds what each waited for.
//!
//! A command waits for its launch, the command before it on an in-order queue, and its wait list. A
//! host wait waits for what the trace says. Traces do not say everything: a PyTorch trace has no
//! wait lists, and no trace says that two queues shared one device. So two edges are inferred:
//!
//! - A command that starts late, but just after another on its device has ended, waited for that one.
//! - A host wait without known dependencies waited for the last commands that its process saw end.
//!
//! Nor does a join that did not block leave a trace. So a thread that ends counts as joined by its
//! creator's next wait for a thread, its next creation of one, or the end of the run.
//!
//! What is still late by more than a millisecond, and may have waited for something that the trace
//! lacks, is *unexplained*.
//!
//! An edge's *lag* is measured only where that edge was the cause. Any other gets the lag that the
//! last cause of its kind had, or less if it was met with less to spare. So a replay that changes
//! nothing gives every node its own time again.

use std::collections::{BTreeSet, VecDeque};

use crosscut_trace::{EventId, Id, Queue, Site, Thread, Trace};
use foldhash::HashMap;

use super::{
    graph::{Edge, Graph, Kind, Node, NodeId, OnThread},
    steps::{Run, Step, Steps, Wait},
};
use crate::context::Context;

/// One event follows *just after* another if it is within this.
const JUST_AFTER_NS: u64 = 100_000;
/// A command that starts within this of its known causes needs no other.
const PROMPT_NS: u64 = 20_000;
const LONGEST_EXPLAINED_NS: u64 = 1_000_000;
/// A longer lag is an accident, which other edges do not inherit.
const LONGEST_USUAL_LAG_NS: i64 = 50_000;
/// How far past the end of a wait a command that it waited for can seem to end, at least.
const CLOCK_SLACK_NS: u64 = 10_000;
/// How long a wait takes that has nothing to wait for, at most.
const IDLE_WAIT_NS: u64 = 2_000;
/// How many of a process's runs are remembered, and how many other nodes pass to the next slice.
const RECENT_RUNS: usize = 16;
const CARRIED_NODES: usize = 512;

#[derive(Clone)]
pub(super) struct Linker {
    pub(super) graph: Graph,
    /// For each thread, its nodes.
    threads: Vec<Vec<NodeId>>,
    /// For each thread, those that it created and that have ended, but are not yet joined.
    unjoined: Vec<Vec<Id<Thread>>>,
    /// For each queue, the run that started last.
    queues: Vec<Option<NodeId>>,
    /// For each process, the runs that end last, in order of their ends.
    recent: Vec<VecDeque<(NodeId, Id<Queue>)>>,
    /// The lag of the last cause of each kind.
    usual_lags_ns: [i64; 3],
}

/// The kinds of edge.
#[derive(Clone, Copy)]
enum Lag {
    Launch,
    BetweenCommands,
    WakeUp,
}

/// The wait lists of one slice.
struct WaitLists {
    dependencies: Vec<(EventId, Option<EventId>)>,
    /// Each command that is on one, with its run once it has one.
    runs: HashMap<EventId, Option<NodeId>>,
}

/// What a node waited for.
type Inputs = Vec<(NodeId, Lag)>;

impl WaitLists {
    fn note(&mut self, id: Option<EventId>, node: NodeId) {
        if let Some(run) = id.and_then(|id| self.runs.get_mut(&id)) {
            *run = Some(node);
        }
    }

    /// Adds the runs on a list, and says whether that has some and they are all there.
    fn add_to(&self, waiter: Option<EventId>, lag: Lag, inputs: &mut Inputs) -> bool {
        let first = self.dependencies.partition_point(|&(other, _)| Some(other) < waiter);
        let list =
            self.dependencies[first..].iter().take_while(|&&(other, _)| Some(other) == waiter);
        let mut is_whole = None;
        for (_, awaited) in list {
            let run = awaited.and_then(|id| self.runs[&id]);
            inputs.extend(run.map(|run| (run, lag)));
            is_whole = Some(is_whole.unwrap_or(true) && run.is_some());
        }
        is_whole.unwrap_or(false)
    }
}

impl Linker {
    pub(super) fn new(trace: &Trace) -> Self {
        Self {
            graph: Graph::default(),
            threads: vec![Vec::new(); trace.threads.len()],
            unjoined: vec![Vec::new(); trace.threads.len()],
            queues: vec![None; trace.queues.len()],
            recent: vec![VecDeque::new(); trace.processes.len()],
            usual_lags_ns: [0; 3],
        }
    }

    pub(super) fn last_on_thread(&self, thread: Id<Thread>) -> Option<NodeId> {
        self.threads[thread.index()].last().copied()
    }

    /// The runs that end last, each with its queue.
    pub(super) fn last_runs(&self) -> impl Iterator<Item = (NodeId, Id<Queue>)> {
        self.recent.iter().flatten().copied()
    }

    pub(super) fn add(&mut self, context: &Context, Steps { steps, dependencies }: Steps) {
        let runs = dependencies.iter().filter_map(|&(_, awaited)| Some((awaited?, None))).collect();
        let mut lists = WaitLists { dependencies, runs };
        for (node, Node { kind, .. }) in (0..).zip(&self.graph.nodes) {
            if let Kind::Run { id, .. } = *kind {
                lists.note(id, node);
            }
        }
        self.graph.nodes.reserve(steps.len());
        let mut inputs = Inputs::new();
        for (time_ns, step) in steps {
            inputs.clear();
            match step {
                Step::Point(thread) => _ = self.point(thread, time_ns),
                Step::Run(run) => self.run(context, time_ns, &run, &mut lists, &mut inputs),
                Step::Wait(wait) => self.wait(context, time_ns, &wait, &lists, &mut inputs),
                Step::Wake { thread, waker, from_ns } => {
                    let signal = self.point(waker, time_ns);
                    let mut node = self.wait_node(thread, None, from_ns, time_ns);
                    node.cause = Some(signal);
                    self.graph.edges.push(Edge { from: signal, lag_ns: 0 });
                    self.push_with_joins(thread, node);
                }
                Step::Exit { thread, creator } => {
                    self.point(thread, time_ns);
                    self.unjoined[creator.index()].push(thread);
                }
                Step::Join(thread) if self.unjoined[thread.index()].is_empty() => {}
                Step::Join(thread) => {
                    let node = self.wait_node(thread, None, time_ns, time_ns);
                    self.push_with_joins(thread, node);
                }
            }
        }
    }

    /// What the next slice can refer to.
    pub(super) fn into_start_of_next(mut self) -> Self {
        let count = self.graph.nodes.len();
        let mut kept: BTreeSet<_> =
            (count.saturating_sub(CARRIED_NODES) as u32..count as u32).collect();
        kept.extend(self.threads.iter().filter_map(|nodes| nodes.last()));
        kept.extend(self.queues.iter().flatten());
        kept.extend(self.last_runs().map(|(run, _)| run));
        let carried = Vec::from_iter(kept);

        let renumber = |old: NodeId| carried.binary_search(&old).ok().map(|new| new as NodeId);
        for nodes in &mut self.threads {
            *nodes = nodes.iter().filter_map(|&node| renumber(node)).collect();
        }
        self.queues.iter_mut().for_each(|run| *run = run.and_then(renumber));
        for (run, _) in self.recent.iter_mut().flatten() {
            *run = renumber(*run).unwrap_or_default();
        }
        let copy =
            |&old: &NodeId| Node { edges: 0..0, cause: None, ..self.graph.node(old).clone() };
        self.graph =
            Graph { nodes: carried.iter().map(copy).collect(), edges: Vec::new(), carried };
        self
    }

    fn node(&self, kind: Kind, from_ns: u64, at_ns: u64) -> Node {
        let next_edge = self.graph.edges.len() as u32;
        Node {
            kind,
            from_ns,
            at_ns,
            edges: next_edge..next_edge,
            cause: None,
            is_unexplained: false,
        }
    }

    fn push(&mut self, node: Node) -> NodeId {
        self.graph.nodes.push(node);
        self.graph.nodes.len() as NodeId - 1
    }

    fn push_on_thread(&mut self, thread: Id<Thread>, node: Node) -> NodeId {
        let id = self.push(node);
        self.threads[thread.index()].push(id);
        id
    }

    /// Adds a wait, whose edges so far are the graph's last, with one from each unjoined thread's end.
    fn push_with_joins(&mut self, thread: Id<Thread>, mut node: Node) {
        for ended in std::mem::take(&mut self.unjoined[thread.index()]) {
            let exit = self.last_on_thread(ended);
            self.graph.edges.extend(exit.map(|from| Edge { from, lag_ns: 0 }));
        }
        node.edges.end = self.graph.edges.len() as u32;
        self.push_on_thread(thread, node);
    }

    /// The thread's node at this moment. The commands of one graph launch share theirs.
    fn point(&mut self, thread: Id<Thread>, time_ns: u64) -> NodeId {
        let previous = self.last_on_thread(thread);
        previous.filter(|&last| self.graph.node(last).at_ns >= time_ns).unwrap_or_else(|| {
            let node = self.node(Kind::Point(OnThread { thread, previous }), time_ns, time_ns);
            self.push_on_thread(thread, node)
        })
    }

    fn wait_node(
        &self,
        thread: Id<Thread>,
        site: Option<Id<Site>>,
        from_ns: u64,
        at_ns: u64,
    ) -> Node {
        let on = OnThread { thread, previous: self.last_on_thread(thread) };
        // Calls can nest, and the threads that share a leader can overlap.
        let from_ns = from_ns.max(self.graph.work_began_ns(on)).min(at_ns);
        let least_ns = (at_ns - from_ns).min(IDLE_WAIT_NS);
        self.node(Kind::Wait { on, site, least_ns }, from_ns, at_ns)
    }

    fn run(
        &mut self,
        context: &Context,
        time_ns: u64,
        run: &Run,
        lists: &mut WaitLists,
        inputs: &mut Inputs,
    ) {
        let trace = context.trace;
        let site = &trace.sites[run.site];
        let Some(queue) = site.queue else { return };
        let Queue { process, device, out_of_order, .. } = trace.queues[queue];
        let thread = context.handoffs.leader(site.thread);

        let launch = run.enqueue_ns.and_then(|enqueue_ns| self.point_at(thread, enqueue_ns));
        inputs.extend(launch.map(|launch| (launch, Lag::Launch)));
        let before = self.queues[queue.index()].filter(|_| !out_of_order);
        inputs.extend(before.map(|before| (before, Lag::BetweenCommands)));
        if run.has_wait_list {
            lists.add_to(run.id, Lag::BetweenCommands, inputs);
        }
        let ready_ns = self.latest(inputs).map_or(0, |(node, _)| self.graph.node(node).at_ns);
        let mut build_ns = 0;
        if run.start_ns > ready_ns + PROMPT_NS {
            build_ns = context.start_ups[device.index()]
                .build_before(run.start_ns)
                .min(run.start_ns - ready_ns);
            let just_before =
                run.start_ns.saturating_sub(JUST_AFTER_NS).max(ready_ns + 1)..=run.start_ns;
            let rival = self.recent[process.index()].iter().rfind(|&&(other, its_queue)| {
                trace.queues[its_queue].device == device
                    && just_before.contains(&self.graph.node(other).at_ns)
            });
            inputs.extend(rival.map(|&(rival, _)| (rival, Lag::BetweenCommands)));
        }
        if inputs.is_empty() {
            inputs.push((self.point(thread, time_ns), Lag::Launch));
        }

        let mut node =
            self.node(Kind::Run { site: run.site, id: run.id, build_ns }, run.start_ns, run.end_ns);
        let late_ns = self.connect(&mut node, run.start_ns - build_ns, None, inputs);
        node.is_unexplained =
            late_ns > LONGEST_EXPLAINED_NS && !(run.knows_wait_list && launch.is_some());
        let id = self.push(node);
        lists.note(run.id, id);
        self.queues[queue.index()] = Some(id);
        let recent = &mut self.recent[process.index()];
        let later = recent
            .iter()
            .rev()
            .take_while(|&&(other, _)| self.graph.node(other).at_ns > run.end_ns);
        recent.insert(recent.len() - later.count(), (id, queue));
        if recent.len() > RECENT_RUNS {
            recent.pop_front();
        }
    }

    /// The thread's node at an earlier moment, unless it was left behind in an earlier slice.
    fn point_at(&self, thread: Id<Thread>, time_ns: u64) -> Option<NodeId> {
        let nodes = &self.threads[thread.index()];
        let time_of = |&node: &NodeId| self.graph.node(node).at_ns;
        let latest = nodes.last().filter(|last| time_of(last) == time_ns);
        let searched = || Some(&nodes[nodes.binary_search_by_key(&time_ns, time_of).ok()?]);
        latest.or_else(searched).copied()
    }

    fn wait(
        &mut self,
        context: &Context,
        end_ns: u64,
        wait: &Wait,
        lists: &WaitLists,
        inputs: &mut Inputs,
    ) {
        let mut node = self.wait_node(wait.thread, wait.site, wait.from_ns, end_ns);
        let is_known = wait.is_certain && lists.add_to(wait.id, Lag::WakeUp, inputs);
        if !is_known {
            self.add_last_to_end(context, end_ns, wait, inputs);
        }
        let latest_ns = self.latest(inputs).map(|(node, _)| self.graph.node(node).at_ns);
        let is_prompt = latest_ns > Some(node.from_ns.max(end_ns.saturating_sub(JUST_AFTER_NS)));
        if !wait.is_certain && !is_prompt {
            return;
        }
        let from_ns = node.from_ns;
        let late_ns = self.connect(&mut node, end_ns, Some(from_ns), inputs);
        node.is_unexplained = late_ns > LONGEST_EXPLAINED_NS && !is_known;
        if let (None, Kind::Wait { least_ns, .. }) = (node.cause, &mut node.kind) {
            *least_ns = end_ns - from_ns;
        }
        self.push_on_thread(wait.thread, node);
    }

    /// Adds the last run to have ended on each queue that `wait` can have been for.
    fn add_last_to_end(&self, context: &Context, end_ns: u64, wait: &Wait, inputs: &mut Inputs) {
        let trace = context.trace;
        let own_queue = wait.site.and_then(|site| trace.sites[site].queue);
        let mut seen = Vec::new();
        for &(run, queue) in self.recent[trace.threads[wait.thread].process.index()].iter().rev() {
            let error_ns = trace.devices[trace.queues[queue].device].clock_error_ns;
            let slack_ns = error_ns.unwrap_or(0).max(CLOCK_SLACK_NS);
            let has_ended = self.graph.node(run).at_ns <= end_ns.saturating_add(slack_ns);
            if has_ended && own_queue.is_none_or(|own| own == queue) && !seen.contains(&queue) {
                seen.push(queue);
                inputs.push((run, Lag::WakeUp));
            }
        }
    }

    fn latest(&self, inputs: &Inputs) -> Option<(NodeId, Lag)> {
        inputs.iter().copied().max_by_key(|&(node, _)| self.graph.node(node).at_ns)
    }

    /// Gives `node` its edges, for an event at `time_ns`. None is the cause that was met before
    /// `since_ns`. The result is how long after its cause, or else after that time, the event came.
    fn connect(
        &mut self,
        node: &mut Node,
        time_ns: u64,
        since_ns: Option<u64>,
        inputs: &Inputs,
    ) -> u64 {
        let cause = self.latest(inputs).map(|(cause, _)| cause);
        node.cause = cause.filter(|&cause| Some(self.graph.node(cause).at_ns) > since_ns);
        for &(from, kind) in inputs {
            let spare_ns = time_ns.wrapping_sub(self.graph.node(from).at_ns).cast_signed();
            let usual_ns = &mut self.usual_lags_ns[kind as usize];
            let is_cause = node.cause == Some(from);
            if is_cause && (0..=LONGEST_USUAL_LAG_NS).contains(&spare_ns) {
                *usual_ns = spare_ns;
            }
            let lag_ns = if is_cause { spare_ns } else { spare_ns.min(*usual_ns) };
            self.graph.edges.push(Edge { from, lag_ns });
        }
        node.edges.end = self.graph.edges.len() as u32;
        let met_ns = node.cause.map(|cause| self.graph.node(cause).at_ns).or(since_ns);
        time_ns.saturating_sub(met_ns.unwrap_or(time_ns))
    }
}
