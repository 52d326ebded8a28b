//! Takes apart the numbers by which an export knows processes and threads.

use crosscut_import::{ThreadKey, Timeline};

const ID_BITS: u32 = 24;
const ID_MASK: i64 = (1 << ID_BITS) - 1;

/// A `globalPid` or a `globalTid`. The thread's ID is in bits 0 to 23, and the process's above them.
#[derive(Clone, Copy)]
pub(crate) struct GlobalId(pub(crate) i64);

impl GlobalId {
    pub(crate) fn pid(self) -> u32 {
        ((self.0 >> ID_BITS) & ID_MASK) as u32
    }

    pub(crate) fn tid(self) -> u32 {
        (self.0 & ID_MASK) as u32
    }

    pub(crate) fn thread(self, timeline: &mut Timeline) -> ThreadKey {
        timeline.thread(self.pid(), self.tid())
    }
}
