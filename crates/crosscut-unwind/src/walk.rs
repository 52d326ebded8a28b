//! Walks one stack.
//!
//! Each step goes from a frame to its caller's, by the first of these that applies:
//!
//! 1. The frame is a [signal's](crate::signal_frame), or one of Python's trampolines.
//! 2. A table that framehop does not read has a [rule](crate::rule) for it.
//! 3. framehop follows `.eh_frame`, or else the frame pointer.
//!
//! If that stops short, callers are [guessed](crate::guess).
//!
//! Where a table's rule fails once, as when the stack cannot be read, framehop may follow the frame
//! pointer at that address from then on. Later walks would get false callers, or a false start. So
//! such a step is taken again with a rule of our own, as is every later step from that address.

use foldhash::HashSet;
use framehop::{CacheNative, FrameAddress, UnwindRegsNative, Unwinder};

use crate::{
    AddressSpace, Registers, Stack,
    rule::{KnownCode, Rule, Step},
    signal_frame,
    space::is_python,
    storage::SmallRows,
};

/// A deeper stack keeps its innermost frames and counts as truncated.
const MOST_FRAMES: usize = 1024;

/// Why a walk did not reach its thread's start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truncation {
    /// The stack has over 1,024 frames.
    TooManyFrames,
    /// The next frame lies outside what can be read of the stack.
    EndOfStack,
    /// It passes through code that has no unwind tables.
    NoTables,
    /// The outermost frame that was found has no rule that can be followed.
    NoRule,
    /// That frame moved to this stack from another, as Go's runtime does.
    SwitchedStacks,
}

/// Walks stacks, and remembers the rule for each address that it has met.
#[derive(Default)]
pub struct Walker {
    cache: CacheNative<SmallRows>,
    pub(crate) known: KnownCode,
    /// The addresses at which framehop failed, although `.eh_frame` has a rule for them.
    failed_at: HashSet<u64>,
}

/// The caller's frame, or `None` at the thread's start.
type Caller = Result<Option<FrameAddress>, Truncation>;

impl Walker {
    /// Fills `stack`. `read` gives the eight bytes at an address of the thread's stack.
    ///
    /// # Errors
    ///
    /// If the walk did not reach the thread's start. `stack` then holds the innermost frames.
    pub fn walk(
        &mut self,
        space: &AddressSpace,
        registers: Registers,
        read: impl Fn(u64) -> Option<u64>,
        stack: &mut Stack,
    ) -> Result<(), Truncation> {
        let read = |address| read(address).map(|bytes| space.word_of(bytes));
        stack.truncate(0);
        let leaf = FrameAddress::InstructionPointer(registers.ip);
        let walked = match self.caller_of_framed_leaf(space, registers, &read) {
            Some((caller, at_caller)) => {
                stack.push(registers.ip, registers.sp);
                self.follow(space, caller, at_caller, &read, stack)
            }
            None => self.follow(space, leaf, registers, &read, stack),
        };
        walked.or_else(|truncation| match truncation {
            Truncation::TooManyFrames | Truncation::SwitchedStacks => Err(truncation),
            _ => self.guess_callers(space, registers.fp, truncation, &read, stack),
        })
    }

    /// framehop takes running code that its file's tables leave out to have no frame. That cannot be
    /// if the top of the stack is no return address, and then the frame pointer is followed.
    fn caller_of_framed_leaf(
        &mut self,
        space: &AddressSpace,
        registers: Registers,
        read: &impl Fn(u64) -> Option<u64>,
    ) -> Option<(FrameAddress, Registers)> {
        let is_framed = cfg!(target_arch = "x86_64")
            && space.locate(registers.ip).is_some()
            && space.locate(read(registers.sp)?).is_none()
            && !self.is_described(space, registers.ip);
        let rule = is_framed.then(|| Rule::by_frame_pointer(space.word_bytes().cast_signed()))?;
        let caller = rule.apply(registers, read).ok()??;
        Some((FrameAddress::from_return_address(caller.ip)?, caller))
    }

    /// Adds `frame` and its callers to `stack`.
    #[inline]
    pub(crate) fn follow(
        &mut self,
        space: &AddressSpace,
        frame: FrameAddress,
        registers: Registers,
        read: &impl Fn(u64) -> Option<u64>,
        stack: &mut Stack,
    ) -> Result<(), Truncation> {
        self.follow_from(space, frame, &mut registers.for_framehop(), read, stack)
    }

    /// If the walk stops short, `state` is left as it is in the last frame.
    #[inline]
    pub(crate) fn follow_from(
        &mut self,
        space: &AddressSpace,
        mut frame: FrameAddress,
        state: &mut UnwindRegsNative,
        read: &impl Fn(u64) -> Option<u64>,
        stack: &mut Stack,
    ) -> Result<(), Truncation> {
        while stack.len() < MOST_FRAMES {
            stack.push(frame.address_for_lookup(), state.sp());
            let caller = match self.unusual_caller(space, frame, state, read) {
                Some(caller) => caller,
                None => self.usual_caller(space, frame, state, read),
            };
            match caller {
                Ok(Some(caller)) => frame = caller,
                Ok(None) => return Ok(()),
                // The dynamic linker's entry point has no rule at all, and nor has musl's.
                Err(Truncation::NoRule | Truncation::NoTables | Truncation::EndOfStack)
                    if self.is_undescribed_start(space, frame.address_for_lookup()) =>
                {
                    return Ok(());
                }
                Err(truncation) => return Err(truncation),
            }
        }
        Err(Truncation::TooManyFrames)
    }

    #[cold]
    fn is_undescribed_start(&mut self, space: &AddressSpace, address: u64) -> bool {
        let is_at_entry = space.locate(address).is_some_and(|(image, own)| image.is_at_entry(own));
        is_at_entry || !self.is_described(space, address) && self.is_start(space, address)
    }

    #[inline(always)]
    fn usual_caller(
        &mut self,
        space: &AddressSpace,
        frame: FrameAddress,
        state: &mut UnwindRegsNative,
        read: &impl Fn(u64) -> Option<u64>,
    ) -> Caller {
        let now = Registers::of_framehop(frame.address(), state);
        let mut has_read = false;
        let mut has_left_stack = false;
        let caller = space.unwinder.unwind_frame(frame, state, &mut self.cache, &mut |at| {
            has_read = true;
            // An epilogue's rule can name a slot that is popped already, which does no harm.
            read(at).ok_or_else(|| has_left_stack |= at >= now.sp)
        });
        let caller = caller.map(|caller| caller.and_then(FrameAddress::from_return_address));
        let outcome = match caller {
            _ if has_left_stack => Err(Truncation::EndOfStack),
            Ok(Some(caller)) => return Ok(Some(caller)),
            Ok(None) if !has_read => Ok(None),
            _ => Err(Truncation::NoRule),
        };
        self.check_end(space, frame, now, outcome, read).map(|caller| enter(caller?, state))
    }

    /// Asks `.eh_frame` itself about a frame for which framehop found no caller. `outcome` is what
    /// framehop made of it.
    #[inline(never)]
    fn check_end(
        &mut self,
        space: &AddressSpace,
        frame: FrameAddress,
        now: Registers,
        outcome: Result<Option<Registers>, Truncation>,
        read: &impl Fn(u64) -> Option<u64>,
    ) -> Result<Option<Registers>, Truncation> {
        let address = frame.address_for_lookup();
        let place = space.locate(address).filter(|(image, _)| image.has_tables());
        let (image, own) = place.ok_or(Truncation::NoTables)?;
        match self.known.eh_frame_rule(image, own) {
            Some(rule @ Rule::Step(Step { return_address: Some(_), .. })) => {
                self.failed_at.insert(address);
                rule.apply(now, read)
            }
            Some(Rule::Unknown) => outcome.and(Err(Truncation::NoRule)),
            _ => outcome,
        }
    }

    /// `None` if the frame is for framehop.
    #[inline(always)]
    fn unusual_caller(
        &mut self,
        space: &AddressSpace,
        frame: FrameAddress,
        state: &mut UnwindRegsNative,
        read: &impl Fn(u64) -> Option<u64>,
    ) -> Option<Caller> {
        if let Some(interrupted) =
            signal_frame::saved_registers(state.sp(), space.word_bytes(), read)
            && self.is_signal_trampoline(space, frame.address())
        {
            *state = interrupted.for_framehop();
            return Some(Ok(Some(FrameAddress::InstructionPointer(interrupted.ip))));
        }
        let address = frame.address_for_lookup();
        let fp = Registers::frame_pointer(state);
        let caller = match python_caller(space, address, state.sp(), fp, read) {
            Some(registers) => Ok(Some(registers)),
            None if self.failed_at.contains(&address) => {
                self.caller_by_eh_frame(space, frame, state, read)?
            }
            None if space.has_other_tables => self.caller_by_rule(space, frame, state, read)?,
            None => return None,
        };
        Some(caller.map(|caller| enter(caller?, state)))
    }

    #[inline(never)]
    fn caller_by_eh_frame(
        &mut self,
        space: &AddressSpace,
        frame: FrameAddress,
        state: &UnwindRegsNative,
        read: &impl Fn(u64) -> Option<u64>,
    ) -> Option<Result<Option<Registers>, Truncation>> {
        let (image, own) = space.locate(frame.address_for_lookup())?;
        // Another process can have other code at the same address.
        let rule = self.known.eh_frame_rule(image, own).filter(|rule| *rule != Rule::Unknown);
        match rule {
            Some(rule) => Some(rule.apply(Registers::of_framehop(frame.address(), state), read)),
            None if space.has_other_tables => self.caller_by_rule(space, frame, state, read),
            None => None,
        }
    }

    #[inline(never)]
    fn caller_by_rule(
        &mut self,
        space: &AddressSpace,
        frame: FrameAddress,
        state: &UnwindRegsNative,
        read: &impl Fn(u64) -> Option<u64>,
    ) -> Option<Result<Option<Registers>, Truncation>> {
        let now = Registers::of_framehop(frame.address(), state);
        let place = space.locate(frame.address_for_lookup());
        match place.and_then(|(image, own)| self.known.rule(image, own)) {
            Some(rule) => Some(rule.apply(now, read)),
            None if space.word_bytes() == 8 => None,
            // The C library marks a new thread's first frame in this way.
            None if now.fp == 0 && place.is_some() => Some(Ok(None)),
            None => Some(Rule::by_frame_pointer(4).apply(now, read).or(Err(Truncation::NoTables))),
        }
    }

    #[cold]
    pub(crate) fn is_signal_trampoline(&mut self, space: &AddressSpace, address: u64) -> bool {
        let code =
            space.locate(address).and_then(|(image, own)| self.known.surroundings(image, own));
        code.is_some_and(|code| signal_frame::is_trampoline(&code.after))
    }
}

/// Moves `state` to the caller's frame, and gives that frame.
#[inline]
fn enter(caller: Registers, state: &mut UnwindRegsNative) -> Option<FrameAddress> {
    *state = caller.for_framehop();
    FrameAddress::from_return_address(caller.ip)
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

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use std::{fs::File, hint::black_box, os::unix::fs::FileExt};

    use super::*;
    use crate::OwnStack;

    /// framehop has no short rule for a frame of this size, and reads its table each time.
    const LARGE_BYTES: usize = 1 << 20;

    /// Walks its own stack once for each limit, which says how many bytes of it can be read.
    #[inline(never)]
    fn walk_in_a_large_frame(limits: &[u64]) -> Vec<(Result<(), Truncation>, Stack)> {
        let mut frame = [0u8; LARGE_BYTES];
        black_box(&mut frame);
        let own = OwnStack::new();
        let memory = File::open("/proc/self/mem").unwrap();
        // To framehop's last resort, this frame pointer means "outermost".
        let here = Registers { fp: 0, ..Registers::here() };

        let mut walker = Walker::default();
        let walk = |&limit: &u64| {
            let read = |address: u64| {
                let mut word = [0; 8];
                memory.read_exact_at(&mut word, address).ok()?;
                (address.checked_sub(here.sp)? < limit).then_some(u64::from_ne_bytes(word))
            };
            let mut stack = Stack::default();
            (walker.walk(own.space(), here, read, &mut stack), stack)
        };
        limits.iter().map(walk).collect()
    }

    #[test]
    fn a_walk_that_could_not_read_past_a_large_frame_does_not_spoil_later_ones() {
        let walks = walk_in_a_large_frame(&[u64::MAX, 4096, 4096, u64::MAX]);
        let [whole, short, short_again, whole_again] = &walks[..] else { unreachable!() };
        assert_eq!(whole.0, Ok(()));
        assert!(whole.1.len() > 2);
        assert_eq!(short.0, Err(Truncation::EndOfStack));
        assert_eq!(short_again, short);
        assert_eq!(whole_again, whole);
    }
}
