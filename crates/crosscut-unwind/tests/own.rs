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
