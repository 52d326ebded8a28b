//! Writes a name that never changes only once.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crosscut_journal::{Label, Record, Stream};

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
    label: &Label<'_>,
    cache: Option<&LabelCache>,
) -> Option<u32> {
    let cached = cache.map_or(0, |cache| cache.0.load(Relaxed));
    if cached >> 32 == stream.journal().serial().into() {
        Some(cached as u32)
    } else {
        define(stream, label, cache)
    }
}

fn define(stream: &mut Stream, label: &Label<'_>, cache: Option<&LabelCache>) -> Option<u32> {
    let lasting = cache.and_then(|cache| Some((cache, stream.journal().new_id()?)));
    let id = lasting.map_or(0, |(_, id)| id);
    stream.record(&Record::Label(id, *label))?;
    if let Some((cache, id)) = lasting {
        cache.0.store(u64::from(stream.journal().serial()) << 32 | u64::from(id), Relaxed);
    }
    Some(id)
}
