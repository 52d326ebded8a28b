//! Why a sample's stack stops short of its thread's start.

use std::fmt;

use crosscut_unwind as unwind;

/// The most of a stack that either sampler copies. A perf record's length has 16 bits.
pub(crate) const MOST_STACK_BYTES: usize = 63 << 10;

/// Why a sample lacks its outer callers. It prints as words that follow a share, as in "12% …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Truncation {
    /// The stack is larger than the part that is copied, which has this many bytes.
    LargerThanCopy(usize),
    /// The copy ended early.
    ShortCopy,
    /// It has too many frames.
    TooManyFrames,
    /// It passes through code that has no unwind tables.
    NoTables,
    /// It passes through code whose tables cannot be followed.
    NoRule,
    /// The thread had moved to another stack.
    SwitchedStacks,
    /// The thread had no registers of the program's, as during an `exec`.
    NoRegisters,
}

impl Truncation {
    /// For a walk over `copied` bytes of stack, where up to `most` are copied.
    pub(crate) fn of_walk(end: unwind::Truncation, copied: usize, most: usize) -> Self {
        match end {
            unwind::Truncation::EndOfStack if copied >= most => Self::LargerThanCopy(most),
            unwind::Truncation::EndOfStack => Self::ShortCopy,
            unwind::Truncation::TooManyFrames => Self::TooManyFrames,
            unwind::Truncation::NoTables => Self::NoTables,
            unwind::Truncation::NoRule => Self::NoRule,
            unwind::Truncation::SwitchedStacks => Self::SwitchedStacks,
        }
    }
}

impl fmt::Display for Truncation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::LargerThanCopy(bytes) => {
                write!(f, "are deeper than the {} KiB of a stack that is copied", bytes >> 10)?;
                f.write_str(if bytes < MOST_STACK_BYTES { " (raise \"ulimit -l\")" } else { "" })
            }
            Self::ShortCopy => f.write_str(
                "have a large frame with untouched pages, at which the copy stops, or are on another stack than their thread's",
            ),
            Self::TooManyFrames => f.write_str("have over 1,024 frames"),
            Self::NoTables => f.write_str("pass through code without unwind tables"),
            Self::NoRule => f.write_str("pass through code whose unwind tables cannot be followed"),
            Self::SwitchedStacks => f.write_str("are on a stack of Go's runtime, which does not lead to their goroutine"),
            Self::NoRegisters => f.write_str("were taken while a program was being loaded or was ending"),
        }
    }
}
