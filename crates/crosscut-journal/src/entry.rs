//! What a stream holds.

use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use crate::Record;

/// One thing that a thread wrote. Frequent ones take a single word; the rest are [`Record`]s.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Entry<'a> {
    /// A span began. Beginnings and resumptions are numbered from 0 within their stream.
    Begin {
        /// The ID of its [`Label`](crate::Label).
        label: u32,
    },
    /// An asynchronous span was polled again.
    Resume {
        /// The ID of its [`Label`](crate::Label).
        label: u32,
    },
    /// A span ended, on any thread.
    End(SpanId),
    /// An enqueue call began. They are numbered from 0 within their stream.
    Enqueue {
        /// The ID of its [`Site`](crate::Site).
        site: u32,
    },
    /// Any other call began, such as a wait or a build.
    Call {
        /// The ID of its [`Site`](crate::Site).
        site: u32,
    },
    /// The innermost enqueue or call returned.
    Returned {
        /// Whether it returned an error, and so made no command.
        refused: bool,
    },
    /// A command was seen to be over. It has the ticks of the entry before it.
    Outcome(CommandId, Outcome),
    /// The end of a span or the outcome of a command that damage has made impossible to identify.
    Dangling,
    /// Anything else.
    Record(Record<'a>),
}

/// Which span of a journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SpanId(pub NonZeroU64);

impl SpanId {
    const INDEX_BITS: u32 = 36;
    const STREAM_BITS: u32 = 22;
    pub(crate) const MOST_STREAMS: u64 = (1 << Self::STREAM_BITS) - 1;

    /// The ID of a stream's first span. `serial` tells apart journals that one process writes in turn.
    pub(crate) fn first(serial: u32, stream: u32) -> Self {
        let bits = (u64::from(serial) << Self::STREAM_BITS | u64::from(stream)) << Self::INDEX_BITS;
        Self(NonZeroU64::new(bits).unwrap_or(NonZeroU64::MAX))
    }

    #[inline]
    pub(crate) fn plus(self, count: u64) -> Self {
        Self(self.0.saturating_add(count))
    }

    pub(crate) fn is_of_serial(self, serial: u32) -> bool {
        let shift = Self::INDEX_BITS + Self::STREAM_BITS;
        self.0.get() >> shift == u64::from(serial) << shift >> shift
    }

    /// The stream in which it began.
    pub fn stream(self) -> u32 {
        (self.0.get() >> Self::INDEX_BITS & Self::MOST_STREAMS) as u32
    }

    /// Its number within that stream.
    pub fn index(self) -> u64 {
        self.0.get() & ((1 << Self::INDEX_BITS) - 1)
    }
}

/// Which enqueue of a journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CommandId(NonZeroU64);

impl CommandId {
    const INDEX_BITS: u32 = 64 - SpanId::STREAM_BITS;

    #[inline]
    pub(crate) fn new(stream: u32, index: u64) -> Self {
        Self(
            NonZeroU64::new(u64::from(stream) << Self::INDEX_BITS | index)
                .unwrap_or(NonZeroU64::MAX),
        )
    }

    /// The stream that holds it.
    #[inline]
    pub fn stream(self) -> u32 {
        (self.0.get() >> Self::INDEX_BITS) as u32
    }

    /// Its number within that stream.
    #[inline]
    pub fn index(self) -> u64 {
        self.0.get() & ((1 << Self::INDEX_BITS) - 1)
    }
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    /// It ran, and the driver gave these times.
    Times(DeviceTimes),
    /// The device gave it up with an error.
    Failed,
}

/// A command's times on its device's clock, exactly as the driver gave them. No true time is 0, so
/// that stands for one that the driver did not give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceTimes {
    /// When it entered its queue, which is during the enqueue call.
    pub queued: u64,
    /// When it went to the device.
    pub submit: u64,
    /// When it began to run.
    pub start: u64,
    /// When it finished.
    pub end: u64,
}
