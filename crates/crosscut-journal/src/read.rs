//! Decodes a stream's entries, and goes on after damage.
//!
//! Entries have no framing, so after damage the next place that surely starts one is the start of
//! the next chunk. The part that is skipped, a *gap*, takes two things with it:
//!
//! - **Numbering.** Spans and commands are numbered by counting, so those after a gap get lower
//!   numbers here than their writer gave them. A reference that counts back from an entry still
//!   holds if it does not cross a gap. One by the writer's own number holds only if it is to
//!   something before the first gap. Entries with other references are left out.
//! - **The base of the ticks**, if the gap held a new one. Time then seems to go backwards, and
//!   entries are left out until the next base.

use crate::{
    CommandId, DeviceTimes, Entry, Error, Outcome, Record, SpanId, StoredStream, layout::word,
    words::Words,
};

/// How many spans and commands there are in some part of a stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Beginnings and resumptions.
    pub spans: u64,
    /// Enqueues.
    pub commands: u64,
}

/// What could not be read of a stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Damage {
    /// The size of the entries that were skipped.
    pub bytes: u64,
    /// Those of them that are known. The writer's own counts leave out its last chunk.
    pub lost: Counts,
    /// How many came before the first gap, and so have the numbers that their writer gave them.
    pub intact: Counts,
}

/// Reads a stream's entries in order.
#[derive(Debug)]
pub struct Entries<'a> {
    stream: &'a StoredStream,
    words: Words<'a>,
    /// Where the latest entry starts.
    entry_start: u64,
    /// `None` before the first, and once a gap turns out to have held one.
    base_ticks: Option<u64>,
    ticks: u64,
    /// What has been read: in all, from the stored chunks, and before the latest gap.
    counts: Counts,
    stored_counts: Option<Counts>,
    before_gap: Counts,
    is_just_after_gap: bool,
    damage: Option<Damage>,
    payload: Vec<u8>,
}

/// An entry's first word, decoded.
#[derive(Clone, Copy)]
struct Head {
    kind: u64,
    argument: u32,
    low: u64,
}

impl<'a> Entries<'a> {
    pub(crate) fn new(stream: &'a StoredStream) -> Result<Self, Error> {
        Ok(Self {
            stream,
            words: Words::new(stream)?,
            entry_start: 0,
            base_ticks: None,
            ticks: 0,
            counts: Counts::default(),
            stored_counts: None,
            before_gap: Counts::default(),
            is_just_after_gap: false,
            damage: None,
            payload: Vec::new(),
        })
    }

    /// The next entry with its ticks, or `None` at the end.
    ///
    /// # Errors
    ///
    /// [`Error::Damaged`] if what comes next is no entry. [`skip_damage`](Self::skip_damage) gets past it.
    #[inline]
    pub fn read(&mut self) -> Result<Option<(u64, Entry<'_>)>, Error> {
        let Some(Head { kind, argument, low }) = self.next_head()? else { return Ok(None) };
        let ticks = self.ticks;
        let entry = match kind {
            word::BEGIN => Entry::Begin { label: argument },
            word::RESUME => Entry::Resume { label: argument },
            word::END => {
                let index = self.count_back(self.counts.spans, self.before_gap.spans, argument)?;
                let first = SpanId::first(0, self.stream.id);
                index.map_or(Entry::Dangling, |index| Entry::End(first.plus(index)))
            }
            word::ENQUEUE => Entry::Enqueue { site: argument },
            word::CALL => Entry::Call { site: argument },
            word::RETURNED => Entry::Returned { refused: argument != 0 },
            word::TIMES => self.times(argument, low)?,
            _ => return Ok(Some((ticks, self.record(argument as usize)?))),
        };
        self.counts.spans += u64::from(matches!(kind, word::BEGIN | word::RESUME));
        self.counts.commands += u64::from(kind == word::ENQUEUE);
        Ok(Some((ticks, entry)))
    }

    /// Gives up the latest entry and the rest of its chunk.
    pub fn skip_damage(&mut self) {
        self.words.next_chunk();
        let skipped = self.words.position() - self.entry_start;
        self.damage.get_or_insert(Damage { intact: self.counts, ..Damage::default() }).bytes +=
            skipped;
        self.before_gap = self.counts;
        self.is_just_after_gap = true;
    }

    /// What was skipped, if anything. Call this once the end has been read.
    pub fn damage(&self) -> Option<Damage> {
        let [spans, commands] = self.stream.stored_counts;
        let read = self.stored_counts.unwrap_or(self.counts);
        let lost = Counts {
            spans: spans.saturating_sub(read.spans),
            commands: commands.saturating_sub(read.commands),
        };
        self.damage.map(|damage| Damage { lost, ..damage })
    }

    /// Steps over padding and new bases, and over entries whose time cannot be known.
    #[inline]
    fn next_head(&mut self) -> Result<Option<Head>, Error> {
        loop {
            self.entry_start = self.words.position();
            if self.entry_start >= self.stream.stored_bytes {
                self.stored_counts.get_or_insert(self.counts);
                if self.entry_start >= self.stream.bytes() {
                    return Ok(None);
                }
            }
            let (kind, argument, low) = word::unpack(self.words.next()?);
            match (kind, argument, low) {
                (word::RECORD, 0, word::PADDING) => {}
                (word::RECORD, 0, 0) => self.read_base()?,
                (word::RECORD, 0, _) => return Err(Error::Damaged),
                _ => {
                    let head = Head { kind, argument, low };
                    if self.advance_time(head) {
                        return Ok(Some(head));
                    }
                    self.skip_timeless(head)?;
                }
            }
        }
    }

    /// No clock reads 0, so two words of zeros are where a crash or a disk wiped the file.
    fn read_base(&mut self) -> Result<(), Error> {
        match self.words.next()? {
            0 => Err(Error::Damaged),
            base => {
                self.base_ticks = Some(base);
                self.is_just_after_gap = false;
                Ok(())
            }
        }
    }

    /// Sets the ticks to those of the entry, and says whether they are known.
    #[inline]
    fn advance_time(&mut self, head: Head) -> bool {
        // A writer whose clock is still within reach of 0 writes no base at first.
        let Some(base) = self.base_ticks.or(self.damage.is_none().then_some(0)) else {
            return false;
        };
        self.base_ticks = Some(base);
        if head.kind == word::TIMES {
            return true;
        }
        let ticks = base.wrapping_add(head.low);
        if std::mem::take(&mut self.is_just_after_gap) && ticks < self.ticks {
            self.base_ticks = None;
            return false;
        }
        self.ticks = ticks;
        true
    }

    #[cold]
    fn skip_timeless(&mut self, head: Head) -> Result<(), Error> {
        let more_words = match head.kind {
            word::TIMES => 2,
            word::RECORD => head.argument.div_ceil(8),
            _ => 0,
        };
        for _ in 0..more_words {
            self.words.next()?;
        }
        if let Some(damage) = &mut self.damage {
            damage.bytes += self.words.position() - self.entry_start;
        }
        Ok(())
    }

    /// The number of what is `back` before the next of `count`; `None` if it lies beyond a gap.
    #[inline]
    fn count_back(&self, count: u64, before_gap: u64, back: u32) -> Result<Option<u64>, Error> {
        match count.checked_sub(back.into()) {
            None if self.damage.is_none() => Err(Error::Damaged),
            index => Ok(index.filter(|index| *index >= before_gap)),
        }
    }

    #[inline]
    fn times(&mut self, back: u32, running_ns: u64) -> Result<Entry<'static>, Error> {
        let index = self.count_back(self.counts.commands, self.before_gap.commands, back)?;
        let queued = self.words.next()?;
        let gaps = self.words.next()?;
        let submit = queued.wrapping_add(gaps >> 32);
        let start = submit.wrapping_add(u64::from(gaps as u32));
        let end = start.wrapping_add(running_ns);
        let times = Outcome::Times(DeviceTimes { queued, submit, start, end });
        let command = index.map(|index| CommandId::new(self.stream.id, index));
        Ok(command.map_or(Entry::Dangling, |command| Entry::Outcome(command, times)))
    }

    fn record(&mut self, length: usize) -> Result<Entry<'_>, Error> {
        self.payload.clear();
        while self.payload.len() < length {
            self.payload.extend(self.words.next()?.to_le_bytes());
        }
        let intact = self.damage.map(|damage| damage.intact);
        let is_renumbered = |stream: u32, index: u64, intact: Option<u64>| {
            stream == self.stream.id && intact.is_some_and(|count| index >= count)
        };
        Ok(match postcard::from_bytes(&self.payload[..length]).or(Err(Error::Damaged))? {
            Record::End(span)
                if is_renumbered(span.stream(), span.index(), intact.map(|it| it.spans)) =>
            {
                Entry::Dangling
            }
            Record::Outcome(id, _)
                if is_renumbered(id.stream(), id.index(), intact.map(|it| it.commands)) =>
            {
                Entry::Dangling
            }
            Record::Awaited(Some(id))
                if is_renumbered(id.stream(), id.index(), intact.map(|it| it.commands)) =>
            {
                Entry::Record(Record::Awaited(None))
            }
            Record::End(span) => Entry::End(span),
            Record::Outcome(command, outcome) => Entry::Outcome(command, outcome),
            record => Entry::Record(record),
        })
    }
}
