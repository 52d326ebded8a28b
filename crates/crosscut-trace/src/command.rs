//! The work that a device is given.

use serde::{Deserialize, Serialize};

use crate::{Detail, EventId, Id, Site};

row! {
    /// One command given to a device.
    #[derive(Copy)]
    pub struct Command {
        /// What it is, its queue, and who enqueued it.
        pub site: Id<Site>,
        /// When the enqueue call began. See [`Launch`] for a command that has no call of its own.
        pub enqueue_ns: u64,
        /// When the enqueue call returned.
        pub return_ns: u64,
        /// What became of it.
        pub outcome: Outcome,
        ..
        /// Its parameters.
        pub detail: Option<Id<Detail>>,
        /// What a [`Dependency`](crate::Dependency) calls it.
        #[serde(skip)]
        pub id: Option<EventId>,
        /// Whether the enqueue call was its own.
        #[serde(skip)]
        pub launch: Launch,
        /// When the work that it had to wait for was over.
        #[serde(skip)]
        pub ready: Ready,
    }
}

impl Command {
    /// The host's time in the enqueue call, if that call made this command alone.
    #[inline]
    pub fn own_enqueue_ns(&self) -> Option<u64> {
        (self.launch == Launch::Own).then(|| self.return_ns.saturating_sub(self.enqueue_ns))
    }
}

/// How a command came to be enqueued.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Launch {
    /// By a call that made no other command.
    #[default]
    Own,
    /// By the [`Call`](crate::Call) of this ID, which may have made many, as a graph launch does.
    /// The command repeats that call's times, but the host's time counts only in the call.
    Shared(EventId),
    /// By a call that was not recorded. The command's `enqueue_ns` and `return_ns` are both the
    /// nearest time that is known, and its site's thread tells only the process.
    Unknown,
}

/// When a command's [dependencies](crate::Dependency) let it start. Its queue may still be busy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ready {
    /// It has none.
    #[default]
    AtOnce,
    /// The last of them ended at this time.
    At(u64),
    /// One of them has no known end, such as an event that the host sets.
    Unknown,
}

/// What became of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    /// It ran, at these times.
    Timed(Stages),
    /// It was not seen to finish, or its times cannot be true.
    Untimed,
    /// The device gave it up with an error.
    Failed,
}

row! {
    /// When a command passed each stage, on the host's clock.
    #[derive(Copy)]
    pub struct Stages {
        /// When it began to run.
        pub start_ns: u64,
        /// When it finished. `end_ns - start_ns` is exactly what the device reported.
        pub end_ns: u64,
        ..
        /// When it entered its queue, if the driver said.
        pub queued_ns: Option<u64>,
        /// When it went to the device, if the driver said.
        pub submit_ns: Option<u64>,
    }
}
