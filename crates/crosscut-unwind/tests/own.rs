//! Walks of the test's own stack.

use std::hint::black_box;

use crosscut_unwind::{OwnStack, Stack};

#[inline(never)]
fn descend(depth: usize, own: &mut OwnStack) -> (usize, bool) {
    if depth > 0 {
        return black_box(descend(black_box(depth - 1), own));
    }
    let mut stack = Stack::default();
    let is_complete = own.walk(&mut stack);
    (stack.addresses().len(), is_complete)
}

#[test]
fn each_call_adds_one_frame() {
    let own = &mut OwnStack::new();
    let (shallow, is_complete) = descend(0, own);
    assert!(is_complete);
    assert_eq!(descend(20, own), (shallow + 20, true));
}

#[test]
fn a_stack_past_the_limit_is_reported_as_truncated() {
    assert_eq!(descend(2000, &mut OwnStack::new()), (1024, false));
}

#[inline(never)]
fn addresses(own: &mut OwnStack) -> Vec<u64> {
    let mut stack = Stack::default();
    assert!(own.walk(&mut stack));
    stack.addresses().into()
}

/// Each `SITE` has a call of its own, from a frame of the same size.
#[inline(never)]
fn through<const SITE: u32>(own: &mut OwnStack) -> Vec<u64> {
    black_box((addresses(own), SITE)).0
}

#[test]
fn a_stack_that_was_met_before_is_as_a_fresh_walk_finds_it() {
    let mut seasoned = OwnStack::new();
    let mut seen = Vec::new();
    for site in [through::<1>, through::<2>, through::<2>, through::<1>, through::<3>] {
        let mut found = Vec::new();
        for own in black_box(vec![&mut seasoned, &mut OwnStack::new()]) {
            found.push(site(own));
        }
        assert_eq!(found[0], found[1]);
        seen.push(found.remove(0));
    }
    assert!(seen[0] != seen[1] && seen[1] == seen[2] && seen[0] == seen[3]);
}
