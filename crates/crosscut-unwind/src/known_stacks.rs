//! Recognises a stack that the calling thread has walked before, so that it need not walk it again.
//!
//! A walk is decided by the registers that it starts from and the words that it reads. If those are
//! all as they were, so is its result, and comparing them takes a twentieth of the time.
//!
//! Not every word matters. A walk also reads the saved frame pointer of functions that keep other
//! data in that register, such as a loop's counter. So only two kinds of word are compared:
//!
//! - the return addresses, which decide by what rule each frame is left;
//! - those that point into the stack, as any does that a rule really used as a frame pointer.
//!
//! The return addresses alone would not do. Above a frame of variable size, the places of the old ones
//! can still hold them, untouched, after a call from somewhere else.

use std::ops::Range;

use crate::{Registers, Stack};

/// These bound a thread's memory, and the cost of looking in vain.
const MOST_STACKS: usize = 32;
const MOST_FRAMES: usize = 256;

/// A word of the stack, as a walk read it.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub(crate) address: u64,
    pub(crate) value: u64,
}

/// Some whole stacks of one thread, the latest met first.
pub(crate) struct KnownStacks {
    /// The addresses of that thread's stack.
    bounds: Range<u64>,
    stacks: Vec<KnownStack>,
}

#[derive(Default)]
struct KnownStack {
    start: Registers,
    deciding_words: Vec<Word>,
    stack: Stack,
}

impl KnownStacks {
    pub(crate) fn new(bounds: Range<u64>) -> Self {
        Self { bounds, stacks: Vec::new() }
    }

    /// The stack that a walk from `start` would find, if it is known.
    #[inline]
    pub(crate) fn find(
        &mut self,
        start: Registers,
        read: impl Fn(u64) -> Option<u64>,
    ) -> Option<&Stack> {
        let start = self.deciding_registers(start);
        let is_unchanged = |word: &Word| read(word.address) == Some(word.value);
        let is_same = |known: &KnownStack| {
            known.start == start && known.deciding_words.iter().all(is_unchanged)
        };
        let place = self.stacks.iter().position(is_same)?;
        if place > 0 {
            self.stacks[..=place].rotate_right(1);
        }
        Some(&self.stacks[0].stack)
    }

    /// Keeps the result of a walk that read `words` and reached the thread's start.
    pub(crate) fn remember(&mut self, start: Registers, words: &[Word], stack: &Stack) {
        if stack.len() > MOST_FRAMES {
            return;
        }
        let oldest = if self.stacks.len() == MOST_STACKS { self.stacks.pop() } else { None };
        let mut known = oldest.unwrap_or_default();
        known.start = self.deciding_registers(start);
        known.stack.copy_from(stack);
        known.deciding_words.clear();
        let deciding = words.iter().filter(|word| self.may_decide(word.value, stack));
        known.deciding_words.extend(deciding);
        self.stacks.insert(0, known);
    }

    pub(crate) fn clear(&mut self) {
        self.stacks.clear();
    }

    fn may_decide(&self, value: u64, stack: &Stack) -> bool {
        // A caller's address is one before its return address, unless a signal interrupted it.
        let is_return_to =
            |&frame: &u64| (value & Registers::ADDRESS_MASK).wrapping_sub(frame) <= 1;
        self.bounds.contains(&value) || stack.addresses().iter().any(is_return_to)
    }

    #[inline]
    fn deciding_registers(&self, registers: Registers) -> Registers {
        let fp = if self.bounds.contains(&registers.fp) { registers.fp } else { 0 };
        Registers { fp, ..registers }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Registers = Registers { ip: 0x40_0000, sp: 0x1000, fp: 0, lr: 0 };
    const SAVED_COUNTER: Word = Word { address: 0x1008, value: 17 };
    const SAVED_FRAME_POINTER: Word = Word { address: 0x1010, value: 0x1100 };
    const RETURN_ADDRESS: Word = Word { address: 0x1108, value: 0x50_0001 };

    fn is_known_after_changing(changed: Word) -> bool {
        let words = [SAVED_COUNTER, SAVED_FRAME_POINTER, RETURN_ADDRESS];
        let mut stack = Stack::default();
        stack.push(START.ip, START.sp);
        stack.push(RETURN_ADDRESS.value - 1, 0x1110);
        let mut known = KnownStacks::new(0x1000..0x2000);
        known.remember(START, &words, &stack);

        let read = |address| {
            let word = words.iter().find(|word| word.address == address)?;
            Some(word.value + if address == changed.address { 16 } else { 0 })
        };
        known.find(START, read) == Some(&stack)
    }

    #[test]
    fn only_return_addresses_and_frame_pointers_tell_stacks_apart() {
        assert!(is_known_after_changing(SAVED_COUNTER));
        assert!(!is_known_after_changing(SAVED_FRAME_POINTER));
        assert!(!is_known_after_changing(RETURN_ADDRESS));
    }
}
