//! Counts a few samples by stack and prints them as folded stacks.

use std::collections::BTreeMap;

use crosscut_frames::{Frame, FrameInfo, StackTable};

fn main() {
    let mut stacks = StackTable::new();
    let mut counts = BTreeMap::new();
    for sample in ["main load", "main step solve", "main step solve", "main step"] {
        *counts.entry(stacks.intern(sample.split(' ').map(FrameInfo::label))).or_insert(0) += 1;
    }
    for (stack, count) in counts {
        let mut names = Vec::new();
        for info in stacks.frames(stack) {
            if let Frame::Label(name) = &info.frame {
                names.insert(0, name.as_str());
            }
        }
        println!("{} {count}", names.join(";"));
    }
}
