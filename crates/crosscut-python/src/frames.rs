//! Follows a thread's chain of Python frames.
//!
//! Native code and Python can call each other to any depth. Each time that native code calls Python,
//! the interpreter's loop gets a native frame, and from 3.10 on it keeps a record in that frame. The
//! record's address is the *anchor* of the Python frame that was called, and says where in the native
//! stack it belongs. Frames that Python itself called have none, from 3.11 on.
//!
//! A generator cuts its link to its caller whenever it yields. So a chain that is read while its thread
//! runs on can end at one. The callers are then taken from a second reading.

use crate::{Memory, layout::Layout};

/// A deeper stack keeps its innermost frames. It also ends a walk through a chain that was changing.
const MOST_FRAMES: usize = 1024;
/// From 3.12 on, an `owner` of at least this marks a frame that is only such a record.
const OWNED_BY_NATIVE_STACK: u8 = 3;
/// A thread's state holds its outermost C frame within this many bytes.
const THREAD_STATE_BYTES: u64 = 512;
/// From 3.14 on, the lowest bits of a reference are flags.
const REFERENCE_FLAGS: u64 = 3;

/// One Python frame, as it was in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RawFrame {
    /// Its own address.
    pub(crate) address: u64,
    pub(crate) code: u64,
    /// How many bytes into its code it has come; past the end if it has not begun.
    pub(crate) offset: u64,
    pub(crate) anchor: Option<u64>,
}

/// A thread's Python frames, innermost first.
#[derive(Debug, Default)]
pub struct PythonStack {
    pub(crate) frames: Vec<RawFrame>,
    c_frames: Vec<u64>,
}

impl PythonStack {
    /// Whether the thread was in no Python function.
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    /// Whether the chain ends at a frame that is not the thread's own, but a generator's.
    pub(crate) fn lacks_callers(&self, memory: &impl Memory, layout: &Layout) -> bool {
        let Some(outermost) = self.frames.last().filter(|_| self.frames.len() < MOST_FRAMES) else {
            return false;
        };
        match layout.minor {
            9 | 10 => memory.word(outermost.address, layout.frame.owner) != Some(0),
            11 => memory.field(outermost.address, layout.frame.owner) != Some([0]),
            _ => outermost.anchor.is_none(),
        }
    }

    /// Puts frames that lacked their callers beneath these, unless they have been resumed here.
    pub(crate) fn adopt(&mut self, orphans: &[RawFrame]) {
        let outermost = orphans.last().map(|frame| frame.address);
        if !self.frames.iter().any(|frame| Some(frame.address) == outermost) {
            self.frames
                .splice(..0, orphans.iter().map(|&frame| RawFrame { anchor: None, ..frame }));
        }
    }

    /// `None` if the chain led to memory that cannot be read.
    #[inline]
    pub(crate) fn read(
        &mut self,
        memory: &impl Memory,
        layout: &Layout,
        thread: u64,
    ) -> Option<()> {
        self.frames.clear();
        let c_frame = match layout.c_frames {
            Some(c_frames) => memory.word(thread, c_frames.innermost)?,
            None => 0,
        };
        let holder = if matches!(layout.minor, 11 | 12) { c_frame } else { thread };
        let mut address = memory.word(holder, layout.current_frame)?;
        for _ in 0..MOST_FRAMES {
            if address == 0 {
                break;
            }
            self.add(memory, layout, address)?;
            address = memory.word(address, layout.frame.previous)?;
        }
        if matches!(layout.minor, 10 | 11) {
            self.anchor_to_c_frames(memory, layout, thread, c_frame, address == 0)?;
        }
        Some(())
    }

    /// In 3.10 and 3.11, this gives a frame that needs an anchor the stand-in 0.
    #[inline(always)]
    fn add(&mut self, memory: &impl Memory, layout: &Layout, address: u64) -> Option<()> {
        let mark = || memory.field(address, layout.frame.entry_mark).map(|[mark]| mark);
        if layout.minor >= 12 && mark()? >= OWNED_BY_NATIVE_STACK {
            if let Some(called) = self.frames.last_mut() {
                called.anchor.get_or_insert(address);
            }
            return Some(());
        }
        let code = memory.word(address, layout.frame.code)? & !REFERENCE_FLAGS;
        let index =
            || Some(i64::from(memory.int(address, layout.frame.instruction)?).cast_unsigned());
        let offset = match layout.minor {
            9 => index()?,
            10 => index()?.wrapping_mul(2),
            _ => {
                let instruction = memory.word(address, layout.frame.instruction)?;
                instruction.wrapping_sub(code.wrapping_add(layout.code.size))
            }
        };
        let needs_anchor = layout.minor == 10 || layout.minor == 11 && mark()? != 0;
        self.frames.push(RawFrame { address, code, offset, anchor: needs_anchor.then_some(0) });
        Some(())
    }

    /// The two chains are read at different moments, so they are paired from their outer ends, which
    /// change least. The outermost C frame is in the thread's state, and is no anchor.
    /// Python 3.10 leaves garbage in that one's link, so it is known by its address.
    fn anchor_to_c_frames(
        &mut self,
        memory: &impl Memory,
        layout: &Layout,
        thread: u64,
        mut c_frame: u64,
        is_whole: bool,
    ) -> Option<()> {
        self.c_frames.clear();
        while c_frame.wrapping_sub(thread) >= THREAD_STATE_BYTES
            && self.c_frames.len() < MOST_FRAMES
        {
            self.c_frames.push(c_frame);
            c_frame = memory.word(c_frame, layout.c_frames?.previous)?;
        }
        let wanted = self.frames.iter().filter(|frame| frame.anchor.is_some()).count();
        if !is_whole {
            self.c_frames.truncate(wanted);
        }
        for frame in self.frames.iter_mut().rev().filter(|frame| frame.anchor.is_some()) {
            frame.anchor = self.c_frames.pop();
        }
        Some(())
    }
}
