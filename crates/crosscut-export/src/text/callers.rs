//! Finds the functions, spans or commands that a user means by a name.

use std::cmp::Reverse;

use foldhash::HashMap;
use itertools::Itertools;

use crate::{
    call_tree::{CallTree, Label},
    clip::cut_end,
};

/// How many names an error offers.
const OFFERED: usize = 8;
/// The most characters of each.
const OFFERED_WIDTH: usize = 80;

/// Why a name's callers cannot be shown.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum NameError {
    #[error(
        "no function, span or command in the stacks has {asked:?} in its name; the costliest are {known}"
    )]
    Unknown { asked: String, known: String },
    #[error("several names have {asked:?} in them; give one of {known}")]
    Ambiguous { asked: String, known: String },
}

/// The name in `trees` that is `asked`, or ends in it, or else is the only one to contain it.
pub(super) fn resolve<'a>(trees: &[CallTree<'a>], asked: &str) -> Result<&'a str, NameError> {
    let mut weights = HashMap::<&str, f64>::default();
    for tree in trees {
        let whole = tree.node(tree.root).weight.max(1) as f64;
        for (label, node) in tree.iter().skip(1) {
            *weights.entry(label.name).or_default() += node.self_weight as f64 / whole;
        }
    }
    let known = weights.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
    let known: Vec<_> = known.map(|(name, _)| name).collect();

    let lower_case = asked.to_lowercase();
    let tests: [&dyn Fn(&str) -> bool; 3] =
        [&|name| name == asked, &|name| ends_in_segment(name, asked), &|name| {
            name.to_lowercase().contains(&lower_case)
        }];
    for fits in tests {
        match known.iter().copied().filter(|name| fits(name)).collect_vec()[..] {
            [] => {}
            [name] => return Ok(name),
            ref several => {
                return Err(NameError::Ambiguous { asked: asked.into(), known: offer(several) });
            }
        }
    }
    Err(NameError::Unknown { asked: asked.into(), known: offer(&known) })
}

/// Everything in `tree` that has this name, heaviest first. Two files can each have a `work`.
pub(super) fn namesakes<'a>(tree: &CallTree<'a>, name: &str) -> Vec<Label<'a>> {
    let nodes = tree.iter().skip(1).filter(|(label, _)| label.name == name);
    nodes
        .sorted_by_key(|(_, node)| Reverse(node.weight))
        .map(|(label, _)| *label)
        .unique()
        .collect()
}

/// Whether `name` is `asked` with a namespace or class before it, or parameters after it.
fn ends_in_segment(name: &str, asked: &str) -> bool {
    let bare = name.split('(').next().unwrap_or(name);
    bare.strip_suffix(asked).is_some_and(|path| path.is_empty() || path.ends_with([':', '.', ' ']))
}

fn offer(known: &[&str]) -> String {
    let shown = |name: &&str| format!("{:?}", cut_end(name, OFFERED_WIDTH));
    let first = known.iter().take(OFFERED).map(shown).join(", ");
    match known.len().saturating_sub(OFFERED) {
        _ if first.is_empty() => "none".into(),
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
