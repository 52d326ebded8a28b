//! Adds up what could not be read of a journal.

use crosscut_journal::{Counts, Damage, Inventory, StoredStream};
use crosscut_trace::Notice;

use crate::notices;

/// What a journal should have held and does not.
#[derive(Default)]
pub(crate) struct Losses {
    /// The spans and commands that are known to be lost.
    pub(crate) counts: Counts,
    /// Entries that could be read, but refer to something that could not.
    pub(crate) orphans: u64,
    missing_streams: u64,
    unreadable_streams: Vec<Notice>,
    threads: DamagedStreams,
    recorder: DamagedStreams,
}

#[derive(Default)]
struct DamagedStreams {
    count: u64,
    bytes: u64,
    lost_bytes: u64,
}

impl Losses {
    pub(crate) fn note_inventory(&mut self, inventory: &Inventory) {
        self.missing_streams += inventory.missing;
        for (id, error) in &inventory.unreadable {
            self.unreadable_streams.push(notices::unreadable_stream(*id, error));
        }
    }

    pub(crate) fn note_thread_stream(&mut self, stream: &StoredStream, damage: Damage) {
        self.threads.add(stream, damage);
        self.counts.spans = self.counts.spans.saturating_add(damage.lost.spans);
        self.counts.commands = self.counts.commands.saturating_add(damage.lost.commands);
    }

    pub(crate) fn note_recorder_stream(&mut self, stream: &StoredStream, damage: Damage) {
        self.recorder.add(stream, damage);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.notices().is_empty()
    }

    pub(crate) fn notices(&self) -> Vec<Notice> {
        let mut all = Vec::new();
        if self.missing_streams > 0 {
            all.push(notices::missing_streams(self.missing_streams));
        }
        all.extend(self.unreadable_streams.iter().cloned());
        if let DamagedStreams { count: count @ 1.., bytes, lost_bytes } = self.threads {
            all.push(notices::damaged_thread_streams(count, lost_bytes, bytes));
        }
        if let DamagedStreams { count: 1.., bytes, lost_bytes } = self.recorder {
            all.push(notices::damaged_recorder_stream(lost_bytes, bytes));
        }
        if self.orphans > 0 {
            all.push(notices::orphaned_entries(self.orphans));
        }
        all
    }
}

impl DamagedStreams {
    fn add(&mut self, stream: &StoredStream, damage: Damage) {
        self.count += 1;
        self.bytes = self.bytes.saturating_add(stream.bytes());
        self.lost_bytes = self.lost_bytes.saturating_add(damage.bytes);
    }
}
