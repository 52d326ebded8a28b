//! Notices the processes that become another user.
//!
//! The journal and the agent are private to the recorder's user. A process that has changed user
//! can reach neither, so it cannot even count what it loses. The kernel sends no notice of the
//! change, so the recorder looks: at each process as it ends, and at a few running ones at each tick.

use std::collections::BTreeSet;

use crosscut_journal::Notice;

use crate::{notices, processes::Status};

const LOOKS_PER_TICK: usize = 4;

#[derive(Default)]
pub(crate) struct UserChanges {
    /// The names of the programs that were seen to run as another user.
    programs: BTreeSet<String>,
    /// The process that was looked at last.
    cursor: u32,
}

impl UserChanges {
    pub(crate) fn look_at(&mut self, pid: u32) {
        let Some(status) = Status::read(pid) else { return };
        // The last of its four IDs is the one that files are opened with.
        let user = status.field("Uid").and_then(|ids| ids.split('\t').nth(3)?.parse::<u32>().ok());
        if user.is_some_and(|user| user != rustix::process::geteuid().as_raw()) {
            self.programs.extend(status.field("Name").map(String::from));
        }
    }

    /// An ordinary user's process changes user only at an `exec`, which perf_event reports as its end.
    pub(crate) fn look_at_some(&mut self, living: &BTreeSet<u32>) {
        if !rustix::process::geteuid().is_root() {
            return;
        }
        let in_turn = living.range(self.cursor + 1..).chain(living.range(..=self.cursor));
        for &pid in in_turn.take(LOOKS_PER_TICK) {
            self.look_at(pid);
            self.cursor = pid;
        }
    }

    pub(crate) fn notice(&self) -> Option<Notice> {
        let programs: Vec<_> = self.programs.iter().map(String::as_str).collect();
        (!programs.is_empty()).then(|| notices::changed_user(&programs.join(", ")))
    }
}
