//! Decides whether to believe the callers that lie beyond a sample's copy of its stack.
//!
//! The kernel copies at most 63 KiB, and stops at a page that was never touched. One large frame can
//! take more, as in PoCL's kernels. The rest of the stack is then read from the live process, a moment
//! late. Outer frames change seldom, but they can. So they are believed if they were read promptly.
//! Later than that, they are believed only on a thread whose outer frames have always been the same,
//! as a pool's worker's are.

use std::hash::BuildHasher;

use crosscut_unwind::Stack;
use foldhash::fast::FixedState;

use crate::memory::StackCopy;

const PROMPT_NS: u64 = 2_000_000;

/// What has been promptly read of one thread's outer frames.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum LateFrames {
    #[default]
    Unread,
    /// By their hash.
    Always(u64),
    Various,
}

/// The place of the first frame whose return address was not in the copy, if there is one.
pub(crate) fn first_late(stack: &Stack, copy: &StackCopy) -> Option<usize> {
    stack.pointers().iter().position(|pointer| !(copy.start..=copy.end()).contains(pointer))
}

impl LateFrames {
    /// Whether to believe `frames`, which were read `delay_ns` after their sample.
    pub(crate) fn believes(&mut self, frames: &[u64], delay_ns: u64) -> bool {
        let these = Self::Always(FixedState::default().hash_one(frames));
        if delay_ns > PROMPT_NS {
            return *self == these;
        }
        *self = if *self == Self::Unread || *self == these { these } else { Self::Various };
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_that_are_read_late_are_believed_only_while_all_prompt_ones_agree() {
        let late_ns = PROMPT_NS + 1;
        let mut thread = LateFrames::default();
        assert!(!thread.believes(&[1, 2], late_ns));
        assert!(thread.believes(&[1, 2], 0));
        assert!(thread.believes(&[1, 2], late_ns) && !thread.believes(&[3, 2], late_ns));
        assert!(thread.believes(&[3, 2], 0));
        assert!(!thread.believes(&[1, 2], late_ns) && !thread.believes(&[3, 2], late_ns));
    }
}
