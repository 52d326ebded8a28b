//! Writes a name that comes again only once.

use std::{
    hash::BuildHasher,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use crosscut_journal::{Journal, Label, Record, Stream};
use foldhash::fast::FixedState;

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
    let Some(LabelCache(cache)) = cache else { return recent(stream, label) };
    let (cached, serial) = (cache.load(Relaxed), u64::from(journal.serial()));
    if cached >> 32 == serial {
        return Some(cached as u32);
    }
    define(stream, *label, true)
        .inspect(|&id| _ = (id != 0).then(|| cache.store(serial << 32 | u64::from(id), Relaxed)))
}

/// Many names made at run time never come again, so one gets an ID only the second time.
#[inline(always)]
fn recent(stream: &mut Stream, label: &Label<'_>) -> Option<u32> {
    let hash = FixedState::with_seed(label.category.into()).hash_one((label.name, label.domain));
    let slot = hash as usize % stream.recent_labels().len();
    let (known_hash, known_id) = stream.recent_labels()[slot];
    let has_come_before = known_hash == hash;
    if has_come_before && known_id != 0 {
        return Some(known_id);
    }
    let id = define(stream, *label, has_come_before)?;
    stream.recent_labels()[slot] = (hash, id);
    Some(id)
}

/// The ID is 0, which serves only the next entry, unless it is to last and there are IDs left.
#[inline(never)]
fn define(stream: &mut Stream, label: Label<'_>, is_to_last: bool) -> Option<u32> {
    let id = is_to_last.then(|| stream.journal().new_label_id()).flatten().unwrap_or(0);
    stream.record(&Record::Label(id, label)).map(|()| id)
}
