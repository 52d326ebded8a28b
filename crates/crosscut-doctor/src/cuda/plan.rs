//! What the self-test's program does, and what it tells of that.

use serde::{Deserialize, Serialize};

/// The kernels' names in `spin.ptx`.
pub(super) const EAGER: &str = "eager";
pub(super) const IN_GRAPH: &str = "in_graph";
pub(super) const AFTER_EVENT: &str = "after_event";

/// How long each kernel spins.
pub(super) const SPIN_NS: u64 = 2_000_000;
pub(super) const EAGER_LAUNCHES: u64 = 20;
pub(super) const GRAPH_NODES: u64 = 3;
pub(super) const GRAPH_LAUNCHES: u64 = 4;
pub(super) const COPY_BYTES: usize = 1 << 20;

/// How far the program has come. It is saved before each step, so that a crash can be placed.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Progress {
    /// What it is doing, in words that follow "while".
    pub(super) step: String,
    /// Why that step failed.
    pub(super) failure: Option<String>,
    pub(super) is_over: bool,
    /// The time between the events that CUDA recorded around the eager launches.
    pub(super) eager_events_ns: u64,
    /// The same for the graph's launches.
    pub(super) graph_events_ns: u64,
    /// The wait status of the forked child.
    pub(super) child_status: i32,
}
