//! Folded stacks, for flame graph tools: samples or nanoseconds after each stack.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use itertools::Itertools;

use crate::{Profile, frames::ShownFrame, text::printable};

/// Writes one line for each distinct stack of names, in order.
pub fn write(profile: &Profile, mut out: impl Write) -> io::Result<()> {
    let stacks = &profile.stacks;
    let mut lines = BTreeMap::<String, u64>::new();
    for (&stack, amount) in &profile.amounts {
        let frames: Vec<_> = stacks.frames(stack).collect();
        // The format has no way to escape its separator.
        let name = |frame: &ShownFrame| printable(frame.name()).replace(';', ",");
        let weight = lines.entry(frames.into_iter().rev().map(name).join(";")).or_default();
        *weight = weight.saturating_add(amount.weight);
    }
    lines.iter().try_for_each(|(stack, weight)| writeln!(out, "{stack} {weight}"))
}
