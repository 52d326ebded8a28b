//! What a counter says.

use std::fmt;

use crate::Event;

/// One counter's count, or the reason that it has none.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// What was to be counted.
    pub event: Event,
    /// The count. Clocks count nanoseconds.
    pub count: Result<u64, Unavailable>,
    /// Whether the count is not exact, as when it was scaled up from its turns on the hardware.
    pub estimated: bool,
}

impl Reading {
    pub(crate) fn new(event: &Event) -> Self {
        Self { event: event.clone(), count: Ok(0), estimated: false }
    }

    /// What counted it.
    pub fn source(&self) -> Source {
        self.event.source()
    }
}

/// What counts an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Source {
    /// The kernel, directly. Prints as `perf_event`.
    PerfEvent,
    /// PAPI. Prints as `papi`.
    Papi,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::PerfEvent => "perf_event",
            Self::Papi => "papi",
        })
    }
}

/// Why something cannot be counted. Prints as the cause, then the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Unavailable {
    cause: Cause,
    message: String,
}

impl Unavailable {
    pub(crate) fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into() }
    }

    /// The kind of cause.
    pub fn cause(&self) -> Cause {
        self.cause
    }
}

/// The kinds of [`Unavailable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The machine has no hardware counters.
    NoPmu,
    /// The processor, the kernel or PAPI lacks this event, or cannot count it in this way.
    Unsupported,
    /// `kernel.perf_event_paranoid` forbids it.
    Paranoid,
    /// A container or sandbox blocks the system call.
    Sandbox,
    /// The process may not be observed by this user.
    NotPermitted,
    /// The process does not exist.
    NoProcess,
    /// There are too few file descriptors.
    Descriptors,
    /// Other events hold the hardware.
    Busy,
    /// PAPI is missing or does not work.
    NoPapi,
    /// It was given up so as not to disturb the program.
    GivenUp,
    /// Anything else.
    Other,
}
