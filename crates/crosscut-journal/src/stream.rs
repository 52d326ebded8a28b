//! Encodes entries.
//!
//! An entry is one word wherever it can be: its kind, one small argument, and its ticks since the
//! stream's *base*. A new base is written whenever the ticks would no longer fit. An entry that
//! refers to a span or a command counts back from the newest one of its own stream. What does not
//! fit those forms becomes a [`Record`]. [`layout`](crate::layout) has the bits.

use std::{io, iter};

use crate::{
    CommandId, DeviceTimes, Journal, Outcome, Record, SpanId,
    layout::word::{self, MOST_ARGUMENT, MOST_TICKS},
    store::Store,
    ticks,
};

/// The hashes of labels that a stream defined lately, each with its ID.
pub type RecentLabels = [(u64, u32); 256];

/// One writer's part of a journal. Each method stamps its entry with the present ticks, and gives
/// `None` if the entry could not be written.
#[derive(Debug)]
pub struct Stream {
    store: Store,
    id: u32,
    uses_tsc: bool,
    base_ticks: u64,
    first_span: SpanId,
    recent_labels: Box<RecentLabels>,
    pub(crate) epoch: u64,
}

impl Stream {
    pub(crate) fn create(journal: &Journal, id: u32) -> io::Result<Self> {
        Ok(Self {
            store: Store::create(journal, id)?,
            id,
            uses_tsc: journal.uses_tsc(),
            base_ticks: 0,
            first_span: SpanId::first(journal.serial(), id),
            recent_labels: Box::new([(0, 0); 256]),
            epoch: 0,
        })
    }

    /// The journal that it belongs to.
    #[inline]
    pub fn journal(&self) -> &Journal {
        &self.store.journal
    }

    /// A number that changes whenever a thread's definitions are void: after a fork, or in a new journal.
    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Room in which the writer can remember labels. It starts as zeros.
    ///
    /// A thread-local would do, but those of a preloaded library come out of every thread's stack.
    #[inline]
    pub fn recent_labels(&mut self) -> &mut RecentLabels {
        &mut self.recent_labels
    }

    /// Begins a span.
    #[inline(always)]
    pub fn begin(&mut self, label: u32) -> Option<SpanId> {
        self.open_span(word::BEGIN, label)
    }

    /// Begins a later poll of an asynchronous span.
    #[inline(always)]
    pub fn resume(&mut self, label: u32) -> Option<SpanId> {
        self.open_span(word::RESUME, label)
    }

    #[inline(always)]
    fn open_span(&mut self, kind: u64, label: u32) -> Option<SpanId> {
        self.stamp(kind, label, iter::empty())?;
        self.store.counts.spans += 1;
        Some(self.first_span.plus(self.store.counts.spans - 1))
    }

    /// Ends a span that began in any stream of this journal.
    #[inline(always)]
    pub fn end(&mut self, span: SpanId) -> Option<()> {
        let back = self.first_span.plus(self.store.counts.spans).0.get().wrapping_sub(span.0.get());
        if back <= self.store.counts.spans.min(MOST_ARGUMENT.into()) {
            return self.stamp(word::END, back as u32, iter::empty());
        }
        self.end_distant(span)
    }

    #[cold]
    fn end_distant(&mut self, span: SpanId) -> Option<()> {
        span.is_of_serial(self.journal().serial()).then(|| self.record(&Record::End(span)))?
    }

    /// Notes that an enqueue call is about to be made.
    #[inline(always)]
    pub fn enqueue(&mut self, site: u32) -> Option<CommandId> {
        self.stamp(word::ENQUEUE, site, iter::empty())?;
        self.store.counts.commands += 1;
        Some(CommandId::new(self.id, self.store.counts.commands - 1))
    }

    /// Notes that a wait or a build is about to be made.
    #[inline]
    pub fn call(&mut self, site: u32) -> Option<()> {
        self.stamp(word::CALL, site, iter::empty())
    }

    /// Notes that the innermost enqueue or call returned.
    #[inline(always)]
    pub fn returned(&mut self, refused: bool) -> Option<()> {
        self.stamp(word::RETURNED, refused.into(), iter::empty())
    }

    /// Notes how a command of any stream ended.
    #[inline(always)]
    pub fn outcome(&mut self, command: CommandId, outcome: Outcome) -> Option<()> {
        if let Outcome::Times(DeviceTimes { queued, submit, start, end }) = outcome {
            let queued_ns = submit.wrapping_sub(queued);
            let submitted_ns = start.wrapping_sub(submit);
            let running_ns = end.wrapping_sub(start);
            let back = self.store.counts.commands.wrapping_sub(command.index());
            let is_recent = command.stream() == self.id && back <= MOST_ARGUMENT.into();
            let gaps_fit = queued_ns.max(submitted_ns) <= u32::MAX.into();
            if is_recent && gaps_fit && running_ns <= MOST_TICKS {
                let head = word::pack(word::TIMES, back as u32, running_ns);
                return self.store.push(head, [queued, queued_ns << 32 | submitted_ns].into_iter());
            }
        }
        self.unusual_outcome(command, outcome)
    }

    #[inline(never)]
    fn unusual_outcome(&mut self, command: CommandId, outcome: Outcome) -> Option<()> {
        self.record(&Record::Outcome(command, outcome))
    }

    /// Writes a record of up to 16 MiB.
    #[inline(never)]
    pub fn record(&mut self, record: &Record<'_>) -> Option<()> {
        match postcard::to_slice(record, &mut [0; 128]) {
            Ok(bytes) => self.record_bytes(bytes),
            Err(_) => self.record_bytes(&postcard::to_stdvec(record).ok()?),
        }
    }

    fn record_bytes(&mut self, bytes: &[u8]) -> Option<()> {
        let length = u32::try_from(bytes.len()).ok().filter(|length| *length <= MOST_ARGUMENT)?;
        let words = bytes.chunks(8).map(|chunk| match chunk.try_into() {
            Ok(whole) => u64::from_le_bytes(whole),
            Err(_) => chunk.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        });
        self.stamp(word::RECORD, length, words)
    }

    #[inline(always)]
    fn stamp(
        &mut self,
        kind: u64,
        argument: u32,
        rest: impl ExactSizeIterator<Item = u64>,
    ) -> Option<()> {
        let now = ticks::now(self.uses_tsc);
        if now.wrapping_sub(self.base_ticks) > MOST_TICKS {
            self.rebase(now)?;
        }
        self.store.push(word::pack(kind, argument, now - self.base_ticks), rest)
    }

    #[cold]
    fn rebase(&mut self, now: u64) -> Option<()> {
        self.store.push(word::pack(word::RECORD, 0, 0), iter::once(now))?;
        self.store.note_time();
        self.base_ticks = now;
        Some(())
    }
}
