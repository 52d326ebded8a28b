//! Decodes each distinct name once. A file repeats a few thousand names millions of times.

use crosscut_import::{CallName, HostMemory, RangeKind, RangeName, Timeline, Work};
use crosscut_trace::{Id, Label, Location, Operation, StackId};
use foldhash::HashMap;

use crate::{
    json::{self, Decoded},
    python,
};

/// A range's name, once it is in the trace.
#[derive(Clone)]
pub(crate) struct NamedRange {
    pub(crate) label: Id<Label>,
    pub(crate) kind: Option<RangeKind>,
    pub(crate) fields: Vec<(String, String)>,
}

/// What each name has been found to mean.
#[derive(Default)]
pub(crate) struct Names {
    kernels: Cache<Id<Operation>>,
    copies: Cache<Id<Operation>>,
    calls: Cache<CallName>,
    ranges: Cache<NamedRange>,
    frames: Cache<Location>,
    call_stacks: Cache<Option<StackId>>,
    /// Set by a name that is not valid JSON, until the caller clears it.
    pub(crate) met_invalid: bool,
}

impl Names {
    pub(crate) fn kernel(&mut self, timeline: &mut Timeline, bytes: &[u8]) -> Id<Operation> {
        let meaning = |name: &str| timeline.operation(Work::Kernel(name));
        self.kernels.get(bytes, json::decode, meaning, &mut self.met_invalid)
    }

    pub(crate) fn copy(&mut self, timeline: &mut Timeline, bytes: &[u8]) -> Id<Operation> {
        let meaning = |name: &str| timeline.operation(copy_named(name));
        self.copies.get(bytes, json::decode, meaning, &mut self.met_invalid)
    }

    pub(crate) fn call(&mut self, timeline: &mut Timeline, bytes: &[u8]) -> CallName {
        let meaning = |name: &str| timeline.call_name(name);
        self.calls.get(bytes, json::decode, meaning, &mut self.met_invalid)
    }

    pub(crate) fn range(&mut self, timeline: &mut Timeline, bytes: &[u8]) -> NamedRange {
        let meaning = |name: &str| {
            let RangeName { folded, kind, fields } = RangeName::new(name);
            NamedRange { label: timeline.builder().add(Label::new(folded)), kind, fields }
        };
        self.ranges.get(bytes, json::decode, meaning, &mut self.met_invalid)
    }

    pub(crate) fn frame(&mut self, timeline: &mut Timeline, bytes: &[u8]) -> Location {
        let meaning = |name: &str| python::frame(timeline.builder(), name);
        self.frames.get(bytes, json::decode_path, meaning, &mut self.met_invalid)
    }

    pub(crate) fn call_stack(&mut self, timeline: &mut Timeline, bytes: &[u8]) -> Option<StackId> {
        let meaning = |stack: &str| python::call_stack(timeline.builder(), stack);
        self.call_stacks.get(bytes, json::decode_path, meaning, &mut self.met_invalid)
    }
}

/// A cache starts afresh at this size. A file with more names than this hardly repeats them.
const MOST_CACHED: usize = 50_000;

/// For a name's bytes, its meaning and whether they were invalid.
struct Cache<T>(HashMap<Box<[u8]>, (T, bool)>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T: Clone> Cache<T> {
    fn get(
        &mut self,
        bytes: &[u8],
        decode: fn(&[u8]) -> Decoded,
        meaning_of: impl FnOnce(&str) -> T,
        met_invalid: &mut bool,
    ) -> T {
        let (meaning, was_invalid) = self.0.get(bytes).cloned().unwrap_or_else(|| {
            let Decoded { text, was_invalid } = decode(bytes);
            let entry = (meaning_of(&text), was_invalid);
            if self.0.len() >= MOST_CACHED {
                self.0.clear();
            }
            self.0.insert(bytes.into(), entry.clone());
            entry
        });
        *met_invalid |= was_invalid;
        meaning
    }
}

/// Reads a name such as `Memcpy HtoD (Pageable -> Device)`.
fn copy_named(name: &str) -> Work<'_> {
    let direction = name
        .split(' ')
        .find(|word| matches!(word.as_bytes(), [b'A'..=b'Z', b't', b'o', b'A'..=b'Z']));
    let memories = [
        ("Pageable", HostMemory::Pageable),
        ("Pinned", HostMemory::Pinned),
        ("Managed", HostMemory::Unified),
    ];
    let memory = memories.into_iter().find(|(word, _)| name.contains(word));
    Work::Copy(direction, memory.map(|(_, memory)| memory))
}
