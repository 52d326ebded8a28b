//! Sums over a prefix tree of stacks, in time linear in the tree's size.

use std::ops::AddAssign;

use crosscut_trace::StackTable;

/// Turns each stack's own amount into that of the stack with everything beneath it.
pub(crate) fn accumulate<F, T: Copy + AddAssign>(table: &StackTable<F>, amounts: &mut [T]) {
    let parents: Vec<_> = table.iter().map(|(_, parent, _)| parent).collect();
    for (node, parent) in parents.into_iter().enumerate().rev() {
        if let Some(parent) = parent {
            let amount = amounts[node];
            amounts[parent.index()] += amount;
        }
    }
}

/// For each stack, whether no outer frame has the key of its innermost one. Summing over only such
/// stacks counts recursion once. Keys are less than `keys`.
pub(crate) fn outermost<F>(
    table: &StackTable<F>,
    keys: usize,
    key: impl Fn(&F) -> usize,
) -> Vec<bool> {
    // In depth-first order a subtree is a range, whose length is the subtree's size.
    let mut sizes = vec![1; table.len()];
    accumulate(table, &mut sizes);
    let (mut next_root, mut next_child) = (0, vec![0; table.len()]);
    let mut order = vec![(0, 0); table.len()];
    for (node, parent, frame) in table.iter() {
        let next = parent.map_or(&mut next_root, |parent| &mut next_child[parent.index()]);
        let position = *next;
        *next += sizes[node.index()];
        next_child[node.index()] = position + 1;
        order[position] = (node.index(), key(frame));
    }

    let (mut outermost, mut covered_until) = (vec![false; table.len()], vec![0; keys]);
    for (position, (node, key)) in order.into_iter().enumerate() {
        if position >= covered_until[key] {
            outermost[node] = true;
            covered_until[key] = position + sizes[node];
        }
    }
    outermost
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    proptest! {
        #![proptest_config(crosscut_testkit::seeded(100))]

        #[test]
        fn outermost_agrees_with_walking_each_stack(stacks in vec(vec(0..4usize, 0..8), 0..12)) {
            let mut table = StackTable::new();
            for stack in stacks {
                table.intern(stack);
            }
            let walked: Vec<_> =
                table.iter().map(|(_, parent, key)| table.frames(parent).all(|k| k != key)).collect();
            prop_assert_eq!(outermost(&table, 4, |&key| key), walked);
        }
    }
}
