//! Reads the stacks of blocked threads, from outside.
//!
//! The kernel takes a sample at a thread switch only for root. But a blocked thread's stack stands
//! still, so it can be read through `/proc` at leisure.

use std::io;

use crosscut_journal::Notice;

use crate::{
    Blocked, Observation, Truncation,
    memory::LiveMemory,
    notices,
    system_call::SystemCall,
    tree::{Sink, ThreadAt, Tree},
};

#[derive(Default)]
pub(crate) struct BlockedStacks {
    read: u64,
    refused: u64,
}

/// A blocked thread whose frames are in the [`Tree`].
pub(crate) struct Sighting {
    call: SystemCall,
    pub(crate) truncation: Option<Truncation>,
}

impl BlockedStacks {
    /// Walks a thread's stack, if it is blocked. Follow this with [`Sighting::report`].
    pub(crate) fn look(&mut self, tree: &mut Tree, thread: ThreadAt) -> Option<Sighting> {
        let ThreadAt { pid, tid, .. } = thread;
        let is_32_bit = tree.processes.get(&pid).is_some_and(|it| it.space.word_bytes() == 4);
        let mut walk = || {
            let Some(call) = SystemCall::read(pid, tid, is_32_bit)? else { return Ok(None) };
            let memory = LiveMemory::new(pid, tid);
            memory.file().map_err(io::Error::kind)?;
            let truncation = tree.walk_blocked(thread, &call, &memory);
            io::Result::Ok(Some(Sighting { call, truncation }))
        };
        match walk() {
            Ok(Some(sighting)) => {
                self.read += 1;
                Some(sighting)
            }
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                self.refused += 1;
                None
            }
            Ok(None) | Err(_) => None,
        }
    }

    /// A process refuses for a moment while it ends, which is not worth a word.
    pub(crate) fn notice(&self) -> Option<Notice> {
        let is_notable = self.refused > 0 && (self.read == 0 || self.refused > 2 + self.read / 20);
        is_notable.then(|| notices::blocked_stacks_refused(self.refused, self.refused + self.read))
    }
}

impl Sighting {
    /// The thread's time is when the look began.
    pub(crate) fn report(self, tree: &mut Tree, thread: ThreadAt, until_ns: u64, sink: Sink<'_>) {
        let SystemCall { name: call, wakers, .. } = self.call;
        let sample = tree.sample(thread, 1, self.truncation);
        sink(Observation::Blocked(Blocked { sample, until_ns, call, wakers }));
    }
}
