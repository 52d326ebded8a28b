//! Where things lie in a journal's files. Released programs write this, so it only ever grows.
//!
//! Every file is an array of 64-bit words in the host's byte order.

pub(crate) const VERSION: u64 = 1;

/// The `control` file: one page that every process maps, then the counters' names, a line each.
pub(crate) mod control {
    pub(crate) const FILE: &str = "control";
    pub(crate) const SIGNATURE: u64 = u64::from_le_bytes(*b"XCUTJRNL");
    pub(crate) const WORDS: usize = 512;

    pub(crate) const MAGIC: usize = 0;
    pub(crate) const VERSION: usize = 1;
    pub(crate) const VERBOSITY: usize = 2;
    pub(crate) const ENQUEUE_STACKS: usize = 3;
    /// Whether ticks are the processor's time-stamp counter; otherwise they are nanoseconds.
    pub(crate) const USES_TSC: usize = 4;
    pub(crate) const PAUSED: usize = 5;
    /// The [`TickPair`](crate::TickPair) at which the journal was made; zeros in the first release.
    pub(crate) const FIRST_PAIR: usize = 6;
    // What changes often starts two cache lines later, away from what every event reads.
    pub(crate) const LAST_STREAM: usize = 16;
    pub(crate) const LAST_LABEL: usize = 17;
    pub(crate) const BYTES_WRITTEN: usize = 18;
    /// The first error number that stopped a stream.
    pub(crate) const FAILURE: usize = 19;
    pub(crate) const LAST_QUEUE: usize = 20;
    /// How many streams have an ID but no complete file: they are being made, or could not be.
    /// The first release's writers do not count here.
    pub(crate) const UNFINISHED_STREAMS: usize = 21;
    /// How many panics the agent has caught.
    pub(crate) const PANICS: usize = 22;
    /// One count for each kind of [`Loss`](crate::Loss).
    pub(crate) const LOST: usize = 32;
    /// The IDs of streams that have just stored a chunk, each at its remainder by the count of
    /// these places. It is only a hint for [`ReadAhead`](crate::ReadAhead), which clears them.
    pub(crate) const GROWING: usize = 64;
    pub(crate) const GROWING_PLACES: usize = 8;
}

/// An `ID.stream` file: a header and the live chunk, which are mapped, then the stored words.
///
/// The stream's contents are the stored words followed by the live ones. The file may end anywhere
/// after those.
pub(crate) mod stream {
    pub(crate) const EXTENSION: &str = "stream";
    pub(crate) const SIGNATURE: u64 = u64::from_le_bytes(*b"XCUTSTRM");
    pub(crate) const WORDS: usize = LIVE + CAPACITY;
    /// A new file has only this many of those words, since most threads write little.
    pub(crate) const FIRST_WORDS: usize = 512;

    pub(crate) const MAGIC: usize = 0;
    pub(crate) const VERSION: usize = 1;
    /// The count of stored words, above that of live ones. One store moves both, so a crash
    /// neither repeats a chunk nor loses it.
    pub(crate) const STATE: usize = 2;
    pub(crate) const LIVE_BITS: u32 = 16;
    /// The stream's latest [`TickPair`](crate::TickPair).
    pub(crate) const PAIR: usize = 3;
    /// How many spans, and how many commands, the stored words hold; zeros in the first release.
    pub(crate) const STORED_SPANS: usize = 5;
    pub(crate) const STORED_COMMANDS: usize = 6;
    pub(crate) const LIVE: usize = 8;
    pub(crate) const CAPACITY: usize = 8192;
    /// Only whole chunks are stored, at multiples of their size, which the kernel takes a third faster.
    pub(crate) const STORED: usize = 2 * CAPACITY;

    /// The counts of stored and of live words.
    #[inline]
    pub(crate) fn split(state: u64) -> (u64, usize) {
        (state >> LIVE_BITS, (state & ((1 << LIVE_BITS) - 1)) as usize)
    }
}

/// An entry's first word: 3 bits of kind, 24 of argument, and 37 of ticks since the stream's base.
pub(crate) mod word {
    /// The argument is a length in bytes, and that much of a postcard `Record` follows. A length
    /// of 0 is followed by one word, the new base.
    pub(crate) const RECORD: u64 = 0;
    /// A whole word that stands for nothing, and fills the end of a chunk.
    pub(crate) const PADDING: u64 = 1;
    pub(crate) const BEGIN: u64 = 1;
    pub(crate) const RESUME: u64 = 2;
    pub(crate) const END: u64 = 3;
    pub(crate) const ENQUEUE: u64 = 4;
    pub(crate) const CALL: u64 = 5;
    pub(crate) const RETURNED: u64 = 6;
    /// The times of one of this stream's commands. The argument is how many commands back it is,
    /// and END − START stands in place of the ticks. Two words follow: QUEUED, and then
    /// SUBMIT − QUEUED above START − SUBMIT.
    pub(crate) const TIMES: u64 = 7;

    pub(crate) const MOST_ARGUMENT: u32 = (1 << 24) - 1;
    pub(crate) const MOST_TICKS: u64 = (1 << 37) - 1;

    #[inline]
    pub(crate) fn pack(kind: u64, argument: u32, ticks: u64) -> u64 {
        kind << 61 | u64::from(argument & MOST_ARGUMENT) << 37 | ticks
    }

    #[inline]
    pub(crate) fn unpack(word: u64) -> (u64, u32, u64) {
        (word >> 61, (word >> 37) as u32 & MOST_ARGUMENT, word & MOST_TICKS)
    }
}
