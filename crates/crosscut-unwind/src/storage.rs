//! Sizes the parser's tables, so that a walk needs little of the program's stack.

use framehop::AllocationPolicy;
use gimli::{Reader, ReaderOffset, Register, RegisterRule, UnwindContextStorage, UnwindTableRow};

/// AArch64 functions save at most 20 registers, and x86-64 ones fewer. gimli's own default is 192,
/// and it copies a row of that many on the stack, which takes 6 KiB.
const MOST_RULES: usize = 32;

pub(crate) struct SmallRows;

impl<T: ReaderOffset> UnwindContextStorage<T> for SmallRows {
    type Rules = [(Register, RegisterRule<T>); MOST_RULES];
    type Stack = [UnwindTableRow<T, Self>; 4];
}

impl AllocationPolicy for SmallRows {
    type GimliUnwindContextStorage<T: ReaderOffset> = Self;
    type GimliEvaluationStorage<R: Reader> = gimli::StoreOnHeap;
}
