//! Which event waited for which.

use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

/// The name of a command or a call, which no other event of its trace has.
///
/// It is not a position: it stays the same when a trace is narrowed, so the event that it names may
/// be absent. The events of a format 1 trace have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventId(NonZeroU64);

impl EventId {
    pub(crate) const FIRST: Self = Self(NonZeroU64::MIN);

    /// `None` for 0.
    pub(crate) fn new(number: u64) -> Option<Self> {
        NonZeroU64::new(number).map(Self)
    }

    /// Its number, which is above 0.
    pub fn get(self) -> u64 {
        self.0.get()
    }

    /// The ID that is `count` after it, among those that
    /// [`Builder::reserve_ids`](crate::Builder::reserve_ids) gave.
    #[must_use]
    #[inline]
    pub fn plus(self, count: u64) -> Self {
        Self(self.0.saturating_add(count))
    }
}

row! {
    /// A command could not start, or a host wait could not return, until a command had ended.
    ///
    /// The order that a queue keeps by itself is not repeated here. So a wait for a whole queue
    /// names only the command of that queue that was the last to end.
    #[derive(Copy)]
    pub struct Dependency {
        /// The command or the call that waited.
        pub waiter: EventId,
        /// When the waiter was enqueued or called.
        pub time_ns: u64,
        /// The command that it waited for; `None` for something that the trace does not hold.
        pub awaited: Option<EventId>,
        ..
    }
}
