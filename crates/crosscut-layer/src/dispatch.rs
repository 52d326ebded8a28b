//! Finds the table to which a hook passes its call on.

use std::sync::OnceLock;

use crate::cl::{Dispatch, Handle};

/// The table beneath the layer, if a loader has set the layer up.
pub(crate) static BENEATH: OnceLock<Dispatch> = OnceLock::new();
/// The drivers whose tables were patched, filled from the front.
pub(crate) static WRAPPED: [OnceLock<Wrapped>; 16] = [const { OnceLock::new() }; 16];

/// A driver whose table has the hooks in it.
pub(crate) struct Wrapped {
    /// The address of that table.
    pub(crate) table: usize,
    pub(crate) entries: usize,
    /// What the table held before.
    pub(crate) original: Dispatch,
}

pub(crate) fn wrapped() -> impl Iterator<Item = &'static Wrapped> {
    WRAPPED.iter().map_while(OnceLock::get)
}

/// Where a call about `object` goes next.
///
/// A process can have two loaders, and so both routes. The layer then steps over a driver's hooks.
#[inline]
pub(crate) fn next(object: Handle) -> &'static Dispatch {
    let original = |driver: &'static Wrapped| &driver.original;
    let own = wrapped().find(|driver| driver.table == object.table() as usize).map(original);
    own.or_else(|| BENEATH.get())
        .or_else(|| wrapped().next().map(original))
        .unwrap_or(&Dispatch::EMPTY)
}
