//! Where the fields that are read lie in each release's structures, on a 64-bit machine.
//!
//! Up to 3.12 the offsets are fixed for a release, and are listed here. From 3.13 on they can change
//! in any bug-fix release, and the interpreter lists them itself at the start of `_PyRuntime`, so only
//! the places in that list are known here. A test compares both with each release's headers.

#[cfg(test)]
mod header_check;

use crate::Memory;

const LIST_COOKIE: u64 = u64::from_le_bytes(*b"xdebugpy");
const LIST_IS_FREE_THREADED: u64 = 16;

/// Byte offsets, but for the first field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) minor: u8,
    pub(crate) first_interpreter: u64,
    pub(crate) next_interpreter: u64,
    pub(crate) first_thread: u64,
    pub(crate) next_thread: u64,
    /// The thread's `pthread_t`.
    pub(crate) thread_id: u64,
    /// The thread's innermost frame. In 3.11 and 3.12 this is in its C frame, and not in its state.
    pub(crate) current_frame: u64,
    pub(crate) c_frames: Option<CFrames>,
    pub(crate) frame: FrameLayout,
    pub(crate) code: CodeLayout,
    pub(crate) object: ObjectLayout,
}

/// From 3.10 to 3.12, each native call of the interpreter's loop has a record on the native stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CFrames {
    /// In the thread's state.
    pub(crate) innermost: u64,
    pub(crate) previous: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FrameLayout {
    pub(crate) previous: u64,
    pub(crate) code: u64,
    /// An index up to 3.10, and then a pointer.
    pub(crate) instruction: u64,
    /// A byte that tells where native code called Python: `is_entry` in 3.11, and then `owner`.
    pub(crate) entry_mark: u64,
    /// Tells whether it is a generator's: the pointer `f_gen` up to 3.10, and then the byte `owner`.
    pub(crate) owner: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CodeLayout {
    /// The qualified name, from 3.11 on.
    pub(crate) name: u64,
    pub(crate) file: u64,
    pub(crate) first_line: u64,
    pub(crate) line_table: u64,
    /// The size of its fixed part. From 3.11 on, its instructions follow that.
    pub(crate) size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ObjectLayout {
    pub(crate) type_of: u64,
    /// The size of a string's structure, after which come its characters if they are ASCII.
    pub(crate) ascii_size: u64,
    /// The same for other characters.
    pub(crate) compact_size: u64,
    /// The first bit of a string's state that gives the size of its characters.
    pub(crate) kind_bit: u32,
}

/// The fields of all objects follow the type, whatever comes before that.
impl ObjectLayout {
    /// That of a string or of bytes.
    pub(crate) fn length(&self) -> u64 {
        self.type_of + 8
    }

    pub(crate) fn string_hash(&self) -> u64 {
        self.type_of + 16
    }

    pub(crate) fn string_state(&self) -> u64 {
        self.type_of + 24
    }

    pub(crate) fn bytes_data(&self) -> u64 {
        self.type_of + 24
    }

    pub(crate) fn type_name(&self) -> u64 {
        self.type_of + 16
    }

    pub(crate) fn type_basic_size(&self) -> u64 {
        self.type_of + 24
    }
}

const PYTHON_3_9: Layout = Layout {
    minor: 9,
    first_interpreter: 32,
    next_interpreter: 0,
    first_thread: 8,
    next_thread: 8,
    thread_id: 176,
    current_frame: 24,
    c_frames: None,
    frame: FrameLayout { previous: 24, code: 32, instruction: 104, entry_mark: 0, owner: 96 },
    code: CodeLayout { name: 112, file: 104, first_line: 40, line_table: 120, size: 176 },
    object: ObjectLayout { type_of: 8, ascii_size: 48, compact_size: 72, kind_bit: 2 },
};

const PYTHON_3_10: Layout = Layout {
    minor: 10,
    c_frames: Some(CFrames { innermost: 48, previous: 8 }),
    frame: FrameLayout { instruction: 96, owner: 88, ..PYTHON_3_9.frame },
    ..PYTHON_3_9
};

const PYTHON_3_11: Layout = Layout {
    minor: 11,
    first_interpreter: 40,
    first_thread: 16,
    thread_id: 152,
    current_frame: 8,
    c_frames: Some(CFrames { innermost: 56, previous: 16 }),
    frame: FrameLayout { previous: 48, code: 32, instruction: 56, entry_mark: 68, owner: 69 },
    code: CodeLayout { name: 128, file: 112, first_line: 72, line_table: 136, size: 184 },
    ..PYTHON_3_9
};

const PYTHON_3_12: Layout = Layout {
    minor: 12,
    first_thread: 72,
    thread_id: 136,
    current_frame: 0,
    c_frames: Some(CFrames { innermost: 56, previous: 8 }),
    frame: FrameLayout { previous: 8, code: 0, instruction: 56, entry_mark: 70, owner: 70 },
    code: CodeLayout { first_line: 68, size: 192, ..PYTHON_3_11.code },
    object: ObjectLayout { ascii_size: 40, compact_size: 56, ..PYTHON_3_9.object },
    ..PYTHON_3_11
};

/// Where each group of offsets begins in the interpreter's own list.
struct ListPlaces {
    thread: u64,
    frame: u64,
    code: u64,
    object: u64,
    string: u64,
}

const LIST_OF_3_13: ListPlaces =
    ListPlaces { thread: 152, frame: 224, code: 272, object: 352, string: 536 };
const LIST_OF_3_14: ListPlaces =
    ListPlaces { thread: 176, frame: 248, code: 312, object: 400, string: 616 };

impl Layout {
    pub(crate) const KNOWN_MINORS: std::ops::RangeInclusive<u8> = 9..=14;

    /// That of a known release, whose `_PyRuntime` is at `runtime`; `None` if it has no such list.
    pub(crate) fn of(minor: u8, memory: &impl Memory, runtime: u64) -> Option<Self> {
        match minor {
            9 => Some(PYTHON_3_9),
            10 => Some(PYTHON_3_10),
            11 => Some(PYTHON_3_11),
            12 => Some(PYTHON_3_12),
            13 => Self::listed(minor, &LIST_OF_3_13, memory, runtime),
            _ => Self::listed(minor, &LIST_OF_3_14, memory, runtime),
        }
    }

    fn listed(minor: u8, places: &ListPlaces, memory: &impl Memory, runtime: u64) -> Option<Self> {
        /// No structure that is read is nearly this large.
        const LARGEST_OFFSET: u64 = 1 << 20;
        (memory.word(runtime, 0)? == LIST_COOKIE).then_some(())?;
        let at = |place: u64| memory.word(runtime, place).filter(|&it| it < LARGEST_OFFSET);
        let has_byte_for_interning = minor >= 14 && at(LIST_IS_FREE_THREADED)? != 0;
        let ascii_size = at(places.string + 24)?;
        Some(Self {
            minor,
            first_interpreter: at(40)?,
            next_interpreter: at(64)?,
            first_thread: at(72)?,
            next_thread: at(places.thread + 16)?,
            thread_id: at(places.thread + 40)?,
            current_frame: at(places.thread + 32)?,
            c_frames: None,
            frame: FrameLayout {
                previous: at(places.frame + 8)?,
                code: at(places.frame + 16)?,
                instruction: at(places.frame + 24)?,
                entry_mark: at(places.frame + 40)?,
                owner: at(places.frame + 40)?,
            },
            code: CodeLayout {
                name: at(places.code + 24)?,
                file: at(places.code + 8)?,
                first_line: at(places.code + 40)?,
                line_table: at(places.code + 32)?,
                size: at(places.code + 72)?,
            },
            object: ObjectLayout {
                type_of: at(places.object + 8)?,
                ascii_size,
                compact_size: ascii_size + 16,
                kind_bit: if has_byte_for_interning { 8 } else { 2 },
            },
        })
    }
}
