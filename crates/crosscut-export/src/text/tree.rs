//! Lays a call tree out as a table.
//!
//! A tree has far more nodes than anyone can read. So the heaviest *branches* are chosen: a branch
//! starts at a node and follows the heaviest child down, for as long as that is worth a line. What is
//! left out beneath a node is summed up in one line, if together it is worth one.

use std::{cmp::Reverse, collections::BinaryHeap};

use crosscut_analysis::{names, units::count};
use crosscut_trace::StackId;
use foldhash::HashSet;

use crate::{
    Profile,
    call_tree::CallTree,
    categories::SYSTEM,
    tables::{Cell, Table},
};

/// A node is worth a line if it has one part in this many of the whole, divided by the number of branches.
const PARTS_PER_BRANCH: u64 = 8;
/// The most characters of a line's indent. Deeper lines lose its start.
const WIDEST_INDENT: usize = 60;

struct Line {
    /// `None` stands for the children that are left out.
    node: Option<StackId>,
    weight: u64,
    indent: String,
    /// How many nodes it stands for.
    count: usize,
}

/// At most `branches` branches of `tree`. Shares are of `whole`.
pub(super) fn table<'a>(
    title: &str,
    profile: &Profile,
    tree: &CallTree<'a>,
    whole: u64,
    branches: usize,
) -> Table<'a> {
    let parts = PARTS_PER_BRANCH.saturating_mul(branches as u64).max(1);
    let least = tree.node(tree.root).weight / parts;
    let lines = lines(tree, &choose(tree, branches, least), least);
    let amount = |weight: u64| Cell(Some(weight as f64), profile.format(weight));
    let self_amount = |line: &Line| match line.node.map(|id| tree.node(id).self_weight) {
        Some(weight @ 1..) => amount(weight),
        _ => Cell(None, String::new()),
    };
    Table::of(title, lines, |line| label(tree, line))
        .indented(|line| line.indent.clone())
        .column("total", |line| amount(line.weight))
        .column("share", |line| Cell::share(Some(line.weight), Some(whole)))
        .column("self", self_amount)
        .build()
}

fn label(tree: &CallTree, line: &Line) -> (String, String) {
    let Some(id) = line.node else {
        return (format!("… {} more", count(line.count as u64)), String::new());
    };
    let label = tree.label(id);
    let place = label.origin.file.map(|file| names::file_line(file, tree.node(id).line));
    // A function without a symbol is named after its module already.
    let module = Some(label.origin.module).filter(|it| !label.name.starts_with(&format!("{it}+")));
    (label.name.into(), place.or(module.map(Into::into)).unwrap_or_default())
}

/// A node's children, heaviest first. A system frame that only passes its weight on, such as
/// `_start`, gives way to its own.
fn children(tree: &CallTree, id: StackId) -> Vec<StackId> {
    let mut children = Vec::new();
    let mut pending = tree.node(id).children.clone();
    while let Some(child) = pending.pop() {
        let node = tree.node(child);
        let passes_on = |&next: &StackId| tree.node(next).weight >= node.weight - node.weight / 100;
        if *tree.label(child).category == *SYSTEM && node.children.first().is_some_and(passes_on) {
            pending.extend(&node.children);
        } else {
            children.push(child);
        }
    }
    children.sort_by_key(|&child| (Reverse(tree.node(child).weight), child));
    children
}

fn choose(tree: &CallTree, branches: usize, least: u64) -> HashSet<StackId> {
    let mut chosen = HashSet::default();
    let mut starts = BinaryHeap::from([(u64::MAX, Reverse(tree.root))]);
    for _ in 0..branches {
        let mut next = starts.pop().map(|(_, Reverse(start))| start);
        if next.is_none() {
            break;
        }
        while let Some(id) = next {
            chosen.insert(id);
            let children = children(tree, id).into_iter();
            let mut worth_a_line = children.filter(|&child| tree.node(child).weight >= least);
            next = worth_a_line.next();
            starts.extend(worth_a_line.map(|child| (tree.node(child).weight, Reverse(child))));
        }
    }
    chosen
}

fn lines(tree: &CallTree, chosen: &HashSet<StackId>, least: u64) -> Vec<Line> {
    let line_of =
        |id| Line { node: Some(id), weight: tree.node(id).weight, indent: String::new(), count: 1 };
    let mut lines = Vec::new();
    // Each line waits here with the indent that its children start from.
    let mut pending = vec![(line_of(tree.root), String::new())];
    while let Some((line, stem)) = pending.pop() {
        let children = line.node.map_or_else(Vec::new, |id| children(tree, id));
        lines.push(line);
        let (shown, hidden): (Vec<_>, Vec<_>) =
            children.into_iter().partition(|id| chosen.contains(id));
        let mut beneath: Vec<_> = shown.into_iter().map(line_of).collect();
        let rest = hidden.iter().map(|&id| tree.node(id).weight).reduce(u64::saturating_add);
        if let Some(weight) = rest.filter(|&weight| weight >= least) {
            beneath.push(Line { node: None, weight, indent: String::new(), count: hidden.len() });
        }

        let last = beneath.len().saturating_sub(1);
        for (index, mut line) in beneath.into_iter().enumerate().rev() {
            let (own, passed_on) = match index {
                _ if last == 0 => (" ", " "),
                _ if index == last => ("└ ", "  "),
                _ => ("├ ", "│ "),
            };
            line.indent = extend(&stem, own);
            pending.push((line, extend(&stem, passed_on)));
        }
    }
    lines
}

fn extend(stem: &str, piece: &str) -> String {
    let indent = format!("{stem}{piece}");
    let excess = indent.chars().count().saturating_sub(WIDEST_INDENT);
    indent.chars().skip(excess).collect()
}
