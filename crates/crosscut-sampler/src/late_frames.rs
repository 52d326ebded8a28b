//! Decides whether to believe the callers that lie beyond a sample's copy of its stack.
//!
//! The kernel copies at most 63 KiB, and stops at a page that was never touched. One large frame can
//! take more, as in PoCL's kernels. The rest of the stack is then read from the live process, a moment
//! late. Outer frames change seldom, but they can, and a change that is found may have come before
//! the sample or after it. So what is believed depends on the thread's readings so far:
//!
//! - If all gave the same frames, as a pool's worker's do, the first must have come before the sample,
//!   or promptly after it.
//! - If they have changed, these frames must have been read both before the sample and promptly after it.

use std::hash::BuildHasher;

use crosscut_unwind::Stack;
use foldhash::fast::FixedState;

use crate::memory::StackCopy;

const PROMPT_NS: u64 = 2_000_000;
/// A caller that is further away than this is taken to be on another stack.
const LARGEST_FRAME_BYTES: u64 = 1 << 30;

/// What has been read of one thread's outer frames.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct LateFrames {
    /// Of the frames that the last reading gave.
    hash: Option<u64>,
    /// When the unbroken run of readings that gave those frames began.
    since_ns: u64,
    has_changed: bool,
}

/// The place of the first frame whose return address was not in the copy, if there is one.
pub(crate) fn first_late(stack: &Stack, copy: &StackCopy) -> Option<usize> {
    stack.pointers().iter().position(|pointer| !(copy.start..=copy.end()).contains(pointer))
}

/// Whether frames with these stack pointers lie on more than one stack, as a coroutine's can.
pub(crate) fn spans_stacks(pointers: &[u64]) -> bool {
    pointers.windows(2).any(|pair| pair[1].wrapping_sub(pair[0]) > LARGEST_FRAME_BYTES)
}

impl LateFrames {
    /// Whether to believe `frames`, which were read at `read_ns` for a sample that was taken at `sample_ns`.
    pub(crate) fn believes(&mut self, frames: &[u64], sample_ns: u64, read_ns: u64) -> bool {
        let hash = Some(FixedState::default().hash_one(frames));
        if hash != self.hash {
            *self = Self { hash, since_ns: read_ns, has_changed: self.hash.is_some() };
        }
        let prompt_ns = sample_ns + PROMPT_NS;
        if self.has_changed {
            self.since_ns <= sample_ns && read_ns <= prompt_ns
        } else {
            self.since_ns <= prompt_ns
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: u64 = 1_000_000;

    #[test]
    fn a_caller_below_its_callee_or_very_far_above_is_on_another_stack() {
        assert!(!spans_stacks(&[0x1000, 0x1040, 0x80_1040]));
        assert!(spans_stacks(&[0x1000, 0x1040, 0x800]));
        assert!(spans_stacks(&[0x1000, 0x7fff_0000_0000]));
    }

    #[test]
    fn frames_that_are_read_late_are_believed_only_between_readings_that_all_agree() {
        let mut thread = LateFrames::default();
        assert!(!thread.believes(&[1, 2], 0, 10 * MS));
        assert!(!thread.believes(&[1, 2], MS, 10 * MS));
        assert!(thread.believes(&[1, 2], 11 * MS, 20 * MS));
        assert!(!thread.believes(&[3, 2], 21 * MS, 30 * MS));
        assert!(!thread.believes(&[1, 2], 31 * MS, 40 * MS));
    }

    #[test]
    fn frames_that_changed_are_believed_only_for_samples_taken_after_the_change_was_seen() {
        let mut thread = LateFrames::default();
        assert!(thread.believes(&[1, 2], 0, MS));
        assert!(!thread.believes(&[3, 2], 9 * MS, 11 * MS));
        assert!(!thread.believes(&[3, 2], 10 * MS, 11 * MS));
        assert!(thread.believes(&[3, 2], 12 * MS, 13 * MS));
        assert!(!thread.believes(&[3, 2], 14 * MS, 20 * MS));
    }
}
