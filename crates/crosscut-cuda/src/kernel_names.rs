//! Writes each kernel's symbol to the journal once, as a label. C++ makes some of them kilobytes long.

use std::{
    collections::BTreeMap,
    hash::BuildHasher,
    sync::{Mutex, PoisonError},
};

use crosscut_capture::note;
use crosscut_journal::{Journal, Label, Record};
use foldhash::fast::FixedState;

/// A program that generates kernels without end has them forgotten at this number.
const MOST_NAMES: usize = 1 << 16;

/// The labels' IDs by their symbols' hashes. The lock is held only to look one up or add one.
static IDS: Mutex<BTreeMap<u64, u32>> = Mutex::new(BTreeMap::new());

/// `None` if the journal has no IDs left.
pub(crate) fn label_id(journal: &Journal, symbol: &[u8]) -> Option<u32> {
    let ids = || IDS.lock().unwrap_or_else(PoisonError::into_inner);
    let hash = FixedState::default().hash_one(symbol);
    if let Some(&id) = ids().get(&hash) {
        return Some(id);
    }
    let id = journal.new_label_id()?;
    note(&Record::Label(id, Label { name: symbol, domain: None, category: 0 }));
    let mut ids = ids();
    if ids.len() == MOST_NAMES {
        ids.clear();
    }
    ids.insert(hash, id);
    Some(id)
}
