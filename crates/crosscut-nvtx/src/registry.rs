//! Things with IDs, as NVTX's extensions give them.

use crate::registered::{Domain, name};

/// IDs from here up are the tool's to choose. Lower ones are the program's, within a domain.
const FIRST_DYNAMIC_ID: u64 = 1 << 32;
/// A program that registers a schema for every event must not run out of memory.
const MOST_REGISTERED: usize = 1 << 16;

/// Each value with its domain and the ID that the program chose. It takes no lock, so it works
/// after a fork.
pub(crate) struct Registry<T>(boxcar::Vec<(Domain, u64, T)>);

impl<T> Registry<T> {
    pub(crate) const fn new() -> Self {
        Self(boxcar::Vec::new())
    }

    /// `chosen_id` is 0 unless the program has chosen one.
    pub(crate) fn add(&self, domain: Domain, chosen_id: u64, value: T) -> u64 {
        if self.0.count() >= MOST_REGISTERED {
            return 0;
        }
        let index = self.0.push((domain, chosen_id, value));
        if (1..FIRST_DYNAMIC_ID).contains(&chosen_id) {
            chosen_id
        } else {
            FIRST_DYNAMIC_ID + index as u64
        }
    }

    pub(crate) fn find(&self, domain: Domain, id: u64) -> Option<&T> {
        let found = match id.checked_sub(FIRST_DYNAMIC_ID) {
            Some(index) => self.0.get(index.min(MOST_REGISTERED as u64) as usize),
            None => (self.0.iter().map(|(_, entry)| entry)).find(|(own, chosen_id, _)| {
                id != 0 && *chosen_id == id && name(*own) == name(domain)
            }),
        };
        found.map(|(.., value)| value)
    }
}
