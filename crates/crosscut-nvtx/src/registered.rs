//! The text behind the handles that the program is given.

use std::{collections::BTreeMap, sync::Mutex};

use crosscut_ranges::LabelCache;

/// A domain, or a string registered in one.
pub(crate) struct Registered {
    pub(crate) text: String,
    pub(crate) domain: Domain,
    /// For the label with this text and domain, and no category.
    pub(crate) cache: LabelCache,
}

/// `None` is the default domain, which the program passes as null.
pub(crate) type Domain = Option<&'static Registered>;

pub(crate) fn name(domain: Domain) -> Option<&'static str> {
    domain.map(|domain| domain.text.as_str())
}

/// Registering the same again takes no more memory.
pub(crate) fn register(domain: Domain, text: &str) -> &'static Registered {
    type Key = (Option<&'static str>, &'static str);
    static ALL: Mutex<BTreeMap<Key, &'static Registered>> = Mutex::new(BTreeMap::new());
    // A fork can leave the lock held for ever, and a duplicate does no harm.
    let mut all = ALL.try_lock().ok();
    if let Some(known) = all.as_ref().and_then(|all| all.get(&(name(domain), text)).copied()) {
        return known;
    }
    let new =
        &*Box::leak(Box::new(Registered { text: text.into(), domain, cache: LabelCache::new() }));
    all.as_mut().map(|all| all.insert((name(domain), &new.text), new));
    new
}
