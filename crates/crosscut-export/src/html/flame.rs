//! The call tree behind a flame graph.

use std::cmp::Reverse;

use crosscut_analysis::units::count;
use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use super::{bounded, colour::Colour, short_name};
use crate::{Profile, Weight, call_tree::CallTree, origin::Origin};

/// Past this many, the narrowest frames are left inside their callers.
const NODE_LIMIT: usize = 30_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Flame<'a> {
    title: &'static str,
    /// Such as `CPU time`.
    measure: &'a str,
    hint: String,
    /// The time of one unit of weight; `None` if the weight is a count.
    unit_ns: Option<u64>,
    /// Whether any frame was left out.
    is_partial: bool,
    labels: Vec<FrameLabel<'a>>,
    /// Each comes before its children. The first is the whole.
    nodes: Vec<FlameNode>,
}

/// Its depth, label, weight and costliest line, and the line that called it.
type FlameNode = (usize, usize, u64, Option<u32>, Option<u32>);

#[derive(Serialize)]
struct FrameLabel<'a> {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    short: Option<String>,
    origin: Origin<'a>,
    colour: Colour,
}

impl<'a> Flame<'a> {
    /// `None` if the profile has no weight at all.
    pub(super) fn new(profile: &'a Profile) -> Option<Self> {
        let tree = CallTree::top_down(profile);
        let weights = tree.iter().map(|(_, node)| node.weight).sorted_by_key(|&it| Reverse(it));
        let weights = weights.collect_vec();
        let floor = weights.get(NODE_LIMIT).copied().unwrap_or(0);

        let mut labels = IndexSet::new();
        let mut nodes = Vec::new();
        let mut pending = vec![(0, tree.root)];
        while let Some((depth, id)) = pending.pop() {
            let node = tree.node(id);
            let (label, _) = labels.insert_full(tree.label(id));
            nodes.push((depth, label, node.weight, node.line, node.call_line));
            let wide = node.children.iter().filter(|&&child| tree.node(child).weight > floor);
            pending.extend(wide.rev().map(|&child| (depth + 1, child)));
        }

        let left_out = weights.len().checked_sub(nodes.len())?;
        let (title, about) = heading(profile);
        let pruned = (left_out > 0).then(|| {
            let (frames, widest) = (count(left_out as u64), profile.format(floor));
            format!("{frames} frames of up to {widest} each are left inside their callers")
        });
        let labels = labels.into_iter().map(|label| FrameLabel {
            name: bounded(label.name),
            short: short_name(label.name, Colour::of_frame(label.category)),
            origin: label.origin,
            colour: Colour::of_frame(label.category),
        });
        Some(Self {
            title,
            measure: profile.measure(),
            hint: [about].into_iter().chain(profile.remark()).chain(pruned).join("; "),
            unit_ns: profile.unit_ns(),
            is_partial: left_out > 0,
            labels: labels.collect(),
            nodes,
        })
    }
}

fn heading(profile: &Profile) -> (&'static str, String) {
    match profile.weight {
        Weight::Device if !profile.trace.layers.is_empty() => {
            ("Device flame graph", "device time by layer".into())
        }
        Weight::Device => {
            ("Device flame graph", "device time, under the code that enqueued it".into())
        }
        Weight::Cpu => ("CPU flame graph", format!("{}, over all threads", profile.measure())),
        Weight::Blocked => {
            ("Blocked-time flame graph", "time that threads were blocked, summed".into())
        }
    }
}
