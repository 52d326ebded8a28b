//! What waited for what, in one slice of time.

use std::ops::Range;

use crosscut_trace::{EventId, Id, Site, Thread};

/// A node's position in its [`Graph`].
pub(super) type NodeId = u32;

/// Nodes come after all those that they refer to.
#[derive(Clone, Default)]
pub(super) struct Graph {
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<Edge>,
    /// The first nodes are copies, without edges, of these nodes of the slice before.
    pub(super) carried: Vec<NodeId>,
}

#[derive(Clone)]
pub(super) struct Node {
    pub(super) kind: Kind,
    /// When a run or a wait began. A point has no length.
    pub(super) from_ns: u64,
    /// When it was over.
    pub(super) at_ns: u64,
    /// Its places in [`Graph::edges`].
    pub(super) edges: Range<u32>,
    /// The node that held it up, which is the last of its edges to be met.
    pub(super) cause: Option<NodeId>,
    /// Whether it may have been held up for long by something that the trace lacks.
    pub(super) is_unexplained: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// A command's time on its device. It was built for `build_ns` just before.
    Run { site: Id<Site>, id: Option<EventId>, build_ns: u64 },
    /// A moment on a thread at which it launched a command, woke another thread, or ended.
    Point(OnThread),
    /// A wait in the call of this site or, without one, for another thread. Had nothing held it up, it
    /// would have taken `least_ns`.
    Wait { on: OnThread, site: Option<Id<Site>>, least_ns: u64 },
}

/// Where a node is on its thread. Between two nodes, a thread does work of its own.
#[derive(Clone, Copy)]
pub(super) struct OnThread {
    pub(super) thread: Id<Thread>,
    pub(super) previous: Option<NodeId>,
}

/// A run cannot begin, or a wait end, until `lag_ns` after the node `from` is over.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) from: NodeId,
    /// It is negative where two commands overlap, or the clocks disagree.
    pub(super) lag_ns: i64,
}

impl Graph {
    #[inline]
    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    #[inline]
    pub(super) fn edges_of(&self, node: &Node) -> &[Edge] {
        &self.edges[node.edges.start as usize..node.edges.end as usize]
    }

    /// When a thread's own work began that leads up to a node: at the node before, or else at 0.
    #[inline]
    pub(super) fn work_began_ns(&self, on: OnThread) -> u64 {
        on.previous.map_or(0, |previous| self.node(previous).at_ns)
    }
}
