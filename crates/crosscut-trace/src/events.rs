//! The things that happen at a time.

use crate::{Call, Command, Dependency, Mark, Reading, Sample, Series, Span, ThreadState};

/// Every series of a trace.
///
/// Within a series, the events of one thread or counter are in order of time: commands by when they
/// were enqueued, and the rest by when they began. Different threads may follow each other or
/// interleave.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Events {
    /// Device commands.
    pub commands: Series<Command>,
    /// The host's waits, builds and shared launches, and its other calls that can take long.
    pub calls: Series<Call>,
    /// CPU samples.
    pub samples: Series<Sample>,
    /// Named ranges, an outer one before those inside it.
    pub spans: Series<Span>,
    /// Named instants.
    pub marks: Series<Mark>,
    /// Counter readings.
    pub readings: Series<Reading>,
    /// What commands and host waits waited for, in no particular order.
    pub dependencies: Series<Dependency>,
    /// When threads were running, preempted or blocked, or in a traced function.
    pub thread_states: Series<ThreadState>,
}
