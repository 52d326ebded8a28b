//! The call tree behind a flame graph.

use crosscut_trace::{StackId, StackTable, Trace};
use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use crate::{Profile, Weight, categories, frames::ShownFrame};

/// Past this many, the narrowest frames are left inside their callers.
const NODE_LIMIT: usize = 100_000;

/// What makes two frames one box.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Label<'a> {
    name: &'a str,
    module: Option<&'a str>,
    file: Option<&'a str>,
    first_line: Option<u32>,
    category: u8,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Flame {
    title: &'static str,
    hint: String,
    /// The time of one unit of weight; `None` if the weight is a count.
    unit_ns: Option<u64>,
    /// Each box's name, module and category.
    labels: Vec<(String, Option<String>, u8)>,
    /// Depth, label and weight, with each node before its children. The first is the whole.
    nodes: Vec<(usize, usize, u64)>,
}

impl Flame {
    pub(super) fn new(trace: &Trace, weight: Weight) -> Option<Self> {
        let profile = Profile::new(trace, weight).ok()?;
        let (tree, weights) = call_tree(&profile);
        let floor = weights.iter().copied().sorted().rev().nth(NODE_LIMIT).unwrap_or(0);
        let mut children = vec![Vec::new(); tree.len()];
        for (node, parent, _) in tree.iter().filter(|(node, ..)| weights[node.index()] > floor) {
            parent.inspect(|parent| children[parent.index()].push(node));
        }

        let (mut labels, mut nodes) = (IndexSet::new(), Vec::new());
        let mut pending = vec![(0, tree.iter().next()?.0)];
        while let Some((depth, node)) = pending.pop() {
            nodes.push((depth, labels.insert_full(*tree.frame(node)).0, weights[node.index()]));
            let lightest_first =
                children[node.index()].iter().sorted_by_key(|child| weights[child.index()]);
            pending.extend(lightest_first.map(|&child| (depth + 1, child)));
        }
        let sampling = trace.run.sampling.as_ref();
        let (title, mut hint, unit_ns) = match weight {
            Weight::Device if !trace.layers.is_empty() => {
                ("Device flame graph", "device time by layer".into(), Some(1))
            }
            Weight::Device => (
                "Device flame graph",
                "device time, under the code that enqueued it".into(),
                Some(1),
            ),
            Weight::Cpu => {
                let event = sampling.map_or("samples", |sampling| &sampling.event);
                (
                    "CPU flame graph",
                    format!("{event}, over all threads"),
                    sampling.and_then(|s| s.period_ns),
                )
            }
            Weight::Blocked => {
                let hint = "time that threads were blocked, summed";
                let pools = profile.remark().map(|remark| format!("; {remark}"));
                (
                    "Blocked-time flame graph",
                    format!("{hint}{}", pools.unwrap_or_default()),
                    Some(1),
                )
            }
        };
        if floor > 0 {
            hint += "; the narrowest frames are left inside their callers";
        }
        (weights[0] > 0).then(|| Self {
            title,
            hint,
            unit_ns,
            labels: labels
                .iter()
                .map(|it| (it.name.into(), it.module.map(String::from), it.category))
                .collect(),
            nodes,
        })
    }
}

/// The stacks without their lines, beneath one root, and the total weight of each.
fn call_tree<'a>(profile: &'a Profile) -> (StackTable<Label<'a>>, Vec<u64>) {
    let mut tree = StackTable::new();
    let category = categories::index(&categories::OTHER);
    let root = tree
        .push(None, Label { name: "all", module: None, file: None, first_line: None, category });
    let mut merged: Vec<StackId> = Vec::new();
    for (parent, frame) in profile.stacks.iter() {
        let category = categories::index(frame.category());
        let ShownFrame { module, file, first_line, .. } = *frame;
        let label = Label { name: frame.name(), module, file, first_line, category };
        let parent = parent.map_or(root, |parent| merged[parent.index()]);
        merged.push(tree.push(Some(parent), label));
    }
    let mut weights = vec![0u64; tree.len()];
    for (stack, amount) in &profile.amounts {
        let own = &mut weights[merged[stack.index()].index()];
        *own = own.saturating_add(amount.weight);
    }
    for (node, parent, _) in tree.iter().collect_vec().into_iter().rev() {
        if let Some(parent) = parent {
            weights[parent.index()] = weights[parent.index()].saturating_add(weights[node.index()]);
        }
    }
    (tree, weights)
}
