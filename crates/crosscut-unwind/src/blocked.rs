//! Walks the stack of a blocked thread, whose frame pointer is not known.
//!
//! Of a thread that it does not stop, the kernel tells only the instruction and stack pointers. That
//! is enough until the walk meets a function that finds its frame through the frame pointer, before
//! any callee has saved that register. The pointer is then looked for on the stack: it is the lowest
//! slot that has a return address above it, and from which the walk reaches the thread's start.
//!
//! A function's unused locals can still hold the frames of earlier calls, which would pass that test
//! and name a caller that has long returned. So the search starts above the locals, whose size is
//! read from the function's prologue.

use framehop::FrameAddress;

use crate::{AddressSpace, Registers, Stack, Truncation, Walker};

/// Below every stack, so that a rule which needs the frame pointer fails. 0 would mean "outermost".
const UNKNOWN_FRAME_POINTER: u64 = 8;
/// How far above the locals the frame pointer can be, after `alloca` or saved registers.
const SEARCHED_BYTES: u64 = 16 << 10;
/// How many slots with a return address are tried.
const MOST_GUESSES: usize = 16;
/// How far before a call its function's prologue is looked for.
const LONGEST_FUNCTION: u64 = 16 << 10;

/// `mov rbp, rsp`
const SET_FRAME_POINTER: [u8; 3] = [0x48, 0x89, 0xe5];
/// `sub rsp, …` with one byte, and with four.
const SUBTRACT_BYTE: [u8; 3] = [0x48, 0x83, 0xec];
const SUBTRACT_WORD: [u8; 3] = [0x48, 0x81, 0xec];
/// `lea r11, [rsp - …]`, which begins a loop that probes a large frame.
const PROBE_LIMIT: [u8; 4] = [0x4c, 0x8d, 0x9c, 0x24];
/// A large frame is made in steps of this size, each followed by a probe.
const PROBE_STEP: u64 = 4096;
/// How much code follows `mov rbp, rsp` before the frame is made.
const PROLOGUE_BYTES: u64 = 48;

impl Walker {
    /// Fills `stack`. `read` gives the eight bytes at any address of the thread's process.
    ///
    /// # Errors
    ///
    /// If the walk did not reach the thread's start. `stack` then holds the innermost frames.
    pub fn walk_blocked(
        &mut self,
        space: &AddressSpace,
        ip: u64,
        sp: u64,
        read: impl Fn(u64) -> Option<u64>,
        stack: &mut Stack,
    ) -> Result<(), Truncation> {
        let read_stack =
            &|address: u64| Some(space.word_of((address >= sp).then(|| read(address))??));
        let mut state = Registers { ip, sp, fp: UNKNOWN_FRAME_POINTER, lr: 0 }.for_framehop();
        stack.truncate(0);
        let leaf = FrameAddress::InstructionPointer(ip);
        let Err(truncation) = self.follow_from(space, leaf, &mut state, read_stack, stack) else {
            return Ok(());
        };
        let lacks_pointer = Registers::frame_pointer(&state) == UNKNOWN_FRAME_POINTER;
        if let Some(&stuck) = stack.addresses().last().filter(|_| lacks_pointer) {
            let lowest = state.sp().saturating_add(locals_bytes(stuck, &read).unwrap_or(0));
            if self.find_frame_pointer(space, state.sp(), lowest, read_stack, stack) {
                return Ok(());
            }
        }
        self.guess_callers(space, UNKNOWN_FRAME_POINTER, truncation, read_stack, stack)
    }

    /// Says whether it completed `stack`, whose last frame has the stack pointer `sp`.
    fn find_frame_pointer(
        &mut self,
        space: &AddressSpace,
        sp: u64,
        lowest: u64,
        read: &impl Fn(u64) -> Option<u64>,
        stack: &mut Stack,
    ) -> bool {
        let Some((&stuck, inner)) = stack.addresses().split_last() else { return false };
        let word_bytes = space.word_bytes();
        let has_return_address = |slot: &u64| {
            read(slot.saturating_add(word_bytes)).is_some_and(|word| space.locate(word).is_some())
        };
        let slots = (lowest..lowest.saturating_add(SEARCHED_BYTES)).step_by(word_bytes as usize);
        let slots = slots.take_while(|&slot| read(slot).is_some());
        let frame = match FrameAddress::from_return_address(stuck.saturating_add(1)) {
            Some(caller) if !inner.is_empty() => caller,
            _ => FrameAddress::InstructionPointer(stuck),
        };
        let known = inner.len();
        let mut guessed = stack.clone();
        for fp in slots.filter(has_return_address).take(MOST_GUESSES) {
            guessed.truncate(known);
            let registers = Registers { ip: frame.address(), sp, fp, lr: 0 };
            if self.follow(space, frame, registers, read, &mut guessed).is_ok() {
                *stack = guessed;
                return true;
            }
        }
        false
    }
}

/// The least size of the locals of the x86-64 function that holds `address`.
fn locals_bytes(address: u64, read: impl Fn(u64) -> Option<u64>) -> Option<u64> {
    if !cfg!(target_arch = "x86_64") {
        return None;
    }
    let code_at = |at: u64| read(at).map(u64::to_le_bytes);
    let earlier = (address.saturating_sub(LONGEST_FUNCTION)..address).rev();
    let mut earlier = earlier.map_while(|at| Some((at, code_at(at)?)));
    let (prologue, _) = earlier.find(|(_, code)| code.starts_with(&SET_FRAME_POINTER))?;

    let mut bytes = 0;
    for at in prologue..address.min(prologue + PROLOGUE_BYTES) {
        let code = code_at(at)?;
        let operand =
            |opcode: &[u8]| Some(i32::from_le_bytes(*code.strip_prefix(opcode)?.first_chunk()?));
        if let Some(offset) = operand(&PROBE_LIMIT) {
            return Some(offset.unsigned_abs().into());
        }
        let step = match code.strip_prefix(&SUBTRACT_BYTE) {
            Some(&[step, ..]) => Some(step.cast_signed().into()),
            _ => operand(&SUBTRACT_WORD),
        };
        if let Some(step) = step.and_then(|step| u64::try_from(step).ok()) {
            bytes += step;
            if step != PROBE_STEP {
                break;
            }
        }
    }
    Some(bytes)
}
