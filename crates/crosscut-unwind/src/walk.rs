//! Walks one stack.

use framehop::{CacheNative, FrameAddress, UnwindRegsNative, Unwinder};

use crate::{AddressSpace, Registers, space::is_python, storage::SmallRows};

/// A deeper stack keeps its innermost frames and counts as truncated.
const MOST_FRAMES: usize = 1024;
/// How far past its entry point a program can be while it has no caller.
const START_UP_BYTES: u64 = 128;
/// How many words that look like return addresses are tried, above code without tables.
const MOST_GUESSES: usize = 24;

/// Why a walk did not reach its thread's start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truncation {
    /// The stack has over 1,024 frames.
    TooManyFrames,
    /// The next frame lies outside what can be read of the stack.
    EndOfStack,
    /// The outermost frame that was found is in code that has no unwind tables.
    NoTables,
    /// That frame's tables have no rule that can be followed.
    NoRule,
}

/// Walks stacks, and remembers the rule for each address that it has met.
#[derive(Default)]
pub struct Walker {
    cache: CacheNative<SmallRows>,
}

impl Walker {
    /// Fills `frames`, innermost first, from a copy of the stack that starts at its pointer.
    ///
    /// A caller's frame is its return address less one, which lies in the call.
    ///
    /// # Errors
    ///
    /// If the walk did not reach the thread's start. `frames` then holds the innermost ones.
    pub fn walk(
        &mut self,
        space: &AddressSpace,
        registers: Registers,
        stack: &[u8],
        frames: &mut Vec<u64>,
    ) -> Result<(), Truncation> {
        let read = |address: u64| {
            let bytes = stack.get(address.checked_sub(registers.sp)? as usize..)?;
            Some(u64::from_ne_bytes(*bytes.first_chunk()?))
        };
        frames.clear();
        let leaf = FrameAddress::InstructionPointer(registers.ip);
        let Err(truncation) = self.follow(space, leaf, registers, read, frames) else {
            return Ok(());
        };
        let has_tables =
            |address| space.locate(address).is_some_and(|(image, _)| image.has_tables());
        if has_tables(registers.ip) {
            return Err(truncation);
        }
        // A CPU driver's kernels have neither tables nor frame pointers. Their caller is taken to
        // be the first word on the stack from which a walk reaches the thread's start.
        let slots = (registers.sp..).step_by(8).map_while(|slot| Some((slot, read(slot)?)));
        let mut guessed = Vec::new();
        for (slot, ip) in slots.filter(|&(_, word)| has_tables(word)).take(MOST_GUESSES) {
            for fp in read(slot.wrapping_sub(8)).into_iter().chain([registers.fp]) {
                let Some(caller) = FrameAddress::from_return_address(ip) else { continue };
                guessed.splice(.., [registers.ip]);
                let at_caller = Registers { ip, sp: slot + 8, fp, lr: ip };
                if self.follow(space, caller, at_caller, read, &mut guessed).is_ok() {
                    *frames = guessed;
                    return Ok(());
                }
            }
        }
        // What frame pointers gave is noise, unless the code is a JIT compiler's, which may keep them.
        if space.locate(registers.ip).is_some() {
            frames.truncate(1);
        }
        Err(Truncation::NoTables)
    }

    #[inline]
    pub(crate) fn follow(
        &mut self,
        space: &AddressSpace,
        frame: FrameAddress,
        registers: Registers,
        read: impl Fn(u64) -> Option<u64>,
        frames: &mut Vec<u64>,
    ) -> Result<(), Truncation> {
        self.follow_from(space, frame, &mut registers.for_framehop(), read, frames)
    }

    /// If the walk stops short, `state` is left as it is in the last of the `frames`.
    #[inline]
    pub(crate) fn follow_from(
        &mut self,
        space: &AddressSpace,
        mut frame: FrameAddress,
        state: &mut UnwindRegsNative,
        read: impl Fn(u64) -> Option<u64>,
        frames: &mut Vec<u64>,
    ) -> Result<(), Truncation> {
        while frames.len() < MOST_FRAMES {
            let address = frame.address_for_lookup();
            frames.push(address);
            let fp = Registers::frame_pointer(state);
            let mut has_read = false;
            let mut has_left_stack = false;
            let caller = match python_caller(space, address, state.sp(), fp, &read) {
                Some(registers) => {
                    *state = registers.for_framehop();
                    Ok(Some(registers.ip))
                }
                None => space.unwinder.unwind_frame(frame, state, &mut self.cache, &mut |at| {
                    has_read = true;
                    read(at).ok_or_else(|| has_left_stack = true)
                }),
            };
            match caller.map(|caller| caller.and_then(FrameAddress::from_return_address)) {
                Ok(Some(caller)) => frame = caller,
                // Only the rule that marks a thread's first function ends a walk without a read.
                // The dynamic linker's entry point has no rule at all.
                ended => {
                    let Some((image, own)) = space.locate(address) else {
                        return Err(Truncation::NoTables);
                    };
                    let is_first_function = ended.is_ok() && !has_read && image.has_tables();
                    let is_entry =
                        image.entry != 0 && own.wrapping_sub(image.entry) < START_UP_BYTES;
                    return if is_first_function || is_entry {
                        Ok(())
                    } else if !image.has_tables() {
                        Err(Truncation::NoTables)
                    } else if has_left_stack {
                        Err(Truncation::EndOfStack)
                    } else {
                        Err(Truncation::NoRule)
                    };
                }
            }
        }
        Err(Truncation::TooManyFrames)
    }
}

/// Steps over one of the trampolines through which Python calls functions when it names them.
///
/// On x86-64 its frame is two words, the second a return into the interpreter; newer ones keep a
/// frame pointer in the first. That is what is matched, since the process may be gone with its code.
#[inline]
fn python_caller(
    space: &AddressSpace,
    address: u64,
    sp: u64,
    fp: u64,
    read: impl Fn(u64) -> Option<u64>,
) -> Option<Registers> {
    if !cfg!(target_arch = "x86_64")
        || !space.has_python
        || fp == sp
        || space.locate(address).is_some()
    {
        return None;
    }
    let ip = read(sp.checked_add(8)?)?;
    is_python(space.locate(ip)?.0).then_some(Registers { ip, sp: sp.checked_add(16)?, fp, lr: 0 })
}
