//! Merges a profile's stacks into a tree of functions, from the outermost down or from one of them up.
//!
//! A profile's stacks differ by line, and a tree's nodes do not. Each node keeps the line that has most
//! of its weight.

use std::cmp::Reverse;

use crosscut_frames::Category;
use crosscut_trace::{StackId, StackTable};
use foldhash::HashMap;

use crate::{Profile, categories::OTHER, frames::ShownFrame, origin::Origin};

/// What makes two frames one node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Label<'a> {
    pub(crate) name: &'a str,
    pub(crate) origin: Origin<'a>,
    pub(crate) category: &'a Category,
}

impl<'a> Label<'a> {
    pub(crate) fn of(frame: &'a ShownFrame) -> Self {
        Self { name: frame.name(), origin: Origin::of_frame(frame), category: frame.category() }
    }
}

/// Frames with their weights, beneath one root.
pub(crate) struct CallTree<'a> {
    pub(crate) root: StackId,
    labels: StackTable<Label<'a>>,
    nodes: Vec<Node>,
}

#[derive(Clone, Default)]
pub(crate) struct Node {
    /// This includes all that lies beneath the node.
    pub(crate) weight: u64,
    /// The weight of the stacks that end in it. In a tree of callers, only the root has any.
    pub(crate) self_weight: u64,
    pub(crate) line: Option<u32>,
    /// In a top-down tree, the line of its parent from which it was chiefly called.
    pub(crate) call_line: Option<u32>,
    /// Those that have any weight, heaviest first.
    pub(crate) children: Vec<StackId>,
}

impl<'a> CallTree<'a> {
    /// Every stack of `profile`, outermost frame first.
    pub(crate) fn top_down(profile: &'a Profile) -> Self {
        let mut builder =
            Builder::new(Label { name: "all", origin: Origin::NONE, category: &OTHER });
        // Each stack's node, and the line that its innermost frame is at.
        let mut merged: Vec<(StackId, Option<u32>)> = Vec::new();
        let mut call_lines = ChiefLines::default();
        for ((parent, frame), weights) in profile.stacks.iter().zip(stack_weights(profile)) {
            let (caller, call_line) =
                parent.map_or((builder.tree.root, None), |parent| merged[parent.index()]);
            let id = builder.add(caller, frame, weights);
            merged.push((id, frame.line));
            call_lines.add(
                id,
                call_line,
                weights.total,
                &mut builder.tree.nodes[id.index()].call_line,
            );
            if parent.is_none() {
                builder.weigh(caller, None, Weights { own: 0, ..weights });
            }
        }
        builder.finish()
    }

    /// `callee` with its callers beneath it, their callers beneath those, and so on.
    ///
    /// Where it recurses, only its outermost call counts, so that the callers add up to its total.
    pub(crate) fn callers_of(profile: &'a Profile, callee: Label<'a>) -> Self {
        let mut builder = Builder::new(callee);
        let root = builder.tree.root;
        let mut is_inside: Vec<bool> = Vec::new();
        for ((parent, frame), weights) in profile.stacks.iter().zip(stack_weights(profile)) {
            let is_callee = Label::of(frame) == callee;
            let was_inside = parent.is_some_and(|parent| is_inside[parent.index()]);
            is_inside.push(is_callee || was_inside);
            if !is_callee || weights.total == 0 {
                continue;
            }
            if was_inside {
                builder.weigh(root, None, Weights { total: 0, ..weights });
                continue;
            }
            builder.weigh(root, frame.line, weights);
            let mut node = root;
            for caller in parent.into_iter().flat_map(|parent| profile.stacks.frames(parent)) {
                node = builder.add(node, caller, Weights { own: 0, ..weights });
            }
        }
        builder.finish()
    }

    pub(crate) fn label(&self, id: StackId) -> &Label<'a> {
        self.labels.frame(id)
    }

    pub(crate) fn node(&self, id: StackId) -> &Node {
        &self.nodes[id.index()]
    }

    /// The nodes that have any weight, with their labels.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Label<'a>, &Node)> {
        let all = self.labels.iter().map(|(id, _, label)| (label, self.node(id)));
        all.filter(|(_, node)| node.weight > 0)
    }
}

#[derive(Clone, Copy, Default)]
struct Weights {
    own: u64,
    total: u64,
}

/// One for each of the profile's stacks.
fn stack_weights(profile: &Profile) -> Vec<Weights> {
    let parents: Vec<_> = profile.stacks.iter().map(|(parent, _)| parent).collect();
    let mut weights = vec![Weights::default(); parents.len()];
    for (stack, amount) in &profile.amounts {
        weights[stack.index()] = Weights { own: amount.weight, total: amount.weight };
    }
    for (index, parent) in parents.into_iter().enumerate().rev() {
        if let Some(parent) = parent {
            let total = weights[parent.index()].total.saturating_add(weights[index].total);
            weights[parent.index()].total = total;
        }
    }
    weights
}

/// The weight that each node has on each line.
#[derive(Default)]
struct ChiefLines(HashMap<(StackId, u32), u64>);

impl ChiefLines {
    /// Makes `line` the node's `chief` if it now has the most.
    fn add(&mut self, id: StackId, line: Option<u32>, weight: u64, chief: &mut Option<u32>) {
        let Some(line) = line.filter(|_| weight > 0) else { return };
        let on_chief = chief.and_then(|chief| self.0.get(&(id, chief))).copied();
        let on_line = self.0.entry((id, line)).or_default();
        *on_line = on_line.saturating_add(weight);
        if Some(*on_line) > on_chief {
            *chief = Some(line);
        }
    }
}

struct Builder<'a> {
    tree: CallTree<'a>,
    lines: ChiefLines,
}

impl<'a> Builder<'a> {
    fn new(root: Label<'a>) -> Self {
        let mut labels = StackTable::new();
        let root = labels.push(None, root);
        let tree = CallTree { root, labels, nodes: vec![Node::default()] };
        Self { tree, lines: ChiefLines::default() }
    }

    fn add(&mut self, parent: StackId, frame: &'a ShownFrame, weights: Weights) -> StackId {
        let id = self.tree.labels.push(Some(parent), Label::of(frame));
        self.tree.nodes.resize(self.tree.labels.len(), Node::default());
        self.weigh(id, frame.line, weights);
        id
    }

    fn weigh(&mut self, id: StackId, line: Option<u32>, weights: Weights) {
        let node = &mut self.tree.nodes[id.index()];
        node.weight = node.weight.saturating_add(weights.total);
        node.self_weight = node.self_weight.saturating_add(weights.own);
        self.lines.add(id, line, weights.total, &mut node.line);
    }

    fn finish(self) -> CallTree<'a> {
        let CallTree { root, labels, mut nodes } = self.tree;
        let mut links: Vec<_> = labels.iter().map(|(id, parent, _)| (id, parent)).collect();
        links.retain(|(id, _)| nodes[id.index()].weight > 0);
        links.sort_by_key(|(id, _)| Reverse(nodes[id.index()].weight));
        for (id, parent) in links {
            if let Some(parent) = parent {
                nodes[parent.index()].children.push(id);
            }
        }
        CallTree { root, labels, nodes }
    }
}
