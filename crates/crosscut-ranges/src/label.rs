//! Writes a name that comes again only once.

use std::{
    cell::Cell,
    hash::BuildHasher,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use crosscut_journal::{Journal, Label, Record, Stream};
use foldhash::fast::FixedState;

const RECENT_LABELS: usize = 256;

thread_local! {
    /// The hashes of labels that came without a cache, each with its ID once it has one.
    static RECENT: [Cell<(u64, u32)>; RECENT_LABELS] = const { [const { Cell::new((0, 0)) }; RECENT_LABELS] };
}

/// Remembers the ID that the journal has for one label. Always use it with that label.
#[derive(Debug, Default)]
pub struct LabelCache(
    /// The journal's serial number, above the ID.
    AtomicU64,
);

impl LabelCache {
    /// A cache that holds nothing yet.
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }
}

/// The ID by which the next entry can name `label`.
#[inline(always)]
pub(crate) fn id(
    stream: &mut Stream,
    journal: &Journal,
    label: &Label<'_>,
    cache: Option<&LabelCache>,
) -> Option<u32> {
    let Some(LabelCache(cache)) = cache else { return recent(stream, journal.serial(), label) };
    let (cached, serial) = (cache.load(Relaxed), u64::from(journal.serial()));
    if cached >> 32 == serial {
        return Some(cached as u32);
    }
    define(stream, *label, true)
        .inspect(|&id| _ = (id != 0).then(|| cache.store(serial << 32 | u64::from(id), Relaxed)))
}

/// Many names made at run time never come again, so one gets an ID only the second time.
#[inline(always)]
fn recent(stream: &mut Stream, serial: u32, label: &Label<'_>) -> Option<u32> {
    let seed = u64::from(serial) << 32 | u64::from(label.category);
    let hash = FixedState::with_seed(seed).hash_one((label.name, label.domain));
    RECENT.with(|recent| {
        let slot = &recent[hash as usize % RECENT_LABELS];
        match slot.get() {
            (known, id @ 1..) if known == hash => Some(id),
            (known, _) => define(stream, *label, known == hash).inspect(|&id| slot.set((hash, id))),
        }
    })
}

/// The ID is 0, which serves only the next entry, unless it is to last and there are IDs left.
#[inline(never)]
fn define(stream: &mut Stream, label: Label<'_>, is_to_last: bool) -> Option<u32> {
    let id = is_to_last.then(|| stream.journal().new_label_id()).flatten().unwrap_or(0);
    stream.record(&Record::Label(id, label)).map(|()| id)
}
