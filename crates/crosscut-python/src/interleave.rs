//! Puts a thread's Python frames among its native ones.
//!
//! A stack grows downwards, so both kinds are put in falling order of address: a native frame by its
//! stack pointer, and a Python frame by its [anchor](crate::frames). A Python frame that has none
//! stays with its caller. Python 3.9 keeps no anchors, but the native code that runs a frame holds
//! that frame's address, so it is looked for on the stack.
//!
//! The kernel copies a sample's native stack at once, but its Python frames are read a moment later.
//! By then the thread may have left the native call that was sampled, and Python may be at another
//! line or in another function. That is harmless to Python's totals, since any moment is as good a
//! sample as another. But it must not seem that this line made that call. So the interpreter's native
//! frames around the call are compared with the copy. They stand still while the call lasts. If they
//! have changed, the call goes under [`Frame::JustBefore`].

use std::{ops::Range, sync::Arc};

use crosscut_unwind::{AddressSpace, Stack};

use crate::{Function, Interpreter, Memory, PythonStack, frames::RawFrame};

/// A frame of a stack that has both kinds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Frame {
    /// An address in native code.
    Native(u64),
    /// A function of Python's, and the line that it has reached.
    Python(Arc<Function>, Option<u32>),
    /// What is beneath this was sampled just before Python reached the frame above it.
    JustBefore,
}

/// What can be told of the time between the walk of a native stack and the reading of Python's.
pub trait Staleness {
    /// The word of the native stack at `address`, as it was when that was walked.
    fn word_then(&self, address: u64) -> Option<u64>;

    /// Whether these addresses of the native stack have changed since.
    fn has_changed(&self, addresses: Range<u64>) -> bool;

    /// Whether the thread has blocked since, which would charge its CPU time to a wait.
    fn has_blocked(&self) -> bool;

    /// Whether the code at `address` only serves the interpreter, as the C library does.
    fn is_system(&self, address: u64) -> bool;
}

/// A native frame, with the addresses of its own part of the stack.
struct Native {
    address: u64,
    data: Range<u64>,
    is_interpreter: bool,
}

impl Interpreter {
    /// The whole stack, innermost first. `None` if a Python frame has no code object, as when the
    /// chain changed while it was read.
    pub fn interleave(
        &mut self,
        memory: &impl Memory,
        space: &AddressSpace,
        native: &Stack,
        python: &PythonStack,
        staleness: &impl Staleness,
    ) -> Option<Vec<Frame>> {
        let natives = self.outermost_first(space, native);
        let anchors = self.anchors(&natives, python, staleness);
        let moved = first_moved(&natives, &anchors, staleness);
        let (current, earlier) = natives.split_at(moved.unwrap_or(natives.len()));

        let codes = python.frames.iter().map(|raw| raw.code);
        memory.prefetch(codes.flat_map(|code| self.codes.pieces(&self.layout, code)));

        let mut frames = Vec::new();
        let mut current = current.iter().peekable();
        for (raw, &anchor) in python.frames.iter().rev().zip(&anchors) {
            while let Some(caller) = current.next_if(|frame| frame.data.end > anchor) {
                frames.push(Frame::Native(caller.address));
            }
            frames.extend(self.name(memory, raw)?);
        }
        frames.extend(current.map(|frame| Frame::Native(frame.address)));

        let is_in_library =
            |frame: &Native| !frame.is_interpreter && !staleness.is_system(frame.address);
        let may_have_moved = moved.is_some() || natives.last().is_some_and(|it| it.is_interpreter);
        if !python.is_empty()
            && (earlier.iter().any(is_in_library) || may_have_moved && staleness.has_blocked())
        {
            frames.push(Frame::JustBefore);
        }
        frames.extend(earlier.iter().map(|frame| Frame::Native(frame.address)));
        frames.reverse();
        Some(frames)
    }

    /// Generated code that the interpreter calls is its own: a trampoline, or its JIT compiler's.
    fn outermost_first(&self, space: &AddressSpace, stack: &Stack) -> Vec<Native> {
        let mut natives = Vec::<Native>::new();
        let mut end = None;
        for (&address, &start) in stack.addresses().iter().zip(stack.pointers()).rev() {
            let data = start..end.replace(start).unwrap_or(start.saturating_add(1));
            match natives.last_mut() {
                Some(caller) if caller.is_interpreter && space.locate(address).is_none() => {
                    caller.data.start = start;
                }
                _ => natives.push(Native { address, data, is_interpreter: self.holds(address) }),
            }
        }
        natives
    }

    /// Where each Python frame belongs, outermost first. They never rise.
    fn anchors(
        &self,
        natives: &[Native],
        python: &PythonStack,
        staleness: &impl Staleness,
    ) -> Vec<u64> {
        let outermost = natives.iter().find(|frame| frame.is_interpreter);
        let mut anchor = outermost.map_or(u64::MAX, |frame| frame.data.start);
        let place = |raw: &RawFrame| {
            let found = match self.layout.minor {
                9 => highest_copy(raw.address, anchor, natives, staleness),
                _ => raw.anchor,
            };
            anchor = found.map_or(anchor, |found| found.min(anchor));
            anchor
        };
        python.frames.iter().rev().map(place).collect()
    }

    /// The inner result is `None` for a frame that is no function of the program's.
    fn name(&mut self, memory: &impl Memory, raw: &RawFrame) -> Option<Option<Frame>> {
        let type_name = memory.word(self.code_type, self.layout.object.type_name())?;
        let code = self.codes.get(memory, &self.layout, type_name, raw.code)?;
        // From 3.13 on, a frame with this for its file checks what a class's `__init__` returns.
        let is_shim = code.function.file == "__init__";
        Some((!is_shim).then(|| Frame::Python(code.function.clone(), code.lines.at(raw.offset))))
    }
}

/// The highest address below `limit`, in the interpreter's native frames, that holds `value`.
fn highest_copy(
    value: u64,
    limit: u64,
    natives: &[Native],
    staleness: &impl Staleness,
) -> Option<u64> {
    let frames = natives.iter().filter(|frame| frame.is_interpreter);
    let slots =
        frames.flat_map(|frame| (frame.data.start / 8..frame.data.end.min(limit) / 8).rev());
    slots.map(|slot| slot * 8).find(|&address| staleness.word_then(address) == Some(value))
}

/// The place of the outermost call from Python into native code that has since returned.
fn first_moved(natives: &[Native], anchors: &[u64], staleness: &impl Staleness) -> Option<usize> {
    let is_call =
        |&place: &usize| natives[place - 1].is_interpreter && !natives[place].is_interpreter;
    (1..natives.len()).filter(is_call).find(|&place| {
        let return_slot = natives[place].data.end.saturating_sub(8);
        let Some(&anchor) = anchors.iter().rfind(|&&anchor| anchor > return_slot) else {
            return false;
        };
        let running = natives[..place].iter().rfind(|frame| frame.data.end > anchor);
        staleness.has_changed(return_slot..running.map_or(anchor, |frame| frame.data.end))
    })
}
