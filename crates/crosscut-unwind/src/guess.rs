//! Gets past code that has neither unwind tables nor frame pointers.
//!
//! A CPU driver's kernels, some JIT compilers' code and musl are like that. So, in effect, is assembly
//! whose tables cannot be followed: OpenSSL's keeps its caller's stack pointer below its own, where no
//! sample copies it. The caller of such code is looked for on the stack. It is taken to be the first word that
//!
//! 1. points just after a call instruction,
//! 2. in code that has tables, and
//! 3. from which a walk reaches the thread's start.
//!
//! A word that an earlier call left behind seldom passes the last test. Callers in the code that
//! lacks tables are left out, since nothing could tell them from such words.

use framehop::FrameAddress;

use crate::{AddressSpace, Registers, Stack, Truncation, Walker};

/// How many words that pass the first two tests are tried.
const MOST_GUESSES: usize = 24;
/// How many stretches of code without tables one stack can pass through.
const MOST_GAPS: usize = 3;
/// How far above such code's stack pointer its caller is looked for.
const SEARCHED_BYTES: u64 = 64 << 10;

/// What follows the call of a thread's function in musl's `clone`: the system call `exit`.
const THREAD_EXIT: [u8; 8] = [0x89, 0xc7, 0x31, 0xc0, 0xb0, 0x3c, 0x0f, 0x05];

impl Walker {
    /// Tries to complete a walk that stopped short for the reason `truncation`. `fp` is the frame
    /// pointer where the walk began.
    ///
    /// # Errors
    ///
    /// If that fails too. `stack` then has no frame that is surely noise.
    pub(crate) fn guess_callers(
        &mut self,
        space: &AddressSpace,
        fp: u64,
        truncation: Truncation,
        read: &impl Fn(u64) -> Option<u64>,
        stack: &mut Stack,
    ) -> Result<(), Truncation> {
        let Some(gap) = self.first_gap(space, stack, 0) else { return Err(truncation) };
        if self.cross_gap(space, fp, gap, MOST_GAPS, read, stack) {
            return Ok(());
        }
        if self.is_described(space, stack.addresses()[gap]) {
            stack.truncate(gap + 1);
            return Err(Truncation::NoRule);
        }
        // A JIT compiler's code may keep frame pointers. Beyond a file's, they must lead to code.
        if let Some((image, _)) = space.locate(stack.addresses()[gap]) {
            let callers = stack.addresses()[gap + 1..].iter();
            let plausible =
                callers.take_while(|&&it| image.has_tables() && space.locate(it).is_some());
            stack.truncate(gap + 1 + plausible.count());
        }
        Err(Truncation::NoTables)
    }

    /// The place of the first frame, from `from` on, that no table describes or whose table is of no use.
    fn first_gap(&mut self, space: &AddressSpace, stack: &Stack, from: usize) -> Option<usize> {
        let addresses = stack.addresses();
        (from..stack.len()).find(|&place| {
            // Where framehop cannot follow a table, it tries the frame pointer, which can hold anything.
            let leads_to_code =
                addresses.get(place + 1).is_some_and(|&it| space.locate(it).is_some());
            !self.is_described(space, addresses[place])
                || !leads_to_code && self.is_beyond_reach(space, addresses[place])
        })
    }

    /// A signal's frame has such a table too, but is stepped over without it.
    fn is_beyond_reach(&mut self, space: &AddressSpace, address: u64) -> bool {
        space.locate(address).is_some_and(|(image, own)| self.known.is_beyond_reach(image, own))
            && !self.is_signal_trampoline(space, address + 1)
    }

    pub(crate) fn is_described(&mut self, space: &AddressSpace, address: u64) -> bool {
        space.locate(address).is_some_and(|(image, own)| self.known.is_described(image, own))
    }

    /// Says whether it found the rest of the stack. If not, `stack` is as it was.
    fn cross_gap(
        &mut self,
        space: &AddressSpace,
        fp: u64,
        gap: usize,
        gaps_left: usize,
        read: &impl Fn(u64) -> Option<u64>,
        stack: &mut Stack,
    ) -> bool {
        let word_bytes = space.word_bytes();
        let lowest = stack.pointers()[gap];
        let slots = (lowest..lowest.saturating_add(SEARCHED_BYTES)).step_by(word_bytes as usize);
        let mut guesses_left = if gaps_left == MOST_GAPS { MOST_GUESSES } else { 2 };
        let mut guessed = stack.clone();
        for (slot, ip) in slots.map_while(|slot| Some((slot, read(slot)?))) {
            let Some(caller) = FrameAddress::from_return_address(ip) else { continue };
            if !self.can_be_caller(space, ip) {
                continue;
            }
            for fp in read(slot.wrapping_sub(word_bytes)).into_iter().chain([fp]) {
                guessed.truncate(gap + 1);
                let at_caller = Registers { ip, sp: slot + word_bytes, fp, lr: ip };
                let is_whole = self.follow(space, caller, at_caller, read, &mut guessed).is_ok()
                    || self.cross_next_gap(space, fp, gap, gaps_left - 1, read, &mut guessed);
                if is_whole {
                    *stack = guessed;
                    return true;
                }
            }
            guesses_left -= 1;
            if guesses_left == 0 {
                break;
            }
        }
        false
    }

    /// A guess that leads into more code without tables stands only if that is a true return address.
    fn cross_next_gap(
        &mut self,
        space: &AddressSpace,
        fp: u64,
        last_gap: usize,
        gaps_left: usize,
        read: &impl Fn(u64) -> Option<u64>,
        stack: &mut Stack,
    ) -> bool {
        let Some(gap) = self.first_gap(space, stack, last_gap + 1) else { return false };
        gaps_left > 0
            && self.follows_call(space, stack.addresses()[gap] + 1)
            && self.cross_gap(space, fp, gap, gaps_left, read, stack)
    }

    fn can_be_caller(&mut self, space: &AddressSpace, ip: u64) -> bool {
        (self.is_described(space, ip - 1) || self.is_start(space, ip - 1))
            && self.follows_call(space, ip)
    }

    /// Whether code that has no tables is known to be the first of its program or thread.
    pub(crate) fn is_start(&mut self, space: &AddressSpace, address: u64) -> bool {
        let Some((image, own)) = space.locate(address) else { return false };
        let is_thread_exit = |code: &[u8]| code.starts_with(&THREAD_EXIT);
        image.is_at_entry(own)
            || self.known.surroundings(image, own + 1).is_some_and(|it| is_thread_exit(&it.after))
    }

    /// An address in a file that can no longer be read gets the benefit of the doubt.
    fn follows_call(&mut self, space: &AddressSpace, ip: u64) -> bool {
        let Some((image, own)) = space.locate(ip) else { return false };
        self.known.surroundings(image, own).is_none_or(|code| ends_in_call(code.before))
    }
}

#[cfg(target_arch = "x86_64")]
fn ends_in_call(code: [u8; 8]) -> bool {
    const DIRECT: u8 = 0xe8;
    const INDIRECT: u8 = 0xff;
    // An indirect call has 2 to 7 bytes from its opcode on, and its second says that it is a call.
    let is_indirect =
        |length: usize| code[8 - length] == INDIRECT && code[9 - length] & 0x38 == 0x10;
    code[3] == DIRECT || [2, 3, 4, 6, 7].into_iter().any(is_indirect)
}

#[cfg(target_arch = "aarch64")]
fn ends_in_call(code: [u8; 8]) -> bool {
    let instruction = u32::from_le_bytes([code[4], code[5], code[6], code[7]]);
    let is_direct = instruction >> 26 == 0b10_0101;
    // This mask leaves out the register, and the bits of the forms that authenticate it.
    let is_indirect = instruction & 0xfeff_f000 == 0xd63f_0000;
    is_direct || is_indirect
}
