//! Facts about the recording as a whole.

use serde::{Deserialize, Serialize};

use crate::ProfilingVerbosity;

/// What was recorded, and how completely.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// Where the trace came from.
    pub origin: Origin,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The most detail that the trace holds.
    pub verbosity: ProfilingVerbosity,
    /// The wall clock at time 0, in nanoseconds since the Unix epoch.
    pub start_unix_ns: Option<u64>,
    /// How far the kernel said that its wall clock could be from true time; `None` if it was not
    /// synchronised.
    pub wall_clock_error_ns: Option<u64>,
    /// How long the recording lasted.
    pub duration_ns: u64,
    /// How the program ended; `None` if that was not seen.
    pub exit: Option<Exit>,
    /// How CPU stacks were sampled; `None` if they were not.
    pub sampling: Option<Sampling>,
    /// How many ranks the launcher started, if it said.
    pub ranks: Option<u32>,
    /// What happened but could not be kept.
    pub lost: Lost,
    /// What was not measured or should be doubted, each with its cause. These are kept at every
    /// verbosity, so they never quote the name of a kernel, span or layer.
    pub warnings: Vec<String>,
}

/// Where a trace came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Origin {
    /// One recording.
    #[default]
    Recorded,
    /// Another tool's files.
    Imported,
    /// Several recordings.
    Merged,
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    /// It exited with this status.
    Code(i32),
    /// This signal killed it.
    Signal(i32),
}

row! {
    /// How CPU stacks were sampled.
    pub struct Sampling {
        /// The event that triggered samples, such as `cpu-clock`.
        pub event: String,
        /// The mechanism: `perf_event` or `cpu-timer`.
        pub sampler: String,
        ..
        /// The CPU time that one unit of a sample's weight stands for. `None` when the event is not a
        /// clock, and a unit of weight is one occurrence of it.
        pub period_ns: Option<u64>,
        /// Whether time in the kernel was sampled, under the stack that entered it.
        pub includes_kernel: bool,
    }
}

/// How many events happened but could not be kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lost {
    /// CPU samples.
    pub samples: u64,
    /// Device commands.
    pub commands: u64,
    /// Spans and marks.
    pub spans: u64,
}
