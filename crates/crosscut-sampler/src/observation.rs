//! What a sampler reports.

use std::{os::fd::BorrowedFd, path::Path};

use crosscut_journal::{Notice, RunState, Wakers};
use crosscut_unwind::AddressSpace;

use crate::{Files, Frame, Truncation};

/// A source of observations.
pub trait Sampler {
    /// Reports what has happened since the last time. Call it at least every 20 ms.
    fn drain(&mut self, sink: &mut dyn FnMut(Observation<'_>));

    /// Becomes readable when [`drain`](Self::drain) should be called sooner than that.
    fn alarm(&self) -> Option<BorrowedFd<'_>>;

    /// How soon [`glance`](Self::glance) should be called, while samples need the live process.
    fn glance_within_ns(&mut self) -> Option<u64>;

    /// Reports only the samples, and what they need. It costs little if there are none.
    fn glance(&mut self, sink: &mut dyn FnMut(Observation<'_>));

    /// Turns samples and thread states on or off, where they can be stopped at their source.
    fn set_sampling(&mut self, is_on: bool);

    /// The files of all the code that was seen, and what went unsampled, with the cause.
    fn finish(self: Box<Self>) -> (Files, Vec<Notice>);
}

/// One thing that a sampler saw.
#[non_exhaustive]
pub enum Observation<'a> {
    /// A running thread's stack.
    Sample(Sample<'a>),
    /// This many samples could not be kept.
    Lost(u64),
    /// A thread or its process changed.
    Change {
        /// When, on `CLOCK_MONOTONIC`.
        time_ns: u64,
        /// The process.
        pid: u32,
        /// The thread.
        tid: u32,
        /// What changed.
        change: Change<'a>,
    },
    /// A thread entered a state. Those of one thread come in order of time.
    Switch {
        /// When, on `CLOCK_MONOTONIC`.
        time_ns: u64,
        /// The process.
        pid: u32,
        /// The thread.
        tid: u32,
        /// The state.
        state: RunState,
    },
    /// Switches between these two times were lost.
    SwitchesLost(u64, u64),
    /// A blocked thread's stack.
    Blocked(Blocked<'a>),
}

/// Where a thread was blocked. It holds only if the thread did not run while it was being read.
#[non_exhaustive]
pub struct Blocked<'a> {
    /// Its stack, and when the reading began.
    pub sample: Sample<'a>,
    /// When the reading ended.
    pub until_ns: u64,
    /// Its system call, such as `read`.
    pub call: &'static str,
    /// Who can end that call.
    pub wakers: Wakers,
}

/// How a thread or its process changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change<'a> {
    /// It was started by this thread of this process.
    Started {
        /// The process, which is its own unless it was forked.
        parent_pid: u32,
        /// The thread.
        parent_tid: u32,
    },
    /// It has this name.
    Named(&'a str),
    /// Its process runs the program of this name.
    Runs(&'a str),
    /// Its process mapped code from this file.
    Mapped(&'a Path),
    /// It ended.
    Ended,
    /// It was the last thread of its process.
    ProcessEnded,
}

/// What a thread was doing at one moment.
#[non_exhaustive]
pub struct Sample<'a> {
    /// The moment, on `CLOCK_MONOTONIC`.
    pub time_ns: u64,
    /// The process.
    pub pid: u32,
    /// The thread.
    pub tid: u32,
    /// How many periods of CPU time, or how many events, it stands for.
    pub weight: u32,
    /// The stack, innermost first.
    pub frames: &'a [Frame],
    /// Why the stack stops short of its thread's start, if it does.
    pub truncation: Option<Truncation>,
    /// The name of the thread, for a stack that has frames and stops short.
    pub thread_name: Option<&'a str>,
    /// The process's code at that moment.
    pub space: &'a AddressSpace,
}
