//! Facts about the recording as a whole.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::{Notice, ProfilingVerbosity};

/// What was recorded, and how completely.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// Where the trace came from. To learn what it holds, ask for its
    /// [`capabilities`](Self::capabilities).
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
    /// The messages of its [`notices`](Self::notices). These are kept at every verbosity, so they
    /// never quote the name of a kernel, span or layer.
    pub warnings: Vec<String>,
    /// `warnings` is public, and so decides which notices there are. These only add the codes.
    #[serde(skip)]
    pub(crate) coded_notices: Vec<Notice>,
    #[serde(skip)]
    pub(crate) stated_capabilities: Option<Capabilities>,
}

impl Run {
    /// What was not measured or should be doubted: one notice for each of the `warnings`.
    pub fn notices(&self) -> Vec<Notice> {
        let by_message: HashMap<&String, &Notice> =
            self.coded_notices.iter().map(|notice| (&notice.message, notice)).collect();
        let notice_of = |message| match by_message.get(message) {
            Some(&notice) => notice.clone(),
            None => Notice::uncoded(message),
        };
        self.warnings.iter().map(notice_of).collect()
    }

    /// Adds a notice, and its message to the `warnings`.
    pub fn add_notice(&mut self, notice: Notice) {
        self.warnings.push(notice.message.clone());
        if notice.is_coded() {
            self.coded_notices.push(notice);
        }
    }

    /// What the trace can tell.
    pub fn capabilities(&self) -> Capabilities {
        // The first release stated none, and the only files that it imported were trtexec's.
        let is_trtexec = self.origin == Origin::Imported;
        self.stated_capabilities.unwrap_or(Capabilities {
            host_calls: !is_trtexec,
            wall_time: !is_trtexec,
            per_iteration: is_trtexec,
            blocked_stacks: false,
        })
    }

    /// States what the trace can tell. Every importer should.
    pub fn set_capabilities(&mut self, capabilities: Capabilities) {
        self.stated_capabilities = Some(capabilities);
    }
}

/// Runs are equal if they say the same, whatever warnings were added and removed on the way.
impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        let Self {
            origin,
            command,
            verbosity,
            start_unix_ns,
            wall_clock_error_ns,
            duration_ns,
            exit,
            sampling,
            ranks,
            lost,
            warnings: _,
            coded_notices: _,
            stated_capabilities: _,
        } = self;
        *origin == other.origin
            && *command == other.command
            && *verbosity == other.verbosity
            && *start_unix_ns == other.start_unix_ns
            && *wall_clock_error_ns == other.wall_clock_error_ns
            && *duration_ns == other.duration_ns
            && *exit == other.exit
            && *sampling == other.sampling
            && *ranks == other.ranks
            && *lost == other.lost
            && self.notices() == other.notices()
            && self.capabilities() == other.capabilities()
    }
}

/// What a trace can tell, beyond what its events show. Analysis asks this, not who made the trace.
///
/// [`Run::sampling`] says the same of CPU samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// The host's threads were watched, so their launches, waits and builds are there. Idle time
    /// can then be explained, and the host's habits judged.
    pub host_calls: bool,
    /// [`Run::duration_ns`] is how long the program was watched, even where it has no events.
    pub wall_time: bool,
    /// Totals cover as many iterations as a benchmark chose to run, so only their means compare.
    pub per_iteration: bool,
    /// Blocked threads' stacks could be read, so a function that is in none of them did not block.
    pub blocked_stacks: bool,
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
