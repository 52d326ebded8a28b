//! What the recorder writes, in the journal's first stream.
//!
//! These types are the journal's format: fields never change, and variants are only appended.

use crosscut_notice::Notice;
use serde::{Deserialize, Serialize};

use crate::{Address, Code, TickPair};

/// Something that the recorder saw. Times are `CLOCK_MONOTONIC`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Note {
    /// What is being recorded. It comes first.
    Launch(Box<Launch>),
    /// Recording began, which is after any delay.
    Opened {
        /// When it began.
        time_ns: u64,
        /// The same moment since the Unix epoch.
        unix_ns: u64,
    },
    /// Recording stopped, though the program may run on.
    Closed(u64),
    /// The recorder stopped watching.
    Ended(u64, Ending),
    /// A moment on both clocks.
    Ticks(TickPair),
    /// How stacks are sampled.
    Sampling {
        /// What triggers a sample.
        event: String,
        /// The mechanism.
        sampler: String,
        /// The CPU time of one unit of weight, if the event is a clock.
        period_ns: Option<u64>,
        /// Whether time in the kernel is sampled.
        includes_kernel: bool,
    },
    /// Defines code for samples. Its ID is how many came before it.
    Code(Code),
    /// Defines a stack. Its ID is how many came before it.
    Stack {
        /// The stack beneath the frame.
        parent: Option<u32>,
        /// The innermost frame; `None` for the root of stacks that are truncated.
        frame: Option<Address>,
    },
    /// A running thread's stack.
    Sample {
        /// When the sample was taken.
        time_ns: u64,
        /// The process.
        pid: u32,
        /// The thread.
        tid: u32,
        /// How much it counts for.
        weight: u32,
        /// The stack's ID.
        stack: Option<u32>,
    },
    /// A thread or its process changed.
    Change {
        /// When it changed.
        time_ns: u64,
        /// The process.
        pid: u32,
        /// The thread.
        tid: u32,
        /// What changed.
        change: Change,
    },
    /// Defines a counter of the process tree, or says what has changed about it.
    Counter {
        /// Its name.
        name: String,
        /// What counts it.
        source: String,
        /// Why it cannot be counted.
        unavailable: Option<String>,
        /// Whether its counts are estimates.
        estimated: bool,
    },
    /// Each counter's count since recording began, in the order that they were defined.
    Counts(u64, Vec<Option<u64>>),
    /// A notice without a code, as the first release wrote them.
    Warning(String),
    /// Why samples' stacks were truncated: each cause in words, with the weight of its samples.
    Truncations(Vec<(String, u64)>),
    /// Something that was not measured, with the cause.
    Notice(#[serde(with = "crate::stored_notice")] Box<Notice>),
    /// What the scheduler did with a thread.
    Switches {
        /// The process.
        pid: u32,
        /// The thread.
        tid: u32,
        /// Each state, after the time from the start of the one before, or from 0, to its own.
        steps: Vec<(u64, RunState)>,
    },
    /// Switches between these two times are missing, so no thread's state is known until its next.
    SwitchesLost(u64, u64),
    /// Where a thread was, provided that it was blocked for all the time that this took to read.
    Blocked {
        /// When the reading began.
        from_ns: u64,
        /// When it ended.
        to_ns: u64,
        /// The process.
        pid: u32,
        /// The thread.
        tid: u32,
        /// The stack's ID.
        stack: Option<u32>,
        /// The system call's name, such as `read`.
        call: String,
        /// Who can end the wait.
        wakers: Wakers,
    },
    /// The user asked for CUDA to be recorded.
    CudaWanted {
        /// Whether its driver was told to load the agent. If not, a notice says why.
        is_injected: bool,
    },
    /// The Python interpreter's own frames are to be kept. It comes before any stack.
    InterpreterFramesWanted,
    /// A process names the code that it generates in a jitdump file.
    JitDump {
        /// The process.
        pid: u32,
        /// The bytes of the file's path.
        path: Vec<u8>,
    },
}

/// What the scheduler is doing with a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RunState {
    /// It is on a CPU.
    Running,
    /// It waits for a CPU.
    Preempted,
    /// It waits for something else.
    Blocked,
    /// It has ended, or is no longer watched.
    Unknown,
    /// It ran for this long at some time between two polls.
    PolledRunning,
    /// The same for waiting for a CPU.
    PolledPreempted,
    /// The same for waiting for something else.
    PolledBlocked,
}

/// Who can end a thread's wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Wakers {
    /// No thread can: it waits for a timer or a disk.
    Nobody,
    /// Only another thread of its process.
    Sibling,
    /// Only another thread, of any process that shares its memory.
    AnyThread,
    /// A child process, by ending.
    Child,
    /// Any thread, or a timeout, or something outside the program.
    Anyone,
}

impl From<Notice> for Note {
    fn from(notice: Notice) -> Self {
        Self::Notice(Box::new(notice))
    }
}

/// What is being recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Its process.
    pub pid: u32,
    /// Whether that was running already, so that the agent is not in it.
    pub was_running: bool,
    /// The host's name.
    pub host: String,
    /// The rank in a parallel job.
    pub rank: Option<u32>,
    /// How many ranks there are.
    pub ranks: Option<u32>,
    /// How far the kernel says that the wall clock may be off.
    pub wall_clock_error_ns: Option<u64>,
    /// Whether language runtimes were told to name their frames.
    pub runtime_stacks: bool,
    /// The bytes of the path at which the trace is to be saved.
    pub output: Vec<u8>,
}

/// How a thread or its process changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Change {
    /// It was started by this process and thread.
    Started(u32, u32),
    /// It has this name.
    Named(String),
    /// Its process runs the program of this name.
    Runs(String),
    /// Its process mapped code from the file of this name.
    Mapped(String),
    /// It ended.
    Ended,
    /// It was the last thread of its process.
    ProcessEnded,
}

/// Why the recorder stopped watching.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Ending {
    /// The program exited with this status.
    Exited(i32),
    /// This signal killed it.
    Killed(i32),
    /// The recorder left it, or was never its parent.
    Left,
}
