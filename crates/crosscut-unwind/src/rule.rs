//! Steps from a frame to its caller's where framehop cannot: in 32-bit code, in Go, and by `.debug_frame`.

use crosscut_go::Function;
use foldhash::HashMap;

use crate::{FileStamp, Image, Registers, Truncation};

/// The walker forgets all its rules when it has this many.
const MOST_RULES: usize = 1 << 16;

/// How to find the caller of the code at one address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// It has none, being its thread's first function.
    Outermost,
    /// Its caller is on another stack.
    SwitchesStacks,
    /// The tables have something that is not understood.
    Unknown,
    Step(Step),
}

/// The *canonical frame address*, or CFA, is the caller's stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub(crate) cfa: Cfa,
    /// Its offset from the CFA; `None` if it is still in the link register.
    pub(crate) return_address: Option<i64>,
    pub(crate) frame_pointer: Saved,
}

/// Each has an offset from a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cfa {
    AboveStackPointer(i64),
    AboveFramePointer(i64),
    /// A function that realigns its stack stores it, at this offset from the frame pointer.
    StoredInFrame(i64),
}

/// Where the caller's frame pointer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Saved {
    Unchanged,
    ByCfa(i64),
    ByFramePointer(i64),
}

impl Rule {
    /// For code with frame pointers, whose words have this many bytes.
    pub(crate) fn by_frame_pointer(word_bytes: i64) -> Self {
        Self::Step(Step {
            cfa: Cfa::AboveFramePointer(2 * word_bytes),
            return_address: Some(-word_bytes),
            frame_pointer: Saved::ByFramePointer(0),
        })
    }

    /// For x86-64, where a frame ends in the caller's frame pointer and then the return address.
    pub(crate) fn of_go(function: &Function<'_>, address: u64) -> Self {
        if function.is_outermost() {
            return Self::Outermost;
        }
        if function.switches_stacks() {
            return Self::SwitchesStacks;
        }
        let Some(frame_bytes) = function.frame_bytes(address) else { return Self::Unknown };
        Self::Step(Step {
            cfa: Cfa::AboveStackPointer(i64::from(frame_bytes) + 8),
            return_address: Some(-8),
            frame_pointer: if frame_bytes == 0 { Saved::Unchanged } else { Saved::ByCfa(-16) },
        })
    }

    /// The caller's registers, or `None` if there is no caller. `read` gives a word of the stack.
    pub(crate) fn apply(
        self,
        now: Registers,
        read: impl Fn(u64) -> Option<u64>,
    ) -> Result<Option<Registers>, Truncation> {
        let Step { cfa, return_address, frame_pointer } = match self {
            Self::Outermost => return Ok(None),
            Self::SwitchesStacks => return Err(Truncation::SwitchedStacks),
            Self::Unknown => return Err(Truncation::NoRule),
            Self::Step(step) => step,
        };
        let word = |base: u64, offset: i64| {
            read(base.wrapping_add_signed(offset)).ok_or(Truncation::EndOfStack)
        };
        let sp = match cfa {
            Cfa::AboveStackPointer(offset) => now.sp.wrapping_add_signed(offset),
            Cfa::AboveFramePointer(offset) => now.fp.wrapping_add_signed(offset),
            Cfa::StoredInFrame(offset) => word(now.fp, offset)?,
        };
        if sp < now.sp {
            return Err(Truncation::NoRule);
        }
        let ip = return_address.map_or(Ok(now.lr), |offset| word(sp, offset))?;
        let ip = ip & Registers::ADDRESS_MASK;
        // In an epilogue, the slot can lie below the stack pointer, having been popped already.
        let fp = match frame_pointer {
            Saved::Unchanged => now.fp,
            Saved::ByCfa(offset) => word(sp, offset).unwrap_or(now.fp),
            Saved::ByFramePointer(offset) => word(now.fp, offset).unwrap_or(now.fp),
        };
        if ip == 0 || (sp, ip) == (now.sp, now.ip) {
            return Err(Truncation::NoRule);
        }
        Ok(Some(Registers { ip, sp, fp, lr: ip }))
    }
}

/// What has been looked up of each address so far. Looking up is slow, and needs a deep stack.
#[derive(Default)]
pub(crate) struct KnownCode {
    rules: HashMap<(FileStamp, u64), Option<Rule>>,
    eh_frame_rules: HashMap<(FileStamp, u64), Option<Rule>>,
    surroundings: HashMap<(FileStamp, u64), Option<Surroundings>>,
}

/// The instructions' bytes on both sides of an address.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings {
    pub(crate) before: [u8; 8],
    pub(crate) after: [u8; 16],
}

#[inline(never)]
fn remembered<T: Copy>(
    known: &mut HashMap<(FileStamp, u64), T>,
    image: &Image,
    address: u64,
    look_up: impl FnOnce() -> T,
) -> T {
    let key = (image.stamp(), address);
    if let Some(&found) = known.get(&key) {
        return found;
    }
    crosscut_guest::on_own_stack(|| {
        if known.len() == MOST_RULES {
            known.clear();
        }
        *known.entry(key).or_insert_with(look_up)
    })
}

/// Addresses are as the image states them.
impl KnownCode {
    /// The rule from the tables that framehop does not read.
    pub(crate) fn rule(&mut self, image: &Image, address: u64) -> Option<Rule> {
        let look_up = || image.tables.other_rule(address);
        image.tables.has_others().then(|| remembered(&mut self.rules, image, address, look_up))?
    }

    /// The rule from `.eh_frame`, which is otherwise left to framehop.
    pub(crate) fn eh_frame_rule(&mut self, image: &Image, address: u64) -> Option<Rule> {
        let look_up = || image.tables.eh_frame_rule(address);
        image.has_tables().then(|| remembered(&mut self.eh_frame_rules, image, address, look_up))?
    }

    /// Whether any table describes the code at `address`.
    pub(crate) fn is_described(&mut self, image: &Image, address: u64) -> bool {
        self.rule(image, address).is_some() || self.eh_frame_rule(image, address).is_some()
    }

    /// Whether `.eh_frame` has a rule for `address` that needs more registers than a walk keeps, or
    /// an expression that no compiler writes.
    pub(crate) fn is_beyond_reach(&mut self, image: &Image, address: u64) -> bool {
        self.eh_frame_rule(image, address) == Some(Rule::Unknown)
    }

    /// `None` if the image's file can no longer be read.
    pub(crate) fn surroundings(&mut self, image: &Image, address: u64) -> Option<Surroundings> {
        remembered(&mut self.surroundings, image, address, || image.surroundings(address))
    }
}
