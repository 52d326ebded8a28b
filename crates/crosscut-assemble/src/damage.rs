//! Adds up what could not be read of a journal, and puts it into words.

use crosscut_journal::{Counts, Damage, Inventory, StoredStream};

/// What a journal should have held and does not.
#[derive(Default)]
pub(crate) struct Losses {
    /// The spans and commands that are known to be lost.
    pub(crate) counts: Counts,
    /// Entries that could be read, but refer to something that could not.
    pub(crate) orphans: u64,
    missing_streams: u64,
    unreadable_streams: Vec<String>,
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
        let unreadable = inventory.unreadable.iter();
        self.unreadable_streams
            .extend(unreadable.map(|(id, error)| format!("{id}.stream: {error}")));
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
        self.warnings().is_empty()
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.missing_streams > 0 {
            warnings.push(format!(
                "the journal is damaged: streams that are missing or empty, and whose events are \
                 lost without being counted: {}",
                self.missing_streams
            ));
        }
        for stream in &self.unreadable_streams {
            warnings.push(format!(
                "a stream of the journal cannot be read, so its events are lost without being \
                 counted: {stream}"
            ));
        }
        if self.threads.count > 0 {
            warnings.push(format!(
                "the journal is damaged: {} of the spans and commands in {} of its streams are \
                 lost, which may be more than the counts of what was lost; spans that were open \
                 there end there",
                self.threads.share(),
                self.threads.count
            ));
        }
        if self.recorder.count > 0 {
            warnings.push(format!(
                "the journal is damaged: {} of the recorder's samples, counters and notes are lost \
                 without being counted, and later samples may have no stack",
                self.recorder.share()
            ));
        }
        if self.orphans > 0 {
            warnings.push(format!(
                "entries of the journal left out because what they refer to is lost: {}",
                self.orphans
            ));
        }
        warnings
    }
}

impl DamagedStreams {
    fn add(&mut self, stream: &StoredStream, damage: Damage) {
        self.count += 1;
        self.bytes = self.bytes.saturating_add(stream.bytes());
        self.lost_bytes = self.lost_bytes.saturating_add(damage.bytes);
    }

    fn share(&self) -> String {
        let percent = 100.0 * self.lost_bytes as f64 / self.bytes.max(1) as f64;
        format!("{} bytes ({percent:.1}%)", self.lost_bytes)
    }
}
